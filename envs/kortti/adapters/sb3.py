"""The vector env as a Stable-Baselines3 `VecEnv`.

Nothing else in kortti imports this module, so only its users load SB3 and PyTorch.
"""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from kortti.adapters.vector import SingleSeatVectorEnv
from kortti.core.compiled import Array
from kortti.core.errors import KorttiError


class SB3VecEnv(VecEnv):
    """Wraps the result of `gymnasium.make_vec`, and gives `MaskablePPO` its masks."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        native = getattr(envs, "unwrapped", None)
        if not isinstance(native, SingleSeatVectorEnv):
            raise KorttiError(f"expected kortti's vector env from gymnasium.make_vec, not {envs}")
        if native.autoreset_mode != AutoresetMode.SAME_STEP:
            raise KorttiError(
                f"SB3 needs autoreset_mode='SameStep', not {native.autoreset_mode.value!r}"
            )
        self.envs, self._native = envs, native
        self.game, self.rules = native.game, native.rules
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Array:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise KorttiError("reset options must be the same for every table")
        seeds: Any = self._seeds
        observations, _ = self.envs.reset(seed=seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, done, _, batched = self.envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(done).tolist():
            infos[row]["terminal_observation"] = batched["final_obs"][row]
            infos[row]["TimeLimit.truncated"] = False
        for source in (batched, batched.get("final_info", {})):
            for row in np.flatnonzero(source.get("illegal_action", ())).tolist():
                infos[row]["illegal_action"] = True
        return observations, rewards.astype(np.float32), done, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise KorttiError(f"a table's methods are action_masks and render, not {method_name!r}")
        results = getattr(self._native, method_name)(*args, **kwargs)
        return [results[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self._native, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise KorttiError("the tables share their attributes: leave out indices")
        setattr(self._native, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Array | None]:
        return self.env_method("render")

    def close(self) -> None:
        self.envs.close()
