"""What a seat sees in Newmarket.

Whose turn it is stays out: in a run, that would tell who holds a card that is not yet played.
"""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.layout import cards, flag, number, one_card, one_hot, one_suit
from kortti.engine.observation import layout_with, observe_common, seat_from
from kortti.engine.table import MAX_PLAYERS
from kortti.games.newmarket.options import MAX_ROUNDS
from kortti.games.newmarket.rules import NUM_BOODLE

MOST_ON_A_CARD = MAX_ROUNDS * MAX_PLAYERS**2

LAYOUT = layout_with(
    one_card("run_card", "The last card of the run; none when a lead is due."),
    one_suit("stopped_suit", "The suit that just stopped, when a lead is due."),
    one_hot("last_player", MAX_PLAYERS, "The seat that played the deal's last card so far."),
    cards("boodle", "The boodle cards."),
    number("boodle_chips", MOST_ON_A_CARD, "The chips on each, by rising id.", NUM_BOODLE),
    cards("false_leads", "The cards that were led falsely in this deal."),
    cards("unexplained_leads", "Those whose player has since shown no lower card of the suit."),
    number("rounds", MAX_ROUNDS, "The option `rounds`."),
    flag("fouls", "The option `fouls`."),
    flag("lead_goes_around", 'Whether `lead_passes` is `"around"`.'),
)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    observe_common(table, observer, view)
    view.run_card = table.run_card
    view.stopped_suit = table.stopped_suit
    view.last_player = seat_from(table, observer, table.last_player)
    view.boodle = table.boodle
    for index in range(NUM_BOODLE):
        view.boodle_chips[index] = table.boodle_chips[index]
    view.false_leads = table.false_leads
    view.unexplained_leads = table.unexplained_leads
    view.rounds = table.deals_total // table.players
    view.fouls = table.fouls
    view.lead_goes_around = table.lead_goes_around
