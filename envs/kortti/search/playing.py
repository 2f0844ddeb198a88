"""Many tables of one deal at once: playing them on with policies, or through known moves."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Kernels
from kortti.engine import flow
from kortti.engine.bitsets import holds, lowest, several
from kortti.engine.cards import NO_CARD, NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.history import rules_for, with_empty_history, with_history_at, words
from kortti.policies.base import Policy
from kortti.search.positions import is_settled_in


@cache
def _kernels(game: Game, history: bool) -> Kernels:
    rules, sight, is_settled = rules_for(game, history), game.observation, is_settled_in(game)
    longest_deal, entry_point = game.longest_deal, Kernels(game.id)

    @entry_point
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
                if not table.legal or several(table.legal):
                    break
                move = lowest(table.legal)
            if several(table.legal):
                sight.observe(table, table.turn, views[waiting])
                rows[waiting], legal[waiting] = rows[index], table.legal
                waiting += to_the_end or not is_settled(views[waiting])
        return waiting

    @entry_point
    def follow(tables: Array, moves: Array, watched: Array, views: Array, found: Array) -> int:
        choices = 0
        for row in range(len(tables)):
            table, first = tables[row], choices
            table.legal = rules.legal_moves(table)
            for step in range(moves.shape[1]):
                seat, move = moves[row, step, 0], moves[row, step, 1]
                if seat < 0:
                    break
                if seat != table.turn or not flow.is_legal(table.legal, move):
                    table.legal, choices = 0, first
                    break
                if several(table.legal) and holds(watched[row], seat):
                    sight.observe(table, seat, views[choices])
                    found[0, choices], found[1, choices] = row, step
                    found[2, choices] = table.legal
                    choices += 1
                flow.play_in_deal(rules, table, move, False)
        return choices

    return entry_point


def repeated(records: Array, rows: Array) -> Array:
    """Copies of some tables or views, which NumPy would make field by field."""
    return words(records)[rows].view(records.dtype).ravel()


def _keeps_history(tables: Array) -> bool:
    return "log" in (tables.dtype.names or ())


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
    size, to_choices = len(tables), _kernels(game, _keeps_history(tables)).to_choices
    rows, legal = np.arange(size), np.empty(size, np.int64)
    moves = np.full(size, NO_CARD) if first_moves is None else np.array(first_moves, np.int64)
    views, choices = np.zeros(size, game.layout.view_type), 0

    def answers(policy: Policy, own: Array | slice) -> Array:
        seen = views[own] if isinstance(own, slice) else repeated(views, own)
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


def leads_of(tables: Array, seats: Array | int = 0) -> Array:
    """A seat's chips above the mean of each table."""
    chips = tables["chips"]
    return chips[np.arange(len(tables)), seats] - chips.sum(axis=1) / tables["players"]


class Replay:
    """Tables at the start of a deal, taken through `moves` [table, step, (seat, action)].

    A seat of -1 ends a table's moves. Where the rules forbid one, the table is left with no legal
    move. For the others, it notes every choice of the seats in their set of `watched` ones.
    """

    def __init__(self, game: Game, tables: Array, moves: Array, watched: Array) -> None:
        moves = np.ascontiguousarray(moves, np.int8)
        seats = moves[:, :, 0].astype(np.int64)
        most = int(((seats >= 0) & (watched[:, None] >> seats.clip(0) & 1 == 1)).sum())
        views, found = np.zeros(most, game.layout.view_type), np.empty((3, most), np.int64)
        size = _kernels(game, _keeps_history(tables)).follow(tables, moves, watched, views, found)
        self._game, self._all_moves = game, moves
        self.views, (self.rows, self.steps, self.legal) = views[:size], found[:, :size]
        self.seats, self.moves = moves[self.rows, self.steps].astype(np.int64).T.copy()

    def seen_by(self, policy: Policy, choices: Array | None = None) -> Array:
        """The views of some or all of the choices, as that policy takes them."""
        views = self.views if choices is None else repeated(self.views, choices)
        if not policy.history:
            return views
        own = slice(None) if choices is None else choices
        past, seats = self._all_moves[self.rows[own]], self.seats[own, None]
        movers, cards = past[:, :, 0], past[:, :, 1].astype(np.int64)
        shown = np.bitwise_or.reduce(views["played"], axis=1)[:, None] | -1 << NUM_CARDS
        cards[(shown >> cards.clip(0) & 1 == 0) & (movers != seats)] = -1
        past = np.stack([(movers - seats) % views["players"][:, None], cards], axis=2)
        past[np.arange(past.shape[1]) >= self.steps[own, None]] = -1
        seen = with_empty_history(self._game, views)
        seen["history"][:, : past.shape[1]] = past
        return seen
