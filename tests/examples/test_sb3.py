"""The SB3 adapter, and the MaskablePPO example."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from gym.helpers import IDS, make, make_vec
from kortti import PASS, KorttiError

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.vec_env import DummyVecEnv

from kortti.adapters.sb3 import SB3VecEnv

EXAMPLE = Path(__file__).parents[2] / "examples" / "maskable_ppo.py"


@pytest.fixture
def one_thread():
    """PyTorch's threads wait for each other on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_the_example_trains_and_is_scored(one_thread, capsys):
    score = runpy.run_path(str(EXAMPLE))["train"](IDS["davoserjazz"], steps=4096, games=200)
    report = re.search(r"4096 steps, weights moved (\S+),", capsys.readouterr().out)
    assert float(report[1]) > 0.1
    assert score.games == 200
    assert -40 < score.mean < -10  # Barely trained, it plays like `random`, which scores -25.


def test_the_adapter_equals_sb3s_own_vectorisation():
    ours, theirs = SB3VecEnv(make_vec("fan_tan", 3)), DummyVecEnv([lambda: make("fan_tan")] * 3)
    assert is_masking_supported(ours) and not ours.has_attr("missing")
    for envs in (ours, theirs):
        envs.seed(5)
        envs.set_options({"dealer": 2})
    assert np.array_equal(ours.reset(), theirs.reset())
    ended = 0
    for _ in range(30):
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        *arrays, infos = ours.step(masks.argmax(axis=1))
        *expected, their_infos = theirs.step(masks.argmax(axis=1))
        for one, other in zip(arrays, expected, strict=True):
            assert one.dtype == other.dtype and np.array_equal(one, other)
        for info, other in zip(infos, their_infos, strict=True):
            key = "terminal_observation"
            assert np.array_equal(info.get(key), other.get(key))
            ended += key in info
    assert ended >= 6
    assert np.array_equal(ours.reset(), theirs.reset())


def test_the_adapter_reports_substitutions_and_renders():
    envs = SB3VecEnv(make_vec("davoserjazz", 2, on_illegal="substitute", render_mode="rgb_array"))
    envs.seed(0)
    envs.reset()
    infos = envs.step(np.array([PASS, get_action_masks(envs)[1].argmax()]))[3]
    assert infos == [{"illegal_action": True}, {}]
    assert envs.render().size == 2 * envs.get_images()[0].size


def test_the_adapter_refuses_other_envs():
    with pytest.raises(KorttiError, match=r"gymnasium\.make_vec"):
        SB3VecEnv(make("fan_tan"))
    with pytest.raises(KorttiError, match="SameStep"):
        SB3VecEnv(make_vec("fan_tan", 2, autoreset_mode="NextStep"))
