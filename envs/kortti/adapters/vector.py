"""One seat at each of many tables, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from kortti.adapters.gym_base import METADATA, OneSeat
from kortti.adapters.seated import LEARNER, OpponentsSpec
from kortti.adapters.spaces import zeros_and_ones
from kortti.core.compiled import Array
from kortti.core.errors import IllegalMoveError, KorttiError, NotResetError
from kortti.core.game import Game
from kortti.core.memory import require_memory
from kortti.core.options import USUAL_PLAYERS, as_integer, is_list, refuse
from kortti.core.tables import checked_seed


class SingleSeatVectorEnv(OneSeat, VectorEnv[Array, Any, Array]):
    """Behaves as a `SyncVectorEnv` of single envs, with all tables moved in batches.

    The default is to reset within the same step, so that no mask is ever empty.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        num_players: int = USUAL_PLAYERS,
        opponents: OpponentsSpec = "tips",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_seat: int | None = LEARNER,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **house_rules: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = " or ".join(repr(mode.value) for mode in AutoresetMode)
            raise refuse("autoreset_mode", autoreset_mode, modes) from None
        rule_options = {"num_players": num_players, **house_rules}
        self._seat(game, num_envs, rule_options, opponents, on_illegal, render_mode, render_seat)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.num_envs, size = int(num_envs), self.game.layout.size
        # The batched space keeps four arrays as large as an observation, and a step makes one.
        require_memory(5 * self.num_envs * size, f"num_envs={num_envs}")
        self.single_observation_space = zeros_and_ones(size)
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        self.observation_space = spaces.Box(0, 1, (self.num_envs, size), np.int8)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, self.game.num_actions))

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Table `i` gets `seed + i`, or its entry of a list. `reset_mask` picks some tables."""
        seeds, chosen = self._seeds(seed), self._chosen(options)
        if chosen.all():
            self._seated.reset(seeds, options)
        else:
            if not self._seated.ready:
                raise NotResetError("call reset() for all tables before a partial reset")
            if options and any(options.get(key) is not None for key in ("dealer", "hands")):
                raise KorttiError("dealer and hands are for all tables: leave out reset_mask")
            rows = np.flatnonzero(chosen)
            self._seated.restart(rows, [seeds[row] for row in rows])
        super().reset(seed=seeds[0])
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

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Make one move at every table, or none at all if any is refused."""
        seated = self._seated
        seated.require_ready("step")
        playing = seated.legal != 0
        rows, waiting = np.flatnonzero(playing), np.flatnonzero(~playing)
        if len(waiting) and self.autoreset_mode != AutoresetMode.NEXT_STEP:
            raise KorttiError(
                f"the episode at table {waiting[0]} is over: with autoreset disabled, "
                "call reset(options={'reset_mask': terminated}) before step()"
            )
        moves, substituted = self._moves(actions, rows)
        rewards = seated.move(rows, moves)
        terminated = playing & (seated.legal == 0)
        endings: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and terminated.any():
            endings = self._endings(terminated, substituted)
            waiting, substituted = np.flatnonzero(terminated), substituted & ~terminated
        if len(waiting):
            seated.restart(waiting)
        observations, infos = self._observe(np.ones(self.num_envs, np.bool_), substituted)
        return observations, rewards, terminated, np.zeros_like(terminated), infos | endings

    def _moves(self, actions: Any, rows: Array) -> tuple[Array, Array]:
        """The moves at `rows`, and for every table whether its action was replaced."""
        if hasattr(actions, "__array__"):
            actions = np.asarray(actions)
        if not is_list(actions) or len(actions) != self.num_envs or getattr(actions, "ndim", 1) > 1:
            raise IllegalMoveError(
                str(refuse("actions", actions, f"{self.num_envs} integers, one for each table"))
            )
        if isinstance(actions, np.ndarray) and actions.dtype.kind in "iu":
            moves = actions[rows].astype(np.int64)
        else:  # Look at each, because NumPy turns a bool among integers into an integer.
            moves = np.empty(len(rows), np.int64)
            for index, row in enumerate(rows):
                if (move := as_integer(actions[row])) is None:
                    raise self._seated.tables.illegal_move(row, actions[row])
                moves[index] = max(-1, min(move, self.game.num_actions))
        illegal = (moves < 0) | (
            self._seated.legal[rows] >> np.minimum(moves, self.game.num_actions) & 1 == 0
        )
        substituted = np.zeros(self.num_envs, np.bool_)
        if illegal.any():
            at = rows[illegal]
            if self.on_illegal == "raise":
                raise self._seated.tables.illegal_move(at[0], actions[at[0]])
            moves[illegal], substituted[at] = self._seated.lowest_legal(at), True
        return moves, substituted

    def _endings(self, terminated: Array, substituted: Array) -> dict[str, Any]:
        rows = np.flatnonzero(terminated)
        final = np.full(self.num_envs, None, object)
        final[rows] = np.fromiter(self._seated.observe(rows)[0], object, len(rows))
        masks = np.zeros((self.num_envs, self.game.num_actions), np.int8)
        return {
            "final_obs": final,
            "_final_obs": terminated.copy(),
            "final_info": self._infos(terminated, masks, substituted & terminated),
            "_final_info": terminated.copy(),
        }

    def _observe(self, present: Array, substituted: Array) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._seated.observe()
        if self.render_mode == "human":
            self.render()
        return observations, self._infos(present, masks, substituted)

    def _infos(self, present: Array, masks: Array, substituted: Array) -> dict[str, Any]:
        infos = {"action_mask": masks, "chips": self._seated.chips[:, LEARNER] * present}
        if self.on_illegal == "substitute":
            infos["illegal_action"] = substituted
        return infos | {f"_{key}": present.copy() for key in infos}

    def action_masks(self) -> Array:
        """The legal actions as bool [num_envs, 53]."""
        return self._seated.action_masks()

    @property
    def chips(self) -> Array:
        """Every seat's balance, [num_envs, num_players]."""
        return self._seated.chips.copy()

    def render(self) -> Any:
        return tuple(self._render_table(row) for row in range(self.num_envs))
