"""Ray RLlib's PPO with a masked module, on the single-seat env and a local Ray."""

from local_ray import local_ray  # isort: skip

import argparse
from typing import Any

import gymnasium
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env
from torch import nn
from torch.nn.utils import parameters_to_vector

from kortti.adapters.masked import MaskInObservation
from kortti_training.evaluation import evaluate

BATCH = 1024


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        size = self.observation_space["observation"].shape[0]
        self.actor = nn.Sequential(
            nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, self.action_space.n)
        )
        self.critic = nn.Sequential(nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, 1))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"].float())
        # Finite, because an episode's last mask is empty and -inf everywhere gives NaN.
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"].float()).squeeze(-1)


def train(env_id: str, steps: int, games: int, seed: int = 0) -> None:
    # The env raises on an illegal move, so a run that ends has made none.
    register_env("kortti", lambda options: MaskInObservation(gymnasium.make(env_id, **options)))
    algorithm = (
        PPOConfig()
        .environment("kortti", env_config={"opponents": "tips"})
        .env_runners(num_env_runners=0, num_envs_per_env_runner=8)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(
            train_batch_size_per_learner=BATCH,
            minibatch_size=256,
            num_epochs=2,
            lr=1e-3,
            gamma=1.0,
            lambda_=0.8,
            vf_clip_param=float("inf"),  # The default suits returns much smaller than a pot.
        )
        .debugging(seed=seed)
        .build_algo()
    )
    module = algorithm.get_module()
    before = parameters_to_vector(module.actor.parameters()).detach()
    total = 0
    while total < steps:
        total = int(algorithm.train()["num_env_steps_sampled_lifetime"])
    algorithm.stop()
    moved = torch.dist(before, parameters_to_vector(module.actor.parameters())).item()
    assert moved > 0, "the weights did not change"

    @torch.no_grad()
    def greedy(seen: dict[str, Any]) -> int:
        batch = {Columns.OBS: {key: torch.as_tensor(value) for key, value in seen.items()}}
        return int(module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS].argmax())

    score = evaluate(gymnasium.make(env_id), greedy, against="tips", games=games, seed=seed)
    print(f"RLlib PPO: {total} steps, weights moved {moved:.2f}, score {score}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="kortti:kortti/Davoserjazz-v0")
    parser.add_argument("--steps", type=int, default=3072)
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with local_ray():
        train(arguments.env, arguments.steps, arguments.games)
