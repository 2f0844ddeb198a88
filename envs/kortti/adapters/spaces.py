"""The spaces that the adapters share, and the whole position as one array."""

from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.layout import Field, Layout, cards, one_hot
from kortti.engine.moves import as_mask
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.engine.views import highest_in_history

_HIDDEN = [
    cards("hands", "By seat: the cards held.", MAX_PLAYERS),
    one_hot("turn", MAX_PLAYERS, "The seat to move; none once the episode is over."),
    Field("chips", "signed binary", 24, "By seat: the balance, in two's complement.", MAX_PLAYERS),
]


def zeros_and_ones(*shape: int, dtype: Any = np.int8) -> spaces.Box:
    return spaces.Box(0, 1, shape, dtype)


def history_space(game: Game, *batch: int, dtype: Any = np.int8) -> spaces.Box:
    """The same for all player counts, as the observation's is."""
    highest = np.array(highest_in_history(game), dtype)
    return spaces.Box(-1, np.tile(highest, (*batch, game.longest_deal, 1)), dtype=dtype)


@cache
def state_layout(observation: Layout) -> Layout:
    """Seat 0's observation, then what that leaves out."""
    return Layout([*observation.fields, *_HIDDEN])


def states_of(tables: Tables) -> Array:
    array, game, size = tables.array, tables.game, len(tables)
    flat = np.empty((size, game.layout.size), np.int8)
    masks = np.empty((size, game.num_actions), np.int8)
    tables.engine.observe_all(array, np.zeros(size, np.int64), flat, masks)
    values = (array["hands"], tables.in_play << array["turn"], array["chips"])
    hidden = [
        as_mask(value.ravel(), field.width).reshape(size, -1)
        for field, value in zip(_HIDDEN, values, strict=True)
    ]
    return np.concatenate([flat, *hidden], axis=1, dtype=np.int8)
