"""What a seat sees in Davoserjazz: all that it would in Fan-Tan, and the tricks."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.layout import Field, cards, number, one_hot, one_suit
from kortti.engine.observation import layout_with, seat_from
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.games.davoserjazz.rules import NUM_DEALS
from kortti.games.sevens import observation as sevens
from kortti.games.sevens.rules import SEVENS_DEAL
from kortti.games.tricks import rules as tricks

LAYOUT = layout_with(
    *sevens.FIELDS,
    Field("stages", "set", NUM_DEALS, "The option `deals`; entry 0 is deal 1."),
    one_hot("stage", NUM_DEALS, "The kind of deal; entry 0 is deal 1."),
    cards("trick", "The cards of the trick in progress."),
    one_suit("suit_led", "The suit led to that trick, if any."),
    one_hot("leader", MAX_PLAYERS, "The seat that leads that trick; none in sevens."),
    cards("penalty_cards", "The cards of the pack that cost chips in this deal."),
    number("chips_a_card", max(tricks.CHIPS_A_CARD), "What each of those cards costs."),
)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    sevens.observe(table, observer, view)
    view.stages = table.stages
    view.stage = table.stage
    view.trick = table.trick
    view.suit_led = table.suit_led
    if table.stage == SEVENS_DEAL:
        view.leader = NOBODY
        view.penalty_cards = view.chips_a_card = 0
    else:
        view.leader = seat_from(table, observer, table.leader)
        view.penalty_cards = tricks.PENALTY_CARDS[table.stage] & table.pack
        view.chips_a_card = tricks.CHIPS_A_CARD[table.stage]
