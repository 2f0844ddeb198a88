"""Whole games through TorchRL's PettingZoo wrapper. `make examples` runs this."""

import torch
from torchrl.envs import PettingZooWrapper

from kortti import davoserjazz_v0, fan_tan_v0, newmarket_v0

torch.manual_seed(0)
for module in (davoserjazz_v0, fan_tan_v0, newmarket_v0):
    table = module.env()
    env = PettingZooWrapper(table, use_mask=True, categorical_actions=True, seed=0)
    steps = env.rollout(10_000)["next"]
    assert steps["done"][-1].item()
    assert [steps[agent, "reward"].sum().item() for agent in table.possible_agents] == table.chips
    print(f"{module.GAME.id} in TorchRL: {len(steps)} moves, chips {table.chips}")
