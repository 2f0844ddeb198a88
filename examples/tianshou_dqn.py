"""Tianshou's DQN on single-seat envs. It masks actions when an observation has a `mask`."""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net
from torch.nn.utils import parameters_to_vector

from kortti.adapters.masked import MaskInObservation
from kortti_training.evaluation import evaluate

TABLES = 8


def train(env_id: str, steps: int, games: int, seed: int = 0) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with NumPy's global generator.

    def make_env() -> MaskInObservation:
        # The env raises on an illegal move, so a run that ends has made none.
        return MaskInObservation(gymnasium.make(env_id, opponents="tips"), "obs", "mask")

    seat: Any = make_env()
    network = Net(
        state_shape=seat.observation_space["obs"].shape,
        action_shape=seat.action_space.n,
        hidden_sizes=[64, 64],
    )
    policy = DiscreteQLearningPolicy(
        model=network, action_space=seat.action_space, eps_training=0.2
    )
    algorithm = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=3,
        target_update_freq=100,
    )
    envs = DummyVectorEnv([make_env] * TABLES)
    envs.seed(seed)
    buffer = VectorReplayBuffer(50_000, TABLES)

    before = parameters_to_vector(network.parameters()).detach()
    result = algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=256,
            update_step_num_gradient_steps_per_sample=1 / 16,
            batch_size=128,
            verbose=False,
            show_progress=False,
        )
    )
    moved = torch.dist(before, parameters_to_vector(network.parameters())).item()
    assert moved > 0, "the weights did not change"

    @torch.no_grad()
    def greedy(seen: dict[str, Any]) -> int:
        masked = Batch(obs=seen["observation"][None], mask=seen["action_mask"][None])
        return int(policy(Batch(obs=masked, info={})).act[0])

    score = evaluate(seat, greedy, against="tips", games=games, seed=seed)
    print(f"Tianshou DQN: {result.train_step} steps, weights moved {moved:.2f}, score {score}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="kortti:kortti/Davoserjazz-v0")
    parser.add_argument("--steps", type=int, default=4096)
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(arguments.env, arguments.steps, arguments.games)
