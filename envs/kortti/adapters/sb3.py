"""The vector env as a Stable-Baselines3 `VecEnv`.

Nothing else in kortti imports this module, so only its users load SB3 and PyTorch.
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from kortti.adapters.gym_base import checked_dtype
from kortti.adapters.vector import SingleSeatVectorEnv
from kortti.compiling.compiled import Array
from kortti.support.errors import KorttiError

BoxOfAnyType = spaces.Box  # The name of the space in models that were saved with release 0.2.


class SB3VecEnv(VecEnv):
    """Wraps the result of `gymnasium.make_vec`, and gives `MaskablePPO` its masks."""

    def __init__(self, envs: VectorEnv[Any, Any, Any], *, dtype: Any = "float32") -> None:
        native = getattr(envs, "unwrapped", None)
        if not isinstance(native, SingleSeatVectorEnv):
            raise KorttiError(f"expected kortti's vector env from gymnasium.make_vec, not {envs}")
        if native.autoreset_mode != AutoresetMode.SAME_STEP:
            raise KorttiError(
                f"SB3 needs autoreset_mode='SameStep', not {native.autoreset_mode.value!r}"
            )
        self.envs, self._native = envs, native
        self.game, self.rules = native.game, native.rules
        self._dtype = checked_dtype(dtype)
        space = self._cast(envs.single_observation_space)
        super().__init__(envs.num_envs, space, envs.single_action_space)
        self.metadata = envs.metadata

    def _cast(self, seen: Any) -> Any:
        """Observations, or their space, in this env's dtype."""
        if isinstance(seen, dict | spaces.Dict):
            return type(seen)({key: self._cast(part) for key, part in seen.items()})
        if isinstance(seen, spaces.Box):
            return spaces.Box(self._cast(seen.low), self._cast(seen.high), dtype=self._dtype.type)
        return seen.astype(self._dtype, copy=False) if isinstance(seen, np.ndarray) else seen

    def reset(self) -> Any:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise KorttiError("reset options must be the same for every table")
        seeds: Any = self._seeds
        observations, infos = self.envs.reset(seed=seeds, options=options)
        self.reset_infos = _split(infos, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return self._cast(observations)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, batched = self.envs.step(self._actions)
        infos, done = _split(batched, self.num_envs), terminated | truncated
        for row in np.flatnonzero(done).tolist():
            info, last = infos[row], infos[row].pop("final_info")
            self.reset_infos[row] = {key: info[key] for key in last if key in info}
            info.update(last, terminal_observation=self._cast(info.pop("final_obs")))
        for info, is_cut in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = is_cut
        return self._cast(observations), rewards.astype(np.float32), done, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = self._get_indices(indices)
        if method_name == "set_wrapper_attr" and set(rows) != set(range(self.num_envs)):
            raise KorttiError("the tables share their attributes: leave out indices")
        results = self._native.call(method_name, *args, **kwargs)
        self.render_mode = self._native.render_mode
        return [results[row] for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self.env_method("get_wrapper_attr", attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.env_method("set_wrapper_attr", attr_name, value, indices=indices)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Array | None]:
        return self.env_method("render")

    def close(self) -> None:
        self.envs.close()


def _split(batched: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """A dict for each table. Gymnasium's `DictInfoToList` is slow, and leaves NumPy scalars."""
    infos: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, column in batched.items():
        if key.startswith("_"):
            continue
        if isinstance(column, dict):
            values = _split(column, count)
        elif isinstance(column, np.ndarray) and column.shape[:1] == (count,):
            values = column.tolist() if column.ndim == 1 else list(column)
        else:
            values = [column] * count
        present = batched.get(f"_{key}")
        for row in range(count) if present is None else np.flatnonzero(present).tolist():
            infos[row][key] = values[row]
    return infos
