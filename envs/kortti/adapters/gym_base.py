"""What the single Gymnasium env and the vector env share: options, attributes and rendering."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

from kortti.adapters.seated import LEARNER, SeatedTables
from kortti.adapters.spaces import history_space, zeros_and_ones
from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import one_of, refuse, true_or_false
from kortti.engine.registry import game_of
from kortti.engine.tables import Tables, allocating_tables
from kortti.policies.loading import PolicySpec, default_opponent, load_seats
from kortti.render import RENDER_MODES, checked_mode, checked_seat, render_table
from kortti.support.errors import KorttiError, nearest

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}

_SETTABLE = ("opponents", "on_illegal", "render_mode", "render_seat", "network")
_FIXED = ("game", "rules", "history", "dtype", "num_envs", "autoreset_mode", "max_episode_steps")
_VECTOR_KWARGS = ("autoreset_mode", "copy", "context", "shared_memory", "observation_mode")
_DTYPES = ("int8", "float16", "float32", "float64")


def checked_dtype(dtype: Any) -> np.dtype[Any]:
    with suppress(TypeError, ValueError, SyntaxError):
        if dtype is not None and np.dtype(dtype).name in _DTYPES:
            return np.dtype(np.dtype(dtype).name)
    raise refuse("dtype", dtype, " or ".join(map(repr, _DTYPES)))


class OneSeat:
    """The learner is `player_0` at each table. An option that is set takes effect or is refused."""

    np_random: Any
    _np_random_seed: int | None

    def __init__(
        self,
        game: Game | str,
        num_envs: int,
        *,
        opponents: PolicySpec | Sequence[PolicySpec] | None = None,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_seat: int | None = LEARNER,
        history: bool = False,
        dtype: Any = "float32",  # Trainers store scaled observations in the dtype of the space.
        network: Any = None,
        **rules: Any,
    ) -> None:
        self.game = game = game_of(game)
        for name in rules.keys() & _VECTOR_KWARGS:
            raise KorttiError(
                f"Gymnasium's own vector envs take {name} in vector_kwargs, "
                "with vectorization_mode='sync' or 'async'"
            )
        self.rules = game.options.from_options(rules, others=(*_SETTABLE, "history", "dtype"))
        self.history, self.dtype = true_or_false("history", history), checked_dtype(dtype)
        self.network = network
        # A batched space keeps two bounds and two flags an entry, and a step makes one array.
        entries = game.layout.size + self.history * 2 * game.longest_deal
        each = entries * (3 * self.dtype.itemsize + 2)
        with allocating_tables(game, num_envs, True, each):
            # The order of the moves is always kept, since opponents may read it.
            tables = Tables(game, self.rules, num_envs, journal=self.history)
            self._seated = SeatedTables(tables)
            self._make_spaces()
        self.opponents = default_opponent(game) if opponents is None else opponents
        self.on_illegal, self.render_mode, self.render_seat = on_illegal, render_mode, render_seat

    def _make_spaces(self) -> None:
        raise NotImplementedError

    def __setattr__(self, name: str, value: Any) -> None:
        if "_seated" in vars(self):
            if name in _FIXED or name in vars(self.rules):
                current = vars(self.rules).get(name, getattr(self, name, value))
                if not np.array_equal(current, value):
                    raise _fixed(name)
            if name == "opponents":
                self._seated.seat(load_seats(value, self.game, self.rules, name, self.network))
            elif name == "on_illegal":
                value = one_of(name, value, ("raise", "substitute"))
            elif name == "render_mode":
                value = checked_mode(value)
            elif name == "render_seat":
                value = checked_seat(value, self.rules, name)
        super().__setattr__(name, value)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Where this returns False, a wrapper keeps the value, and nothing would read it."""
        if name in (*_FIXED, *vars(self.rules), "tables", "chips") or (
            name.endswith("_space") and hasattr(self, name)
        ):
            raise _fixed(name)
        if not hasattr(self, name) and (meant := nearest(name, _SETTABLE)):
            warnings.warn(f"the env never reads {name!r}; did you mean {meant!r}?", stacklevel=2)
        if is_kept := force or hasattr(self, name):
            setattr(self, name, value)
        return is_kept

    @property
    def tables(self) -> Tables:
        return self._seated.tables

    def _or_own(self, seeds: Sequence[int | None], own: Sequence[int]) -> Sequence[int | None]:
        """Tables without a seed begin from `np_random_seed`, or follow an assigned `np_random`."""
        if self._np_random_seed == -1:
            own = self.np_random.integers(1 << 63, size=len(seeds)).tolist()
        elif self.tables.started:
            return seeds
        return [own[row] if seed is None else seed for row, seed in enumerate(seeds)]

    def _observation_space(self, *batch: int) -> spaces.Space[Any]:
        flat = zeros_and_ones(*batch, self.game.layout.size, dtype=self.dtype)
        if not self.history:
            return flat
        past = history_space(self.game, *batch, dtype=self.dtype)
        return spaces.Dict(observation=flat, history=past)

    def _render_table(self, row: int) -> str | Array | None:
        if self.render_mode is None:
            warnings.warn("render() shows nothing without a render_mode", stacklevel=3)
            return None
        self._seated.require_ready("render")
        table = self.tables.array[row]
        return render_table(self.game, self.rules, table, self.render_mode, self.render_seat)


def _fixed(name: str) -> KorttiError:
    return KorttiError(f"{name} cannot be changed once the env is made; make another env")
