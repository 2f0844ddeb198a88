"""One seat of any game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from kortti.adapters.gym_base import METADATA, OneSeat
from kortti.adapters.seated import LEARNER, by_table
from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import as_integer
from kortti.engine.tables import checked_seed
from kortti.support.errors import NotResetError


class SingleSeatEnv(OneSeat, gymnasium.Env[Any, Any]):
    """A step is one choice of `player_0`. Options that `OneSeat` lacks are house rules."""

    metadata = METADATA

    def __init__(self, game: Game | str, **options: Any) -> None:
        super().__init__(game, 1, **options)
        self.metadata = dict(METADATA)

    def _make_spaces(self) -> None:
        self.observation_space = self._observation_space()
        self.action_space = spaces.Discrete(self.game.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = None if seed is None else checked_seed(seed)
        self._seated.reset(self._or_own([seed], [self.np_random_seed]), options)
        super().reset(seed=seed)
        return self._observe(substituted=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seated = self._seated
        if not seated.ready or not seated.tables.in_play[0]:
            raise NotResetError.before("step")
        if (move := as_integer(action)) is None:
            raise seated.tables.illegal_move(0, action)
        rewards, replaced = seated.move(seated.rows, np.array([move]), self.on_illegal != "raise")
        observation, info = self._observe(substituted=bool(replaced[0]))
        return observation, float(rewards[0]), not seated.tables.in_play[0], False, info

    def _observe(self, substituted: bool) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._seated.observe(None, self.history, self.dtype)
        info = {"action_mask": masks[0], "chips": int(self._seated.chips[0, LEARNER])}
        if self.on_illegal == "substitute":
            info["illegal_action"] = substituted
        if self.render_mode == "human":
            self.render()
        return by_table(observations)[0], info

    def action_masks(self) -> Array:
        """The legal actions as bool [actions], under the name that sb3-contrib looks for."""
        return self._seated.action_masks()[0]

    @property
    def chips(self) -> list[int]:
        """Every seat's balance."""
        return self._seated.chips[0].tolist()

    def render(self) -> Any:
        return self._render_table(0)
