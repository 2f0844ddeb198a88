"""Whole games through Tianshou's PettingZoo wrapper. `make examples` runs this."""

import numpy as np
from tianshou.env import PettingZooEnv

from kortti import davoserjazz_v0, fan_tan_v0, newmarket_v0

rng = np.random.default_rng(0)
for module in (davoserjazz_v0, fan_tan_v0, newmarket_v0):
    table = module.env()
    env = PettingZooEnv(table)
    seen, _ = env.reset(seed=0)
    totals, terminated = np.zeros(4), False
    while not terminated:
        seen, rewards, terminated, _, _ = env.step(rng.choice(np.flatnonzero(seen["mask"])))
        totals += rewards
    assert all(table.terminations.values())
    assert totals.tolist() == table.chips
    print(f"{module.GAME.id} in Tianshou: {len(table.actions)} moves, chips {table.chips}")
