"""Playing many tables on to the end of their deal, with policies."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, kernel, taken
from kortti.engine import flow
from kortti.engine.cards import NO_CARD
from kortti.engine.game import Game
from kortti.engine.moves import first, has_choice, legal_of, put
from kortti.engine.views import with_history_at
from kortti.policies.base import Policy


@cache
def _playing_kernel(game: Game) -> Callable[..., int]:
    rules, sight, search, longest_deal = (
        game.rules,
        game.observation,
        game.search,
        game.longest_deal,
    )

    @kernel(game.id)
    def to_choices(
        tables: Array, rows: Array, moves: Array, views: Array, legal: Array, to_the_end: bool
    ) -> int:
        """Make the moves and the forced ones. The rows that have a choice move to the front."""
        waiting = 0
        for index in range(len(rows)):
            table, move = tables[rows[index]], moves[index]
            for _ in range(longest_deal):  # A made-up position could have everyone pass for ever.
                if move != NO_CARD:
                    flow.play_in_deal(rules, table, move, False)
                if not table._in_play or has_choice(legal_of(table)):
                    break
                move = first(legal_of(table))
            if has_choice(legal_of(table)):
                sight.observe(table, table.turn, views[waiting])
                rows[waiting] = rows[index]
                put(legal, waiting, legal_of(table))
                waiting += to_the_end or not search.is_settled(views[waiting])
        return waiting

    return to_choices


def play_on(
    game: Game,
    tables: Array,
    first_moves: Array | None,
    policies: Sequence[Policy],
    seating: Array | None = None,
    to_the_end: bool = False,
) -> int:
    """Play until no more chips can move in the deal. Returns the number of choices made.

    `seating` [table, seat] is an index into `policies`, and is needed if there are several.
    """
    size, to_choices = len(tables), _playing_kernel(game)
    rows, legal = np.arange(size), game.no_moves(size)
    moves = np.full(size, NO_CARD) if first_moves is None else np.array(first_moves, np.int64)
    views, choices = np.zeros(size, game.layout.view_type), 0

    def answers(policy: Policy, own: Array | slice) -> Array:
        seen = views[own] if isinstance(own, slice) else taken(views, own)
        if policy.history:
            seen = with_history_at(game, seen, tables, rows[own])
        return policy._choose_for_real(seen, legal[own])

    for _ in range(game.longest_deal):
        if not (size := to_choices(tables, rows[:size], moves, views, legal, to_the_end)):
            break
        choices += size
        if seating is None:
            moves[:size] = answers(policies[0], slice(size))
            continue
        owners = seating[rows[:size], tables["turn"][rows[:size]]]
        for number, policy in enumerate(policies):
            if len(own := np.flatnonzero(owners == number)):
                moves[own] = answers(policy, own)
    return choices
