"""Ways to make and play the Gymnasium envs through their public names."""

import gymnasium
import numpy as np
import pytest

IDS = {
    "davoserjazz": "kortti:kortti/Davoserjazz-v0",
    "fan_tan": "kortti:kortti/FanTan-v0",
    "newmarket": "kortti:kortti/Newmarket-v0",
}
HOUSE_RULES = {
    "davoserjazz": {"games": 2, "deals": (3, 6), "payout": (3, 1), "ace_low": True},
    "fan_tan": {"games": 2, "payout": (2, 1), "ace_low": True},
    "newmarket": {
        "rounds": 2,
        "fouls": True,
        "lead_passes": "around",
        "boodle": ("AH", "KC", "QD", "JS"),
    },
}

every_game = pytest.mark.parametrize("game", IDS)


def make(game, **options):
    return gymnasium.make(IDS[game], **options)


def make_vec(game, num_envs, **options):
    return gymnasium.make_vec(IDS[game], num_envs, **options)


def lowest(seen):
    return int(seen["action_mask"].argmax())


def highest(seen):
    return int(np.flatnonzero(seen["action_mask"])[-1])


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def finish(env, info, choose=lowest):
    """Play to the end, and return each step's observation, reward and balance."""
    steps, terminated = [], False
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(choose(info))
        assert truncated is False
        steps.append((observation.tobytes(), reward, info["chips"]))
    return steps


def episode(env, seed=None, options=None):
    observation, info = env.reset(seed=seed, options=options)
    return [(observation.tobytes(), 0.0, info["chips"]), *finish(env, info)]


def assert_same(ours, theirs):
    """Equal in structure, values and array types, however deeply nested."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert np.array_equal(ours, theirs)
