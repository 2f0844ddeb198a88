"""Envs and errors as Ray, joblib and Gymnasium's own vector envs pass them around."""

import pickle

import gymnasium
import numpy as np
import pytest

import kortti
from engine.helpers import play_randomly, started
from gym.helpers import make, make_vec
from kortti_training.evaluation import evaluate

SCRIPT = {"hands": [np.arange(52).reshape(4, 13)]}


def with_read_only_arrays(env):
    buffers = []
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


def test_an_aec_env_plays_on_from_read_only_buffers():
    env = started("fan_tan", options=SCRIPT)
    assert play_randomly(with_read_only_arrays(env)) == play_randomly(env)


def test_a_batch_plays_on_from_read_only_buffers():
    tables = kortti.fan_tan_v0.batch_env(num_envs=3)
    actions = tables.reset(seed=0, options=SCRIPT).action_mask.argmax(axis=1)
    np.testing.assert_equal(with_read_only_arrays(tables).step(actions), tables.step(actions))


@pytest.mark.parametrize("maker", [make, lambda game: make_vec(game, 3)])
def test_a_gymnasium_env_plays_on_from_read_only_buffers(maker):
    env = maker("fan_tan")
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=-1)
    np.testing.assert_equal(with_read_only_arrays(env).step(actions), env.step(actions))


def test_an_error_keeps_its_message_when_pickled():
    with pytest.raises(kortti.NotResetError) as caught:
        kortti.fan_tan_v0.env().step(0)
    assert str(pickle.loads(pickle.dumps(caught.value))) == "call reset() before step()"


def test_the_game_and_rules_are_read_from_gymnasiums_own_vector_env():
    envs = gymnasium.make_vec("kortti/FanTan-v0", 2, vectorization_mode="sync", num_players=5)
    assert kortti.load_policy("tips", envs).game is kortti.fan_tan_v0.GAME
    assert evaluate(envs, "random", games=20) == evaluate(
        "fan_tan", "random", games=20, num_players=5
    )
    with pytest.raises(kortti.KorttiError, match="expected a kortti environment"):
        kortti.load_policy("tips", gymnasium.make_vec("CartPole-v1", 2, vectorization_mode="sync"))
