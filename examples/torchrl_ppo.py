"""TorchRL's PPO with a masked categorical policy, on the single-seat env."""

import argparse
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch.nn.utils import parameters_to_vector
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from kortti.adapters.masked import MaskInObservation
from kortti_training.evaluation import evaluate

BATCH, MINIBATCH = 1024, 256


def train(env_id: str, steps: int, games: int, seed: int = 0) -> None:
    torch.manual_seed(seed)
    # The env raises on an illegal move, so a run that ends has made none.
    seat = gymnasium.make(env_id, opponents="tips")
    env = TransformedEnv(
        GymWrapper(MaskInObservation(seat), categorical_action_encoding=True),
        DTypeCastTransform(torch.float32, torch.bool, ["action_mask"], in_keys_inv=[]),
    )
    env.set_seed(seed)
    size, actions = env.observation_spec["observation"].shape[0], env.action_spec.n
    logits = MLP(size, actions, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictModule(logits, in_keys=["observation"], out_keys=["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[64, 64]), in_keys=["observation"])
    add_advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
    objective = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(objective.parameters(), lr=1e-3)

    before = parameters_to_vector(logits.parameters()).detach()
    total = -(-steps // BATCH) * BATCH
    collector = Collector(
        env, actor, frames_per_batch=BATCH, total_frames=total, auto_register_policy_transforms=True
    )
    for batch in collector:
        with torch.no_grad():
            add_advantages(batch)
        for rows in torch.randperm(BATCH).split(MINIBATCH):
            losses = objective(batch[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    collector.shutdown()
    moved = torch.dist(before, parameters_to_vector(logits.parameters())).item()
    assert moved > 0, "the weights did not change"

    @torch.no_grad()
    def greedy(seen: dict[str, Any]) -> int:
        ratings = logits(torch.as_tensor(seen["observation"]).float())
        illegal = torch.as_tensor(seen["action_mask"] == 0)
        return int(ratings.masked_fill(illegal, -torch.inf).argmax())

    score = evaluate(seat, greedy, against="tips", games=games, seed=seed)
    print(f"TorchRL PPO: {total} steps, weights moved {moved:.2f}, score {score}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="kortti:kortti/Davoserjazz-v0")
    parser.add_argument("--steps", type=int, default=3072)
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(arguments.env, arguments.steps, arguments.games)
