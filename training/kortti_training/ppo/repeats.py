"""In a small game most decisions of a batch repeat others, and a network need read each once."""

from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, kernel, words
from kortti.engine.moves import get
from kortti.engine.shuffle import substream

_ODD = 0x2545F4914F6CDD1D


def distinct(views: Array, candidates: Array, rows: Array) -> tuple[Array, Array]:
    """The first of each kind among some rows, and for each row its place among those."""
    fields: Any = views.dtype.fields
    start, end = (fields[n][1] // 8 if "_opening" in fields else 0 for n in ("_opening", "history"))
    slots = np.full((1 << len(rows).bit_length() + 1, 2), -1)
    firsts, places = np.empty((2, len(rows)), np.int64)
    found = _find(words(views), start, end, candidates, rows, slots, firsts, places)
    return firsts[:found], places


@kernel()
def _find(
    views: Array,
    start: int,
    end: int,
    candidates: Array,
    rows: Array,
    slots: Array,
    firsts: Array,
    places: Array,
) -> int:
    """By a 64-bit hash of all but the words from `start` to `end`, which no network reads."""
    found = 0
    for index, row in enumerate(rows):
        key = substream(*get(candidates, row))
        view = views[row]
        for word in range(len(view)):  # A sum, which is vectorised.
            mixed = (view[word] ^ view[word] >> 31) * (_ODD * (2 * word + 1)) + word
            key += (mixed ^ mixed >> 32) * _ODD * (word < start or word >= end)
        slot = key >> 20 & len(slots) - 1
        while slots[slot, 1] >= 0 and slots[slot, 0] != key:
            slot = slot + 1 & len(slots) - 1
        if slots[slot, 1] < 0:
            slots[slot, 0], slots[slot, 1], firsts[found] = key, found, row
            found += 1
        places[index] = slots[slot, 1]
    return found
