"""One seat at each of many tables, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from kortti.adapters.gym_base import METADATA, OneSeat
from kortti.adapters.seated import LEARNER, by_table
from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import is_integer, is_list, refuse, whole_number
from kortti.engine.tables import checked_seed
from kortti.support.errors import IllegalMoveError, KorttiError, NotResetError

_NO_LIMIT = 2**63 - 1


class SingleSeatVectorEnv(OneSeat, VectorEnv[Any, Any, Array]):
    """Behaves as a `SyncVectorEnv` of single envs, with all tables moved in batches.

    The default is to reset within the same step, so that no mask is ever empty.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.SAME_STEP}
    max_episode_steps: int | None = None

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        """The last two are `gymnasium.make`'s. There is no checker here to disable."""
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = " or ".join(repr(mode.value) for mode in AutoresetMode)
            raise refuse("autoreset_mode", autoreset_mode, modes) from None
        if str(render_mode := options.get("render_mode")).endswith("_list"):
            raise KorttiError(f"render_mode={render_mode!r} needs vectorization_mode='sync'")
        limit = max_episode_steps
        if limit is not None and not (is_integer(limit) and limit == -1):
            self.max_episode_steps = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        super().__init__(game, num_envs, **options)
        self._steps = np.zeros(self.num_envs, np.int64)

    def _make_spaces(self) -> None:
        self.num_envs = len(self.tables)
        self.observation_space = self._observation_space(self.num_envs)
        self.single_observation_space = self._observation_space()
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, self.game.num_actions))
        self.single_action_space = spaces.Discrete(self.game.num_actions)

    @cached_property
    def _table_seeds(self) -> Array:
        """Drawn late, so that copies of a new env deal different cards."""
        return np.array(self._seeds(super().np_random_seed), object)

    @property
    def np_random_seed(self) -> Any:
        """The last seed of each table."""
        return tuple(self._table_seeds)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Table `i` gets `seed + i`, or its entry of a list. `reset_mask` picks some tables."""
        given, chosen = self._seeds(seed), self._chosen(options)
        seeds = self._or_own(given, self.np_random_seed)
        if chosen.all():
            self._seated.reset(seeds, options)
        else:
            if not self._seated.ready:
                raise NotResetError("call reset() for all tables before a partial reset")
            if options and any(options.get(key) is not None for key in ("dealer", "hands")):
                raise KorttiError("dealer and hands are for all tables: leave out reset_mask")
            rows = np.flatnonzero(chosen)
            self._seated.restart(rows, [seeds[row] for row in rows.tolist()])
        self._steps = self._steps * ~chosen
        is_seeded = chosen & [each is not None for each in seeds]
        self._table_seeds = np.where(is_seeded, np.array(seeds, object), self._table_seeds)
        super().reset(seed=given[0])
        return self._observe(chosen, np.zeros(self.num_envs, np.bool_))

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not is_list(seed):
            first = checked_seed(seed)
            return list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise refuse("seed", seed, f"a whole number, or a list of {self.num_envs}")
        return [None if each is None else checked_seed(each) for each in seed]

    def _chosen(self, options: Any) -> Array:
        if not isinstance(options, Mapping) or "reset_mask" not in options:
            return np.ones(self.num_envs, np.bool_)
        given = options["reset_mask"]
        if (
            not is_list(given)
            or len(given) != self.num_envs
            or not all(isinstance(each, bool | np.bool_) for each in given)
        ):
            raise refuse("reset_mask", given, f"an array of {self.num_envs} bools")
        return np.array(given, np.bool_)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Make one move at every table, or none at all if any is refused."""
        seated, limit = self._seated, self.max_episode_steps or _NO_LIMIT
        seated.require_ready("step")
        playing = np.logical_and(seated.tables.in_play, self._steps < limit)
        rows, waiting = playing.nonzero()[0], (~playing).nonzero()[0]
        if len(waiting) and self.autoreset_mode != AutoresetMode.NEXT_STEP:
            raise KorttiError(
                f"the episode at table {waiting[0]} is over: with autoreset disabled, "
                "call reset(options={'reset_mask': terminated | truncated}) before step()"
            )
        moves = self._actions_at(rows, actions)
        rewards, substituted = seated.move(rows, moves, self.on_illegal != "raise")
        self._steps = self._steps + 1
        terminated, truncated = (
            playing & (seated.tables.in_play == 0),
            playing & (self._steps == limit),
        )
        over = terminated | truncated
        endings: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and over.any():
            endings = self._endings(over, substituted)
            waiting, substituted = np.flatnonzero(over), substituted & ~over
        if len(waiting):
            seated.restart(waiting)
            self._steps[waiting] = 0
        observations, infos = self._observe(np.ones(self.num_envs, np.bool_), substituted)
        return observations, rewards, terminated, truncated, infos | endings

    def _actions_at(self, rows: Array, actions: Any) -> Any:
        if hasattr(actions, "__array__"):
            actions = np.asarray(actions)
        if not is_list(actions) or len(actions) != self.num_envs or getattr(actions, "ndim", 1) > 1:
            raise IllegalMoveError(
                str(refuse("actions", actions, f"{self.num_envs} integers, one for each table"))
            )
        if not isinstance(actions, np.ndarray):
            actions = np.fromiter(actions, object, self.num_envs)
        return actions[rows]

    def _endings(self, over: Array, substituted: Array) -> dict[str, Any]:
        rows = np.flatnonzero(over)
        final = np.full(self.num_envs, None, object)
        masks = np.zeros((self.num_envs, self.game.num_actions), np.int8)
        observations, masks[rows] = self._seated.observe(rows, self.history, self.dtype)
        final[rows] = np.fromiter(by_table(observations), object, len(rows))
        return {
            "final_obs": final,
            "_final_obs": over.copy(),
            "final_info": self._infos(over, masks, substituted & over),
            "_final_info": over.copy(),
        }

    def _observe(self, present: Array, substituted: Array) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._seated.observe(None, self.history, self.dtype)
        if self.render_mode == "human":
            self.render()
        return observations, self._infos(present, masks, substituted)

    def _infos(self, present: Array, masks: Array, substituted: Array) -> dict[str, Any]:
        infos = {"action_mask": masks, "chips": self._seated.chips[:, LEARNER] * present}
        if self.on_illegal == "substitute":
            infos["illegal_action"] = substituted
        return infos | {f"_{key}": present.copy() for key in infos}

    def action_masks(self) -> Array:
        """The legal actions as bool [num_envs, actions]."""
        return self._seated.action_masks()

    @property
    def chips(self) -> Array:
        """Every seat's balance, [num_envs, num_players]."""
        return self._seated.chips.copy()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each table, what a single env's method returns, or else its attribute."""
        if name in ("action_masks", "render", "get_wrapper_attr"):
            return tuple(getattr(self, name)(*args, **kwargs))
        if name == "set_wrapper_attr":
            return (self.set_wrapper_attr(*args, **kwargs),) * self.num_envs
        if name in ("reset", "step", "close"):
            raise KorttiError(f"{name} is for all tables at once: call the vector env's own")
        return self.get_wrapper_attr(name)

    get_attr = call

    def get_wrapper_attr(self, name: str) -> tuple[Any, ...]:
        value = getattr(self, f"single_{name}" if hasattr(self, f"single_{name}") else name)
        if name == "chips":
            return tuple(value.tolist())
        return value if name == "np_random_seed" else (value,) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium's vector envs, a list has a value for each table. All must be equal."""
        if isinstance(values, list | tuple):
            if len(values) != self.num_envs or not all(
                each is values[0] or np.array_equal(each, values[0]) for each in values
            ):
                raise KorttiError(
                    f"the tables share their attributes: give {name} as one value, or a list of "
                    f"{self.num_envs} equal ones, or use vectorization_mode='sync'"
                )
            values = values[0]
        self.set_wrapper_attr(name, values)

    def render(self) -> Any:
        return tuple(self._render_table(row) for row in range(self.num_envs))
