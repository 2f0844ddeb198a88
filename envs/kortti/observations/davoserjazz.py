"""What a seat sees in Davoserjazz: all that it would in Fan-Tan, and the tricks."""

from kortti.cards import NUM_SUITS
from kortti.compiled import Record, compiled
from kortti.games import tricks
from kortti.games.davoserjazz import NUM_DEALS, SEVENS_DEAL
from kortti.games.table import MAX_PLAYERS, NOBODY
from kortti.observations import common, fan_tan
from kortti.observations.layout import Field, cards, in_whole_cache_lines, number, one_hot

LAYOUT = in_whole_cache_lines(
    *fan_tan.FIELDS,
    Field("stages", "set", NUM_DEALS, "The option `deals`; entry 0 is deal 1."),
    one_hot("stage", NUM_DEALS, "The kind of deal; entry 0 is deal 1."),
    cards("trick", "The cards of the trick in progress."),
    one_hot("suit_led", NUM_SUITS, "The suit led to that trick, if any."),
    one_hot("leader", MAX_PLAYERS, "The seat that leads that trick; none in sevens."),
    cards("penalty_cards", "The cards of the pack that cost chips in this deal."),
    number("chips_a_card", max(tricks.CHIPS_A_CARD), "What each of those cards costs."),
)
VIEW = LAYOUT.view_type


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    fan_tan.observe(table, observer, view)
    view.stages = table.stages
    view.stage = table.stage
    view.trick = table.trick
    view.suit_led = table.suit_led
    if table.stage == SEVENS_DEAL:
        view.leader = NOBODY
        view.penalty_cards = view.chips_a_card = 0
    else:
        view.leader = common.seat_from(table, observer, table.leader)
        view.penalty_cards = tricks.PENALTY_CARDS[table.stage] & table.pack
        view.chips_a_card = tricks.CHIPS_A_CARD[table.stage]
