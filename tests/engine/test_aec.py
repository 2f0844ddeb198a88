"""The PettingZoo interface: its own tests, rewards, the end of an episode, and copies."""

import copy
import pickle
import random
import warnings
from functools import partial
from numbers import Number

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

from engine.helpers import (
    MODULES,
    every_count,
    every_game,
    legal,
    over,
    play_randomly,
    rewards,
    snapshot,
    started,
)

# Older releases warn about any dict observation, except in their own games.
WARNS_ABOUT_DICTS = tuple(map(int, pettingzoo.__version__.split(".")[:2])) < (1, 28)

COPIERS = {"deepcopy": copy.deepcopy, "pickle": lambda env: pickle.loads(pickle.dumps(env))}


@every_game
@every_count
def test_pettingzoo_api_test_and_seed_test(game, num_players):
    make = partial(MODULES[game].env, num_players=num_players)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if WARNS_ABOUT_DICTS:
            warnings.filterwarnings("ignore", "Observation (is not a NumPy array|space for each)")
        api_test(make(), num_cycles=100)
        seed_test(make, num_cycles=100)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo before 1.27")
@every_game
def test_the_registry_makes_the_same_env(game):
    env = pettingzoo.make("aec", f"kortti/{game}-v0", num_players=5)
    env.reset(seed=0)
    assert snapshot(env) == snapshot(started(game, num_players=5))


@every_game
def test_raw_env_names_and_spaces(game):
    env = MODULES[game].raw_env(num_players=3)
    assert env.metadata["name"] == f"{game}_v0"
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
    assert env.action_space("player_2").n == 53
    mask = env.observation_space("player_2")["action_mask"]
    assert (mask.shape, mask.dtype) == ((53,), np.int8)


@every_game
@pytest.mark.parametrize("skip_forced", [False, True])
def test_last_and_rewards_and_chips_agree(game, skip_forced):
    env = started(game, num_players=5, skip_forced=skip_forced)
    rng = random.Random(0)
    from_last = dict.fromkeys(env.agents, 0)
    from_rewards = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        from_last[agent] += reward
        assert from_last[agent] == from_rewards[agent]
        assert not truncated
        assert set(env.terminations.values()) == {terminated}
        assert all(isinstance(value, Number) for value in info.values())
        env.step(None if terminated else rng.choice(legal(env)))
        for other, chips in env.rewards.items():
            from_rewards[other] += chips
        assert list(from_rewards.values()) == env.chips
    assert from_last == from_rewards
    assert any(from_last.values())


def test_the_first_ante_arrives_with_the_first_step():
    env = started("newmarket", options={"dealer": 0})
    assert env.last()[1] == 0
    assert not rewards(env).any()
    env.step(legal(env)[0])
    assert rewards(env).tolist() == [-4] * 4


@every_game
@pytest.mark.parametrize("dead_steps", [0, 2, 4])
def test_a_reset_among_the_dead_steps_brings_every_seat_back(game, dead_steps):
    env = started(game)
    play_randomly(env)
    for _ in range(dead_steps):
        env.step(None)
    env.reset(seed=5)
    fresh = started(game, seed=5)
    assert snapshot(env) == snapshot(fresh)
    assert play_randomly(env) == play_randomly(fresh)


@every_game
@every_count
def test_skip_forced_changes_no_result(game, num_players):
    plain = started(game, num_players=num_players)
    skipping = started(game, num_players=num_players, skip_forced=True)
    rng = random.Random(0)
    while not over(plain):
        assert skipping.agent_selection == plain.agent_selection
        np.testing.assert_equal(skipping.last()[0], plain.last()[0])
        move = rng.choice(legal(plain))
        skipping.step(move)
        plain.step(move)
        chips = rewards(plain)
        while len(legal(plain)) == 1:
            plain.step(legal(plain)[0])
            chips += rewards(plain)
        assert rewards(skipping).tolist() == chips.tolist()
    assert over(skipping)


def test_a_forced_first_move_is_still_a_step():
    envs = [started("fan_tan", seed=seed, num_players=7, skip_forced=True) for seed in range(10)]
    assert [52] in map(legal, envs)


@every_game
@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("moves", [0, 30, 10**9])
def test_a_copy_is_the_same_game_and_independent(game, copier, moves):
    env = started(game, num_players=5)
    play_randomly(env, moves=moves)
    before = snapshot(env)
    twin = COPIERS[copier](env)
    assert snapshot(twin) == before
    rest = play_randomly(twin)
    twin.reset()
    assert snapshot(env) == before
    assert play_randomly(env) == rest
    env.reset()
    assert snapshot(env) == snapshot(twin)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_before_reset_keeps_the_options(copier):
    rules = {"num_players": 3, "fouls": True, "skip_forced": True}
    twin = COPIERS[copier](MODULES["newmarket"].env(**rules))
    twin.reset(seed=0)
    assert play_randomly(twin) == play_randomly(started("newmarket", **rules))


@every_game
def test_a_time_limit_may_truncate_the_episode(game):
    env = MODULES[game].env()
    env.reset(seed=0)
    env.truncations = dict.fromkeys(env.agents, True)
    left = []
    for agent in env.agent_iter():
        assert env.last()[2:4] == (False, True)
        env.step(None)
        left.append(agent)
    assert sorted(left) == env.possible_agents
