"""The SB3 adapter, and the MaskablePPO example."""

import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from gym.helpers import IDS, assert_same, highest, make, make_vec
from kortti import PASS, KorttiError, records
from kortti.adapters.masked import MaskInObservation

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

from kortti.adapters.sb3 import SB3VecEnv

EXAMPLE = Path(__file__).parents[2] / "examples" / "maskable_ppo.py"


def test_the_example_trains_and_is_scored(capsys):
    score = runpy.run_path(str(EXAMPLE))["train"](IDS["davoserjazz"], steps=4096, games=200)
    report = re.search(r"4096 steps, weights moved (\S+),", capsys.readouterr().out)
    assert float(report[1]) > 0.1
    assert score.games == 200
    assert -40 < score.mean < -10  # Barely trained, it plays like `random`, which scores -25.


@pytest.mark.parametrize(
    "options", [{}, {"history": True, "on_illegal": "substitute", "max_episode_steps": 7}]
)
def test_the_adapter_equals_sb3s_own_vectorisation(options):
    ours = SB3VecEnv(make_vec("fan_tan", 3, **options))
    theirs = DummyVecEnv([lambda: make("fan_tan", **options)] * 3)
    assert is_masking_supported(ours) and not ours.has_attr("missing")
    assert ours.observation_space == theirs.observation_space
    assert theirs.metadata.items() <= ours.metadata.items()
    for envs in (ours, theirs):
        envs.seed(5)
        envs.set_options({"dealer": 2})
    assert_same(ours.reset(), theirs.reset())
    ended = 0
    for _ in range(30):
        assert_same(tuple(ours.reset_infos), tuple(theirs.reset_infos))
        assert ours.get_attr("chips") == theirs.get_attr("chips")
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        actions = masks.argmax(axis=1) + np.array([0, 0, bool(options)])
        *arrays, infos = ours.step(actions)
        *expected, their_infos = theirs.step(actions)
        assert_same((*arrays, *infos), (*expected, *their_infos))
        ended += arrays[2].sum()
    assert ended >= 6
    if options:
        for previous in (False, True):
            one, other = (
                records.record_of(VecMonitor(envs), table=2, previous=previous)
                for envs in (ours, theirs)
            )
            assert one == other
    assert_same(ours.reset(), theirs.reset())


def test_a_monitor_logs_the_final_chips():
    envs = VecMonitor(SB3VecEnv(make_vec("fan_tan", 4)), info_keywords=("chips",))
    envs.seed(0)
    envs.reset()
    infos = [info for _ in range(20) for info in envs.step(get_action_masks(envs).argmax(1))[3]]
    episodes = [info["episode"] for info in infos if "episode" in info]
    assert len(episodes) >= 4 and all(each["chips"] == each["r"] for each in episodes)


def model_on(envs, policy="MlpPolicy"):
    return MaskablePPO(policy, envs, n_steps=8, batch_size=16, n_epochs=1, seed=0, device="cpu")


@pytest.mark.parametrize(
    ("envs", "policy"),
    [
        (lambda: SB3VecEnv(make_vec("fan_tan", 2, dtype="int8")), "MlpPolicy"),
        (lambda: SB3VecEnv(make_vec("fan_tan", 2, history=True)), "MultiInputPolicy"),
        (lambda: make_vec_env(IDS["fan_tan"], 2), "MlpPolicy"),
        (
            lambda: DummyVecEnv([lambda: MaskInObservation(make("fan_tan", history=True))] * 2),
            "MultiInputPolicy",
        ),
    ],
)
def test_what_is_trained_on_is_what_was_acted_on(envs, policy):
    class Compare(BaseCallback):
        acted_on = ()

        def _on_step(self):
            self.acted_on += (self.locals["obs_tensor"],)
            return True

        def _on_rollout_end(self):
            stored = self.model.rollout_buffer.observations
            for key, rows in stored.items() if isinstance(stored, dict) else [(..., stored)]:
                assert np.allclose(rows, [seen[key].numpy() for seen in self.acted_on])
                assert (rows % 1).any()

    compare = Compare()
    model_on(VecNormalize(envs()), policy).learn(16, compare)
    assert len(compare.acted_on) == 8


def test_a_model_saved_on_int8_never_rounds_scaled_observations(tmp_path):
    envs, path = VecNormalize(SB3VecEnv(make_vec("fan_tan", 2))), tmp_path / "model.zip"
    model_on(make("fan_tan", dtype="int8")).save(path)
    with pytest.raises(ValueError, match="spaces do not match"):
        MaskablePPO.load(path, env=envs)
    as_floats = {"observation_space": envs.observation_space}
    model = MaskablePPO.load(path, env=envs, custom_objects=as_floats)
    assert model.rollout_buffer.observations.dtype == np.float32
    bytewise = SB3VecEnv(make_vec("fan_tan", 2), dtype=np.int8)
    assert MaskablePPO.load(path, env=bytewise).learn(16).num_timesteps == 16


def test_the_space_in_a_model_of_release_0_2_opens():
    space = SB3VecEnv(make_vec("fan_tan", 2)).observation_space
    stored = pickle.dumps(space, 0).replace(
        b"gymnasium.spaces.box\nBox", b"kortti.adapters.sb3\nBoxOfAnyType"
    )
    assert b"BoxOfAnyType" in stored and pickle.loads(stored) == space


def test_attributes_take_effect_or_are_refused():
    envs = SB3VecEnv(make_vec("fan_tan", 2))
    twin = SB3VecEnv(make_vec("fan_tan", 2, opponents=highest))
    VecMonitor(envs).set_attr("opponents", highest)
    envs.set_attr("render_mode", "rgb_array", indices=[0, 1])
    for each in (envs, twin):
        each.seed(0)
        each.set_options({"dealer": 0})
        each.reset()
    for _ in range(5):
        actions = get_action_masks(envs).argmax(axis=1)
        assert_same(envs.step(actions)[0], twin.step(actions)[0])
    assert envs.get_attr("opponents") == [highest] * 2 and envs.render().ndim == 3
    with pytest.raises(KorttiError, match="leave out indices"):
        envs.set_attr("opponents", "random", indices=1)
    with pytest.raises(KorttiError, match="rules cannot be changed"):
        envs.set_attr("rules", twin.rules)


def test_the_adapter_reports_substitutions_and_renders():
    envs = SB3VecEnv(make_vec("davoserjazz", 2, on_illegal="substitute", render_mode="rgb_array"))
    envs.seed(0)
    envs.reset()
    infos = envs.step(np.array([PASS, get_action_masks(envs)[1].argmax()]))[3]
    assert [info["illegal_action"] for info in infos] == [True, False]
    assert envs.render().size == 2 * envs.get_images()[0].size


def test_the_adapter_refuses_other_envs():
    with pytest.raises(KorttiError, match=r"gymnasium\.make_vec"):
        SB3VecEnv(make("fan_tan"))
    with pytest.raises(KorttiError, match="SameStep"):
        SB3VecEnv(make_vec("fan_tan", 2, autoreset_mode="NextStep"))
