"""The spaces that the adapters share, and the whole position as one array."""

from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.layout import Field, Layout, cards, one_hot
from kortti.engine.table import MAX_PLAYERS

_HIDDEN = [
    cards("hands", "By seat: the cards held.", MAX_PLAYERS),
    one_hot("turn", MAX_PLAYERS, "The seat to move; none once the episode is over."),
    Field("chips", "signed binary", 24, "By seat: the balance, in two's complement.", MAX_PLAYERS),
]


def zeros_and_ones(*shape: int, dtype: Any = np.int8) -> spaces.Box:
    return spaces.Box(0, 1, shape, dtype)


def history_space(game: Game, *batch: int, dtype: Any = np.int8) -> spaces.Box:
    """The same for all player counts, as the observation's is."""
    highest = np.array([MAX_PLAYERS - 1, game.num_actions - 1], dtype)
    return spaces.Box(-1, np.tile(highest, (*batch, game.longest_deal, 1)), dtype=dtype)


@cache
def state_layout(observation: Layout) -> Layout:
    """Seat 0's observation, then what that leaves out."""
    return Layout([*observation.fields, *_HIDDEN])


def state_of(table: Record, first_seat_observation: Array) -> Array:
    turn = 1 << int(table["turn"]) if table["legal"] else 0
    values = (table["hands"], np.array([turn]), table["chips"])
    hidden = [
        (value[:, None] >> np.arange(field.width) & 1).ravel()
        for field, value in zip(_HIDDEN, values, strict=True)
    ]
    return np.concatenate([first_seat_observation, *hidden], dtype=np.int8)
