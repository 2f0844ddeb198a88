"""What a seat sees in Fan-Tan."""

from kortti.bitsets import count
from kortti.compiled import Record, compiled
from kortti.games.davoserjazz_options import MAX_GAMES, MAX_WEIGHT
from kortti.games.sevens import MAX_PLACES
from kortti.games.table import MAX_PLAYERS
from kortti.observations import common
from kortti.observations.layout import flag, in_whole_cache_lines, number

# Without deal 6, the pot of Davoserjazz grows by up to 85 chips a game.
MOST_IN_POT = 100 * MAX_GAMES

FIELDS = [
    *common.FIELDS,
    number("pot", MOST_IN_POT, "Chips in the pot."),
    number("places", MAX_PLACES, "By seat: its finishing place in sevens, or 0.", MAX_PLAYERS),
    number("games", MAX_GAMES, "The option `games`."),
    number("payout", MAX_WEIGHT, "By finishing place: its weight, or 0.", MAX_PLACES),
    flag("ace_low", "The option `ace_low`."),
]
LAYOUT = in_whole_cache_lines(*FIELDS)
VIEW = LAYOUT.view_type


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    common.observe(table, observer, view)
    view.pot = table.pot
    for places in range(MAX_PLAYERS):
        view.places[places] = table.place[common.seat_at(table, observer, places)]
    view.games = table.deals_total // count(table.stages)
    for place in range(MAX_PLACES):
        view.payout[place] = table.payout[place]
    view.ace_low = table.ace_low
