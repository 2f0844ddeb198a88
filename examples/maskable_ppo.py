"""sb3-contrib's MaskablePPO on the native vector env, scored as `kortti eval` scores."""

import argparse
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor
from torch.nn.utils import parameters_to_vector

from kortti.adapters.sb3 import SB3VecEnv
from kortti_training.evaluation import Score, evaluate


class Greedy:
    """The model's best legal move. `batched` asks for many tables a call."""

    batched = True

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def __call__(self, seen: dict[str, Any]) -> Any:
        return self.model.predict(
            seen["observation"], action_masks=seen["action_mask"], deterministic=True
        )[0]


def train(env_id: str, steps: int, games: int, seed: int = 0) -> Score:
    # The env raises on an illegal move, so a run that ends has made none.
    envs = gymnasium.make_vec(env_id, num_envs=64, opponents="tips")
    model = MaskablePPO(
        "MlpPolicy",
        VecMonitor(SB3VecEnv(envs)),
        n_steps=32,
        batch_size=512,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=1.0,
        gae_lambda=0.8,
        seed=seed,
        device="cpu",
    )
    before = parameters_to_vector(model.policy.parameters()).detach()
    model.learn(steps)
    moved = torch.dist(before, parameters_to_vector(model.policy.parameters())).item()
    assert moved > 0, "the weights did not change"
    score = evaluate(envs, Greedy(model), against="tips", games=games, seed=seed)
    print(f"MaskablePPO: {model.num_timesteps} steps, weights moved {moved:.2f}, score {score}")
    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="kortti:kortti/Davoserjazz-v0")
    parser.add_argument("--steps", type=int, default=20_480)
    parser.add_argument("--games", type=int, default=1000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(arguments.env, arguments.steps, arguments.games)
