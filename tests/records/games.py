"""Games to record, shared by the tests of rendering, records and the terminal."""

from pathlib import Path

import numpy as np

from kortti import davoserjazz_v0, fan_tan_v0, newmarket_v0

SAMPLES = Path(__file__).parent.parent / "samples"

SETTINGS = [
    (davoserjazz_v0, {}),
    (davoserjazz_v0, {"num_players": 3, "deals": (3, 5)}),
    (davoserjazz_v0, {"num_players": 7, "deals": (4, 6), "games": 2, "payout": (3, 1)}),
    (fan_tan_v0, {"num_players": 5}),
    (fan_tan_v0, {"num_players": 6, "ace_low": True, "games": 2}),
    (newmarket_v0, {"num_players": 3}),
    (newmarket_v0, {"num_players": 7, "fouls": True, "lead_passes": "around"}),
    (newmarket_v0, {"num_players": 4, "boodle": ("2C", "3C", "TD", "AS"), "rounds": 2}),
]


def play_randomly(env, seed=0, moves=10**6):
    """Go on with a game, to its end or for some moves."""
    random = np.random.default_rng(seed)
    for _ in range(moves):
        observation, _, over, _, _ = env.last()
        if over:
            break
        env.step(random.choice(np.flatnonzero(observation["action_mask"])))
    return env


def played(module, seed=0, moves=10**6, **options):
    env = module.env(**options)
    env.reset(seed=seed)
    return play_randomly(env, seed, moves)
