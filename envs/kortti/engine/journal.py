"""What it takes to play each table's current episode, and the one before it, again."""

from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import MAX_ACTIONS
from kortti.support.memory import allocating


class Journal:
    """Each table has two pages, on which its episodes take turns.

    A page has the table as it was dealt, its script, and a byte for each move that it was asked
    to make. The forced moves that followed are not written: the rules give them again.
    """

    def __init__(self, count: int, table_bytes: int) -> None:
        self._page = 2 * np.arange(count)
        self._openings = np.zeros((2 * count, table_bytes), np.uint8)
        self._scripts = np.full(2 * count, None, object)
        self._lengths = np.zeros(2 * count, np.int64)
        self._moves = np.zeros((2 * count, 64), np.uint8)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Ray and joblib unpickle arrays as read-only views.
        vars(self).update({name: array.copy() for name, array in state.items()})

    def turn_page(self, rows: Array) -> None:
        self._page[rows] ^= 1

    def begin(self, tables: Array, rows: Array, script: Array) -> None:
        self.turn_page(rows)
        pages, shared = self._page[rows], np.empty(1, object)
        shared[0] = script
        as_bytes = tables.view(np.uint8).reshape(len(tables), -1)
        self._openings[pages] = as_bytes[rows, : self._openings.shape[1]]
        self._scripts[pages], self._lengths[pages] = shared, 0

    def note(self, rows: Array, moves: Array, skip: int) -> None:
        pages = self._page[rows]
        lengths = self._lengths[pages]
        if lengths.max(initial=0) == self._moves.shape[1]:
            with allocating(2 * self._moves.nbytes, "the moves that history=True keeps"):
                self._moves = np.pad(self._moves, ((0, 0), (0, self._moves.shape[1])))
        self._moves[pages, lengths] = moves + skip * MAX_ACTIONS
        self._lengths[pages] = lengths + 1

    def read(self, row: int, previous: bool) -> tuple[Array, Array, list[tuple[int, int]]] | None:
        """The opening table's bytes, the scripted hands, and each (skip, move). None if blank."""
        page = self._page[row] ^ previous
        if self._scripts[page] is None:
            return None
        written = self._moves[page, : self._lengths[page]].tolist()
        steps = [divmod(byte, MAX_ACTIONS) for byte in written]
        return self._openings[page], self._scripts[page].copy(), steps
