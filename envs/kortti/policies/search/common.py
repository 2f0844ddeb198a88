"""Setting up a table from a view, in any game. The observer takes seat 0."""

from kortti.compiled import Record, compiled
from kortti.observations.common import all_played


@compiled
def restore(view: Record, table: Record) -> None:
    """Fill in a blank table, as the only deal of its episode, with every balance at zero."""
    table.players = view.players
    table.deals_total = 1
    table.all_played = all_played(view)
    table.pack = view.hand | view.unseen | table.all_played
    table.hands[0] = view.hand
    for seat in range(view.players):
        table.played[seat] = view.played[seat]
