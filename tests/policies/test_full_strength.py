"""An agent that reads the order of the moves gets it, with no flag to remember."""

import pickle

import gymnasium
import numpy as np
import pytest

import kortti
from kortti_training import evaluate


@pytest.fixture(scope="module")
def agent():
    return kortti.load_policy("pretrained", "fan_tan")


def test_at_a_default_env_whose_space_is_as_it_was(agent):
    envs, differs = [kortti.env("fan_tan"), kortti.env("fan_tan", history=True)], False
    for env in envs:
        env.reset(seed=0)
    while not envs[0].last()[2]:
        seen, told = (env.last()[0] for env in envs)
        assert seen.keys() == {"observation", "action_mask"}
        assert seen in envs[0].observation_space("player_0")
        odds = agent.probabilities(told)
        for copy in (seen, seen.copy(), pickle.loads(pickle.dumps(seen))):
            assert np.array_equal(agent.probabilities(copy), odds)
        differs |= not np.allclose(agent.probabilities(*seen.values()), odds)
        for env in envs:
            env.step(agent(told))
    assert differs


def test_at_a_default_batch(agent):
    envs = [kortti.batch_env("fan_tan", 16, history=history) for history in (False, True)]
    plain, told = (env.reset(seed=0) for env in envs)
    for _ in range(100):
        assert np.array_equal(agent.probabilities(plain), agent.probabilities(told))
        moves = agent(told)
        plain, told = (env.step(moves) for env in envs)


def test_inside_a_plain_function(agent):
    scores = [evaluate("fan_tan", each, games=80) for each in (agent, lambda seen: agent(seen))]
    assert np.array_equal(scores[0].samples, scores[1].samples)


def test_as_an_opponent_that_is_seated_later(agent):
    late = gymnasium.make("kortti/FanTan-v0", opponents="random")
    late.set_wrapper_attr("opponents", agent)
    told = gymnasium.make("kortti/FanTan-v0", opponents=agent, history=True)
    for seed in range(10):
        (_, info), ended = late.reset(seed=seed), False
        told.reset(seed=seed)
        while not ended:
            move = info["action_mask"].argmax()
            seen, _, ended, _, info = late.step(move)
            assert np.array_equal(seen, told.step(move)[0]["observation"])


def test_a_batch_that_was_asked_for_its_history_keeps_that_array_fresh():
    tables = kortti.batch_env("fan_tan", 1, history=True)
    turn = tables.reset(seed=0)
    held = turn.history
    for _ in range(5):
        tables.step(turn.action_mask.argmax(axis=1))
    assert (held[0, :, 0] >= 0).sum() == 5
