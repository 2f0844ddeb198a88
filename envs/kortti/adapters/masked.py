"""The action mask as a part of the observation, where most trainers look for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from kortti.adapters.spaces import zeros_and_ones
from kortti.support.errors import KorttiError


class MaskInObservation(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Makes a single-seat env's observation a dict of the flat array, the mask and any history.

    The default keys are those of the AEC envs. Tianshou wants `obs` and `mask`, and RLlib's
    masking example wants `observations` and `action_mask`.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        observation_key: str = "observation",
        mask_key: str = "action_mask",
    ) -> None:
        if observation_key == mask_key:
            raise KorttiError(f"observation_key and mask_key are both {mask_key!r}")
        RecordConstructorArgs.__init__(self, observation_key=observation_key, mask_key=mask_key)
        super().__init__(env)
        self._observation_key, self._mask_key = observation_key, mask_key
        inner = env.observation_space
        self._has_history = isinstance(inner, spaces.Dict) and "history" in inner.spaces
        if self._has_history and "history" in (observation_key, mask_key):
            raise KorttiError("the key 'history' is taken by the order of the moves")
        self._dtype = getattr(env.unwrapped, "dtype", np.int8)
        actions: Any = env.action_space
        mask = zeros_and_ones(actions.n, dtype=self._dtype)
        self.observation_space = spaces.Dict(self._keyed(inner, mask))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._joined(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._joined(observation, info), reward, terminated, truncated, info

    def _joined(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        return self._keyed(observation, info["action_mask"].astype(self._dtype))

    def _keyed(self, seen: Any, mask: Any) -> dict[str, Any]:
        if not self._has_history:
            return {self._observation_key: seen, self._mask_key: mask}
        keyed = {self._observation_key: seen["observation"], self._mask_key: mask}
        return keyed | {"history": seen["history"]}
