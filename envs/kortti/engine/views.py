"""Between the observations that users hold and the views that policies work on."""

import copy
import sys
from collections.abc import Mapping
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, copy_start, extended, kernel, recast, words
from kortti.engine.bits import CACHE_LINE
from kortti.engine.game import Game
from kortti.engine.kernels import engine_for
from kortti.engine.log import SHOW, write_histories
from kortti.engine.moves import as_mask
from kortti.engine.table import MAX_PLAYERS
from kortti.support.errors import KorttiError

_EACH_SEAT = np.arange(MAX_PLAYERS)


class Observation(dict[str, Array]):
    """What a seat is shown. It carries the order of the moves also where that is not a key, and
    for a game that search must replay, how the deal began."""

    __slots__ = ("history", "opening")  # An env makes one for every move.
    history: Array
    opening: Array

    def copy(self) -> "Observation":
        return copy.copy(self)

    def row(self, row: int) -> "Observation":
        """One of a batch."""
        seen = Observation({key: rows[row] for key, rows in self.items()})
        for name in (name for name in self.__slots__ if hasattr(self, name)):
            setattr(seen, name, getattr(self, name)[row])
        return seen


@cache
def view_type(game: Game, history: bool) -> np.dtype[np.void]:
    if not history:
        return game.layout.view_type
    opening = [] if game.restores else [("_opening", "i8", (opening_type(game).itemsize // 8,))]
    return extended(game.layout.view_type, *opening, ("history", "i1", (game.longest_deal, 2)))


def opening_type(game: Game) -> np.dtype[np.void]:
    return game.rules.TABLE["_opening"]


@kernel()
def _write_openings(tables: Array, rows: Array, observers: Array, openings: Array) -> None:
    for index, row in enumerate(rows):
        opening = openings[index]
        copy_start(tables[row]._opening, opening)
        opening.turn = observers[index]
        opening.seed = opening.episode = opening.scripted_deals = opening.legal = 0
        for seat in range(MAX_PLAYERS):
            opening.hands[seat] *= seat == opening.turn
            opening.reported[seat] = 0


def openings_at(tables: Array, rows: Array, observers: Array) -> Array:
    """Rows of integers: how the deal began, without the other hands or the seed, and with the
    observer on turn."""
    openings = np.zeros(len(rows), tables.dtype["_opening"])
    _write_openings(tables, rows, observers, openings)
    return words(openings)


def opening_at(tables: Array, seat: int) -> Array:
    return openings_at(tables, _EACH_SEAT[:1], _EACH_SEAT[seat : seat + 1])[0]


def without_history(game: Game, views: Array) -> Array:
    return recast(views, game.layout.view_type)


def with_empty_history(game: Game, views: Array) -> Array:
    seen = recast(views, view_type(game, True))
    seen["history"] = -1
    return seen


def with_history_at(
    game: Game, views: Array, tables: Array, rows: Array, observers: Array | None = None
) -> Array:
    """Plain views of some tables, with what their observers, or the seats on turn, remember."""
    seen = recast(views, view_type(game, True))
    observers = tables["turn"][rows] if observers is None else observers
    histories = np.empty(seen["history"].shape, np.int8)
    write_histories(tables, rows, observers, histories)
    seen["history"] = histories
    if not game.restores:
        seen["_opening"] = openings_at(tables, rows, observers)
    return seen


def views_at(game: Game, tables: Array, rows: Array, observers: Array, history: bool) -> Array:
    views = np.zeros(len(rows), game.layout.view_type)
    engine_for(game).look(tables, rows, observers, views)
    return with_history_at(game, views, tables, rows, observers) if history else views


def hands_at(tables: Array, firsts: Array) -> Array:
    """bool [table, seat, card], with the seats counted clockwise from one at each table."""
    players = tables["players"][0]
    seats = (firsts[:, None] + np.arange(players)) % players
    return as_mask(np.take_along_axis(tables["hands"], seats, 1).ravel()).reshape(*seats.shape, -1)


def observation_at(game: Game, tables: Array, seat: int, as_key: bool = True) -> Observation:
    """What a seat is shown at the first of some tables."""
    flat, mask = np.empty(game.layout.size, np.int8), np.empty(game.num_actions, np.int8)
    seen = Observation(observation=flat, action_mask=mask)
    seen.history = np.empty((game.longest_deal, 2), np.int8)
    engine_for(game).observe_one(tables, seat, flat, mask, seen.history)
    if as_key:
        seen["history"] = seen.history
    if not game.restores:
        seen.opening = opening_at(tables, seat)
    return seen


def history_in(observation: Any) -> Any:
    """The order of the moves in an observation or a batch env's turn, if it is there."""
    if not isinstance(observation, (dict, Mapping)):  # Asking only the second is slow.
        return getattr(observation, "history", None)
    if (given := observation.get("history")) is not None:
        return given
    carried = getattr(observation, "history", None)
    # PyTorch's collate leaves the first one's attributes on a whole batch.
    fits = carried is not None and carried.ndim == np.ndim(observation["observation"]) + 1
    return carried if fits else None


def not_a_position(game: Game) -> KorttiError:
    return KorttiError(f"this array is not an observation of {game.id}")


@cache
def _ranges(game: Game) -> Array:
    """For each integer of a view, the least and the most that its field can hold."""
    ranges = [
        (-1, field.width - 1)
        if field.encoding == "one-hot"
        else (-(field.encoding == "signed binary") << field.width - 1, (1 << field.width) - 1)
        for field in game.layout.fields
        for _ in range(field.repeats)
    ]
    return np.array(ranges, np.int64).T.copy()


@kernel()
def _within(rows: Array, ranges: Array) -> bool:
    outside = False
    for row in range(len(rows)):
        for word in range(ranges.shape[1]):
            outside |= (rows[row, word] < ranges[0, word]) | (rows[row, word] > ranges[1, word])
    return not outside


def check_views(game: Game, views: Array) -> None:
    """Refuse what no observation could be packed into, since a game's code indexes by it."""
    if not _within(words(views), _ranges(game)):
        raise not_a_position(game)


def pack(
    game: Game, observation: Any, mask: Any = None, history: bool = False, optional: bool = False
) -> tuple[Array, Array, bool]:
    """Checked views and sets of legal moves, and whether they were given as a batch.

    A history that is `optional` and missing becomes an empty one.
    """
    flat = observation
    if isinstance(observation, (dict, Mapping)):
        flat = observation.get("observation")
        mask = observation.get("action_mask") if mask is None else mask
    elif hasattr(observation, "action_mask"):  # A batch env's turn.
        flat, mask = observation.observation, observation.action_mask
    if flat is None or mask is None:
        raise KorttiError(
            "a policy takes a dict with 'observation' and 'action_mask', or those two arrays"
        )
    flat, mask, size = as_array(flat), as_array(mask), game.layout.size
    is_packed = flat.dtype.char == "B" and flat.shape[-1:] == (game.layout.packed_size,)
    if flat.ndim not in (1, 2) or not (is_packed or flat.shape[-1] == size):
        raise KorttiError(
            f"an observation of {game.id} has {size} entries, and this array has shape {flat.shape}"
        )
    if mask.shape != (expected := (*flat.shape[:-1], game.num_actions)):
        raise KorttiError(f"the action mask must have shape {expected}, not {mask.shape}")
    flats = as_words(np.atleast_2d(np.ascontiguousarray(flat))) if is_packed else _as_rows(flat)
    masks = _as_rows(mask)
    views, legal = np.empty(len(masks), view_type(game, history)), game.no_moves(len(masks))
    if not engine_for(game).pack(flats, masks, views, legal):
        for array, what in ((flat, "an observation"), (mask, "an action mask"))[is_packed:]:
            if not ((array == 0) | (array == 1)).all():
                raise KorttiError(
                    f"{what} holds only zeros and ones: give it as the env gave it, unscaled"
                )
        if not masks.any(axis=1).all():
            raise KorttiError("the mask has no legal move: the seat is off turn, or the game over")
        raise not_a_position(game)
    if history:
        past, batch = history_in(observation), flat.shape[:-1]
        views["history"] = -1 if optional and past is None else _checked_history(game, past, batch)
        if not game.restores:
            opening = getattr(observation, "opening", None)
            fits = np.shape(opening) == (*batch, views["_opening"].shape[1])  # type: ignore[arg-type]
            views["_opening"] = opening if fits else 0
    return views, legal, flat.ndim == 2


def new_observations(game: Game, rows: int, packed: bool) -> Array:
    """They begin at a cache line, so that whole ones can be written."""
    size = game.layout.packed_size if packed else game.layout.size
    block = np.empty(rows * size + CACHE_LINE, np.uint8 if packed else np.int8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + rows * size].reshape(rows, size)


def as_words(observations: Array) -> Array:
    """As kernels take them: packed ones as integers, and flat ones as they are."""
    return observations.view(np.int64) if observations.dtype.char == "B" else observations


def flattened(game: Game, packed: Any) -> Any:
    """Packed observations as the usual ones. A tensor stays on its device."""
    torch, size = sys.modules.get("torch"), game.layout.size
    if not (torch and isinstance(packed, torch.Tensor)):
        torch, packed = None, as_array(packed)
    if packed.dtype != (torch or np).uint8 or packed.shape[-1:] != (game.layout.packed_size,):
        raise KorttiError(
            f"a packed observation of {game.id} is {game.layout.packed_size} numbers of uint8, "
            f"and this array is {packed.dtype} of shape {tuple(packed.shape)}"
        )
    if not torch:
        return np.unpackbits(packed, axis=-1, count=size, bitorder="little").view(np.int8)
    places = torch.arange(8, dtype=torch.uint8, device=packed.device)
    return (packed[..., None] >> places & 1).flatten(-2)[..., :size].to(torch.int8).contiguous()


def unpack(game: Game, views: Array, legal: Array, packed: bool = False) -> Observation:
    """A batch of observations, as the dict that an env gives."""
    seen = Observation(
        observation=new_observations(game, len(legal), packed),
        action_mask=np.empty((len(legal), game.num_actions), np.int8),
    )
    if views.dtype != game.layout.view_type:
        if not game.restores:
            seen.opening = views["_opening"].copy()
        seen["history"] = seen.history = views["history"].copy()
        views = without_history(game, views)
    engine_for(game).unpack(views, legal, as_words(seen["observation"]), seen["action_mask"])
    return seen


def as_array(given: Any) -> Array:
    """An array of real numbers. Anything else in it becomes NaN, which no check lets through."""
    if type(given) is np.ndarray and given.dtype.char == "b":
        return given
    try:
        array = np.asarray(given)
    except ValueError:
        raise KorttiError("the rows of a batch must all have the same length") from None
    except (TypeError, RuntimeError) as error:  # Such as a tensor on a GPU.
        raise KorttiError(f"NumPy cannot read this observation: {error}") from None
    if array.dtype.kind in "biuf":
        return array
    numbers = [x if isinstance(x, Real | np.bool_) else np.nan for x in array.ravel()]
    return np.array(numbers, float).reshape(array.shape)


def _as_rows(array: Array) -> Array:
    """A plain cast would turn normalised values into another position."""
    if array.dtype.char != "b":
        array = np.where((array == 0) | (array == 1), array == 1, np.int8(-1))
    return np.ascontiguousarray(array if array.ndim == 2 else array[None])


def highest_in_history(game: Game) -> tuple[int, int]:
    return SHOW * game.has_events + MAX_PLAYERS - 1, game.num_actions - 1


def _checked_history(game: Game, given: Any, batch: tuple[int, ...]) -> Array:
    if given is None:
        raise KorttiError(
            "this needs the order of the moves: pass on the observation whole, as the env gave it, "
            "or make the env with history=True and pass on its key 'history'"
        )
    history, shape = as_array(given), (*batch, game.longest_deal, 2)
    if history.shape != shape or history.dtype.kind not in "iuf":
        raise KorttiError(f"the history must be numbers of shape {shape}, not {history.shape}")
    in_range = (history >= -1) & (history <= highest_in_history(game))
    if not in_range.all() or (history.dtype.kind == "f" and (history % 1).any()):
        raise KorttiError("a history holds only seats, actions and -1: give it as the env gave it")
    return history
