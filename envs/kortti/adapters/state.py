"""The whole position as one array: seat 0's observation, then what that leaves out."""

from functools import cache

import numpy as np

from kortti.core.compiled import Array, Record
from kortti.core.layout import Field, Layout, cards, one_hot
from kortti.core.table import MAX_PLAYERS

_HIDDEN = [
    cards("hands", "By seat: the cards held.", MAX_PLAYERS),
    one_hot("turn", MAX_PLAYERS, "The seat to move; none once the episode is over."),
    Field("chips", "signed binary", 24, "By seat: the balance, in two's complement.", MAX_PLAYERS),
]


@cache
def state_layout(observation: Layout) -> Layout:
    return Layout([*observation.fields, *_HIDDEN])


def state_of(table: Record, first_seat_observation: Array) -> Array:
    turn = 1 << int(table["turn"]) if table["legal"] else 0
    values = (table["hands"], np.array([turn]), table["chips"])
    hidden = [
        (value[:, None] >> np.arange(field.width) & 1).ravel()
        for field, value in zip(_HIDDEN, values, strict=True)
    ]
    return np.concatenate([first_seat_observation, *hidden], dtype=np.int8)
