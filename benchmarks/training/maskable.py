"""The peer: sb3-contrib's MaskablePPO on our vector env, trained directly against `tips`."""

import time
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.training.runs import DEALS, Bench
from examples.maskable_ppo import Greedy
from kortti.adapters.sb3 import SB3VecEnv
from kortti_training import evaluate

SETTINGS: dict[str, Any] = {
    "n_steps": 64,
    "batch_size": 1024,
    "n_epochs": 2,
    "gamma": 1.0,
    "gae_lambda": 0.8,
    "ent_coef": 0.01,
    "policy_kwargs": {"net_arch": [256, 128], "activation_fn": torch.nn.ReLU},
}
LEARNING_RATE = 1e-3
TABLES = 256
MINUTES = 20
_MARKS = (0.0125, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)
_GAMES_AT_A_MARK = 4000


class _Clock(BaseCallback):
    """Ends training on time, and scores the model now and then with the clock stopped."""

    def __init__(self, minutes: float, games: int) -> None:
        super().__init__()
        self.minutes, self.games, self.curve = minutes, games, list[tuple[float, float]]()
        self._start = time.perf_counter()

    def _on_training_start(self) -> None:
        self._start = time.perf_counter()  # Making the model is not training, here or in ours.

    def spent(self) -> float:
        return (time.perf_counter() - self._start) / (60 * self.minutes)

    def _on_step(self) -> bool:
        spent = self.spent()
        if len(self.curve) < len(_MARKS) and spent >= _MARKS[len(self.curve)]:
            stopped = time.perf_counter()
            score = evaluate("davoserjazz", Greedy(self.model), games=self.games, seed=1)
            self.curve.append((spent * self.minutes, score.mean))
            self._start += time.perf_counter() - stopped
        return spent < 1


def measure(bench: Bench) -> None:
    minutes = bench.minutes(MINUTES)
    torch.set_num_threads(2)
    envs = gymnasium.make_vec("kortti:kortti/Davoserjazz-v0", num_envs=TABLES, opponents="tips")
    scaled = VecNormalize(SB3VecEnv(envs, dtype="int8"), norm_obs=False, gamma=1.0)
    scaled.reset()  # Compiles before the clock starts, as our trainer does.
    clock = _Clock(minutes, bench.games(_GAMES_AT_A_MARK))
    model = MaskablePPO(
        "MlpPolicy",
        scaled,
        learning_rate=lambda _: LEARNING_RATE * max(1 - clock.spent(), 0),
        seed=0,
        device="cpu",
        **SETTINGS,
    )
    model.learn(10**12, callback=clock)
    score = evaluate("davoserjazz", Greedy(model), games=bench.games(), seed=DEALS)
    result = {
        "title": "sb3-contrib's MaskablePPO",
        "against": "tips",
        "score": score.to_dict(),
        "decisions": model.num_timesteps,
        "seconds": 60 * minutes,
        "curve": [*clock.curve, (minutes, score.mean)],
    }
    bench.keep("maskable", result)
