"""Checkpoints as opponents."""

import pickle
from pathlib import Path

import pytest

import kortti
from gym.helpers import assert_same, episode, make, make_vec

CHECKPOINT = Path(__file__).parents[1] / "samples" / "checkpoint-v1.safetensors"


@pytest.mark.filterwarnings("error")
def test_a_checkpoint_plays_as_it_does_alone():
    env = make("davoserjazz", opponents=CHECKPOINT)
    policy = kortti.load_policy(CHECKPOINT, env)
    played = episode(env, seed=0)
    assert played == episode(make("davoserjazz", opponents=lambda seen: policy(seen)), seed=0)
    assert played == episode(pickle.loads(pickle.dumps(env)), seed=0)
    assert played != episode(make("davoserjazz"), seed=0)


def test_checkpoint_opponents_in_spawned_processes():
    options = {"opponents": [str(CHECKPOINT), "tips", str(CHECKPOINT)]}
    here = make_vec("davoserjazz", 2, vectorization_mode="sync", **options)
    spawned = make_vec(
        "davoserjazz", 2, vectorization_mode="async", vector_kwargs={"context": "spawn"}, **options
    )
    try:
        result, ended = here.reset(seed=0), 0
        assert_same(spawned.reset(seed=0), result)
        for _ in range(70):
            actions = result[-1]["action_mask"].argmax(axis=1)
            result = here.step(actions)
            assert_same(spawned.step(actions), result)
            ended += result[2].sum()
    finally:
        spawned.close()
    assert ended == 2


def test_other_rules_warn_once():
    with pytest.warns(UserWarning, match="trained") as caught:
        make_vec("davoserjazz", 2, num_players=5, opponents=CHECKPOINT)
    assert len(caught) == 1


def test_another_games_checkpoint_is_refused():
    with pytest.raises(kortti.CheckpointError, match=r"(?i)davoserjazz"):
        make("newmarket", opponents=CHECKPOINT)
