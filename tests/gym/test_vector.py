"""The native vector env, against Gymnasium's own vectorisation of the single env."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import kortti
from gym.helpers import (
    HOUSE_RULES,
    assert_same,
    every_game,
    highest,
    make,
    make_vec,
    random_actions,
)


def native_and_sync(game, num_envs, mode=AutoresetMode.SAME_STEP, **options):
    return (
        make_vec(game, num_envs, autoreset_mode=mode, **options),
        SyncVectorEnv([lambda: make(game, **options)] * num_envs, autoreset_mode=mode),
    )


def play_both(ours, theirs, masks, steps):
    """Step two envs alike, and count the episodes that end."""
    rng, ended = np.random.default_rng(0), 0
    for _ in range(steps):
        actions = random_actions(masks, rng)
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        masks, over = result[4]["action_mask"].copy(), result[2] | result[3]
        ended += over.sum()
        if ours.metadata["autoreset_mode"] == AutoresetMode.DISABLED and over.any():
            masks = reset_both(ours, theirs, options={"reset_mask": over})
    return ended


def reset_both(ours, theirs, **arguments):
    observations, infos = ours.reset(**arguments)
    expected, their_infos = theirs.reset(**copy.deepcopy(arguments))
    masks = infos["action_mask"].copy()
    infos["action_mask"] *= infos["_action_mask"][:, None]  # Ours has every table's mask.
    assert_same((observations, infos), (expected, their_infos))
    return masks


@pytest.mark.filterwarnings("error")
def test_make_vec_gives_the_native_env():
    envs, sync = make_vec("fan_tan", 3), make_vec("fan_tan", 3, vectorization_mode="sync")
    assert not isinstance(envs, SyncVectorEnv)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    for space in ("observation_space", "action_space"):
        assert getattr(envs, space) == getattr(sync, space)
        assert getattr(envs, f"single_{space}") == getattr(sync, f"single_{space}")


@every_game
@pytest.mark.parametrize(
    ("mode", "house"), [*((mode, True) for mode in AutoresetMode), (AutoresetMode.SAME_STEP, False)]
)
def test_it_equals_single_envs(game, mode, house):
    options = {"num_players": 7, "opponents": ["tips", highest] * 3, **HOUSE_RULES[game]}
    pair = native_and_sync(game, 4, mode, **(options if house else {}))
    assert play_both(*pair, reset_both(*pair, seed=11), 70) >= 4


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options",
    [
        {"max_episode_steps": 1},
        {"max_episode_steps": 7, "history": True, "dtype": "int8"},
        {"max_episode_steps": -1, "disable_env_checker": True},
    ],
)
def test_gymnasiums_keywords_work_as_in_single_envs(mode, options):
    pair = native_and_sync("fan_tan", 4, mode, **options)
    assert pair[0].observation_space == pair[1].observation_space
    assert play_both(*pair, reset_both(*pair, seed=11), 40) >= 8


def test_one_table_equals_a_single_env_against_random_opponents():
    pair = native_and_sync("fan_tan", 1, opponents="random")
    assert play_both(*pair, reset_both(*pair, seed=3), 40) >= 3


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_substitution_equals_that_of_single_envs(mode):
    ours, theirs = native_and_sync("fan_tan", 4, mode, on_illegal="substitute")
    reset_both(ours, theirs, seed=0)
    for actions in np.random.default_rng(0).integers(-2, 70, (30, 4)):
        assert_same(ours.step(actions), theirs.step(actions))


def test_seed_lists_scripts_and_partial_resets():
    pair = native_and_sync("fan_tan", 3, games=2)
    hands = [list(range(seat, 52, 4)) for seat in range(4)]
    options = {"dealer": 1, "hands": [None, hands]}
    reset_both(*pair, seed=[9, 2**64 + 1, 9])
    reset_both(*pair, seed=[None, 4, None], options=options)
    masks = reset_both(*pair, seed=20, options={"reset_mask": np.array([False, True, False])})
    assert play_both(*pair, masks, 40) >= 3
    assert pair[0].np_random_seed == pair[1].np_random_seed == (9, 21, 9)


def test_unseeded_episodes_are_replayed_from_np_random_seed():
    envs = make_vec("fan_tan", 3, opponents="random")
    twin, stranger = copy.deepcopy(envs), copy.deepcopy(envs)
    observations, infos = envs.reset()
    assert len(set(envs.np_random_seed)) == 3
    assert_same(twin.reset(seed=envs.np_random_seed), (observations, infos))
    assert play_both(envs, twin, infos["action_mask"], 30) >= 3
    assert not np.array_equal(stranger.reset()[0], observations)
    for each in (envs, stranger):
        each.np_random = np.random.default_rng(0)
    assert_same(envs.reset(), stranger.reset())


@every_game
def test_rewards_add_up_to_chips_and_no_mask_is_empty(game):
    envs, rng = make_vec(game, 200, num_players=7, opponents="random"), np.random.default_rng(1)
    _, infos = envs.reset(seed=0)
    totals, ended = np.zeros(200), 0
    for _ in range(60):
        assert np.array_equal(envs.action_masks(), infos["action_mask"])
        assert infos["action_mask"].any(axis=1).all()
        _, rewards, done, _, infos = envs.step(random_actions(infos["action_mask"], rng))
        totals += rewards
        assert np.array_equal(totals[~done], envs.chips[~done, 0])
        if done.any():
            assert np.array_equal(totals[done], infos["final_info"]["chips"][done])
            totals[done], ended = 0, ended + done.sum()
    assert ended >= 200


def test_returned_arrays_are_never_reused():
    envs = make_vec("fan_tan", 8)
    envs.reset(seed=0)
    results, copies = [], []
    for _ in range(15):
        results.append(envs.step(envs.action_masks().argmax(axis=1)))
        copies.append(copy.deepcopy(results[-1]))
    assert_same(tuple(results), tuple(copies))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_games(clone):
    envs = make_vec("newmarket", 5, opponents="random")
    envs.reset(seed=1)
    masks = envs.step(envs.action_masks().argmax(axis=1))[4]["action_mask"]
    assert play_both(envs, clone(envs), masks, 30) >= 5


def test_a_batched_function_gets_many_tables_at_once():
    sizes = []

    def opponent(seen):
        sizes.append(len(seen["observation"]))
        return seen["action_mask"].argmax(axis=1)

    opponent.batched = True
    make_vec("davoserjazz", 16, opponents=opponent).reset(seed=0, options={"dealer": 0})
    assert sizes[0] == 16 and len(sizes) == 3


def test_policies_load_for_the_env():
    envs = make_vec("davoserjazz", 6)
    observations, infos = envs.reset(seed=0)
    actions = kortti.load_policy("tips", envs)(observations, infos["action_mask"])
    assert infos["action_mask"][np.arange(6), actions].all()


def test_every_table_is_rendered():
    pair = native_and_sync("newmarket", 2, render_mode="ansi")
    reset_both(*pair, seed=0)
    frames = pair[0].render()
    assert frames == pair[1].render() and frames[0] != frames[1]
