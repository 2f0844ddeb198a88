"""What a seat sees in Newmarket.

Whose turn it is stays out: in a run, that would tell who holds a card that is not yet played.
"""

from kortti.cards import NUM_CARDS, NUM_SUITS
from kortti.compiled import Record, compiled
from kortti.games.newmarket import NUM_BOODLE
from kortti.games.newmarket_options import MAX_ROUNDS
from kortti.games.table import MAX_PLAYERS, NOBODY
from kortti.observations import common
from kortti.observations.layout import cards, flag, in_whole_cache_lines, number, one_hot

MOST_ON_A_CARD = MAX_ROUNDS * MAX_PLAYERS**2

LAYOUT = in_whole_cache_lines(
    *common.FIELDS,
    one_hot("run_card", NUM_CARDS, "The last card of the run; none when a lead is due."),
    one_hot("stopped_suit", NUM_SUITS, "The suit that just stopped, when a lead is due."),
    one_hot("last_player", MAX_PLAYERS, "The seat that played the deal's last card so far."),
    cards("boodle", "The boodle cards."),
    number("boodle_chips", MOST_ON_A_CARD, "The chips on each, by rising id.", NUM_BOODLE),
    cards("false_leads", "The cards that were led falsely in this deal."),
    cards("unexplained_leads", "Those whose player has since shown no lower card of the suit."),
    number("rounds", MAX_ROUNDS, "The option `rounds`."),
    flag("fouls", "The option `fouls`."),
    flag("lead_goes_around", 'Whether `lead_passes` is `"around"`.'),
)
VIEW = LAYOUT.view_type


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    common.observe(table, observer, view)
    view.run_card = table.run_card
    view.stopped_suit = table.stopped_suit
    view.last_player = (
        NOBODY
        if table.last_player == NOBODY
        else common.seat_from(table, observer, table.last_player)
    )
    view.boodle = table.boodle
    for index in range(NUM_BOODLE):
        view.boodle_chips[index] = table.boodle_chips[index]
    view.false_leads = table.false_leads
    view.unexplained_leads = table.unexplained_leads
    view.rounds = table.deals_total // table.players
    view.fouls = table.fouls
    view.lead_goes_around = table.lead_goes_around
