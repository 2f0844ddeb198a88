"""What it takes to play each table's current episode, and the one before it, again."""

from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine.flow import SKIP_ALL
from kortti.engine.script import Script
from kortti.support.memory import allocating

_SKIPPING = 128


@kernel()
def _note(
    pages: Array, lengths: Array, written: Array, rows: Array, moves: Array, mark: int
) -> bool:
    """Returns whether a page is now full."""
    is_full = False
    for index in range(len(rows)):
        page = pages[rows[index]]
        written[page, lengths[page]] = moves[index] + mark
        lengths[page] += 1
        is_full |= lengths[page] == written.shape[1]
    return is_full


class Journal:
    """Each table has two pages, on which its episodes take turns.

    A page has the episode's seed, number and script, and a byte for each move that the table was
    asked to make. The forced moves that followed are not written: the rules give them again.
    """

    def __init__(self, count: int) -> None:
        self._page = 2 * np.arange(count)
        self._starts = np.zeros((2 * count, 2), np.int64)
        self._scripts = np.full(2 * count, None, object)
        self._lengths = np.zeros(2 * count, np.int64)
        self._moves = np.zeros((2 * count, 64), np.uint8)
        self._is_full = np.zeros((), bool)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Ray and joblib unpickle arrays as read-only views.
        vars(self).update({name: array.copy() for name, array in state.items()})

    def turn_page(self, rows: Array) -> None:
        self._page[rows] ^= 1

    def begin(self, tables: Array, rows: Array, script: Script) -> None:
        self.turn_page(rows)
        pages, shared = self._page[rows], np.empty(1, object)
        shared[0] = script
        self._starts[pages, 0], self._starts[pages, 1] = (
            tables["seed"][rows],
            tables["episode"][rows],
        )
        self._scripts[pages], self._lengths[pages] = shared, 0

    def note(self, rows: Array, moves: Array, skip: int) -> None:
        mark = _SKIPPING * (skip == SKIP_ALL)
        if self._is_full:
            with allocating(2 * self._moves.nbytes, "the moves that history=True keeps"):
                self._moves = np.pad(self._moves, ((0, 0), (0, self._moves.shape[1])))
        self._is_full[()] = _note(self._page, self._lengths, self._moves, rows, moves, mark)

    def read(self, row: int, previous: bool) -> tuple[Array, Script, list[tuple[int, int]]] | None:
        """The seed and number, the script, and each (skips, move). None if the page is blank."""
        page = self._page[row] ^ previous
        if (script := self._scripts[page]) is None:
            return None
        written = self._moves[page, : self._lengths[page]].tolist()
        steps = [divmod(byte, _SKIPPING) for byte in written]
        return self._starts[page], script._replace(cards=script.cards.copy()), steps
