"""What a seat sees in sevens."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count
from kortti.engine.layout import flag, number
from kortti.engine.observation import layout_with, observe_common, seat_at
from kortti.engine.table import MAX_PLAYERS
from kortti.games.sevens.options import MAX_GAMES, MAX_WEIGHT
from kortti.games.sevens.rules import MAX_PLACES

# Without deal 6, the pot of Davoserjazz grows by up to 85 chips a game.
MOST_IN_POT = 100 * MAX_GAMES

FIELDS = [
    number("pot", MOST_IN_POT, "Chips in the pot."),
    number("places", MAX_PLACES, "By seat: its finishing place in sevens, or 0.", MAX_PLAYERS),
    number("games", MAX_GAMES, "The option `games`."),
    number("payout", MAX_WEIGHT, "By finishing place: its weight, or 0.", MAX_PLACES),
    flag("ace_low", "The option `ace_low`."),
]
LAYOUT = layout_with(*FIELDS)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    observe_common(table, observer, view)
    view.pot = table.pot
    for places in range(MAX_PLAYERS):
        view.places[places] = table.place[seat_at(table, observer, places)]
    view.games = table.deals_total // count(table.stages)
    for place in range(MAX_PLACES):
        view.payout[place] = table.payout[place]
    view.ace_low = table.ace_low
