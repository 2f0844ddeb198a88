"""Trying every legal move on sampled deals, with `tips` playing on to the end of the deal."""

from collections.abc import Callable
from functools import cache

from kortti import flow
from kortti.bitsets import lowest, without_lowest
from kortti.cards import NUM_CARDS
from kortti.compiled import Array, Record, blank, compiled, kernel
from kortti.game import Game
from kortti.games.table import MAX_PLAYERS
from kortti.playouts import copy_of, play_out

# No real deal is longer. A damaged observation could otherwise have everyone pass for ever.
_LONGEST_DEAL = NUM_CARDS * MAX_PLAYERS


@compiled
def _lead_of_first_seat(table: Record) -> int:
    """Its chips above the table's mean, times the players, so that ties are exact."""
    lead = table.players * table.chips[0]
    for seat in range(MAX_PLAYERS):
        lead -= table.chips[seat]
    return lead


@cache
def trial_kernel(game: Game) -> Callable[..., bool]:
    rules, search = game.rules, game.part("policies.search")

    @kernel(game.id)
    def try_moves(views: Array, legal: Array, deals: Array, script: Array, leads: Array) -> bool:
        """Add up `leads` [row, move] over the deals. False if some row is not a position."""
        for row in range(len(views)):
            start = blank(rules.TABLE)
            if not search.restore(views[row], start) or legal[row] & ~rules.legal_moves(start):
                return False
            for sample in range(deals.shape[1]):
                for seat in range(1, MAX_PLAYERS):
                    start.hands[seat] = deals[row, sample, seat]
                untried = legal[row]
                while untried:
                    move, untried = lowest(untried), without_lowest(untried)
                    table = copy_of(start)
                    flow.advance(rules, table, script, move, flow.SKIP_NONE)
                    play_out(rules, search.follow_tips, table, script, 0, _LONGEST_DEAL)
                    leads[row, move] += _lead_of_first_seat(table)
        return True

    return try_moves
