"""A batch is so many single envs, stepped together."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.helpers import MODULES, every_count, every_game, mover, over, rewards, started
from engine.scripts import ONE_SUIT_EACH, ids
from engine.strategies import rule_options, seeded, seeds

SEAT_0_OPENS_WITH_7C = {"dealer": 3, "hands": [[ids(hand) for hand in ONE_SUIT_EACH]]}


def random_actions(turn, rng):
    return (turn.action_mask * (1 + rng.random(turn.action_mask.shape))).argmax(axis=1)


def contents(turn):
    return [array.tolist() for array in turn]


def check_against_single_envs(game, seed, num_envs=3, threads=1, options=None, **rules):
    """Play until every table has restarted once, and a little beyond."""
    tables = MODULES[game].batch_env(num_envs=num_envs, threads=threads, **rules)
    envs = [started(game, seed * num_envs + i, options, **rules) for i in range(num_envs)]
    turn = tables.reset(seed=seed, options=options)
    rng = np.random.default_rng(seed)
    steps_after_restart = np.zeros(num_envs, int)
    while steps_after_restart.min() < 10:
        for row, env in enumerate(envs):
            seen = env.last()[0]
            assert turn.player[row] == mover(env)
            assert turn.observation[row].tobytes() == seen["observation"].tobytes()
            assert turn.action_mask[row].tobytes() == seen["action_mask"].tobytes()
        actions = random_actions(turn, rng)
        turn = tables.step(actions)
        for row, env in enumerate(envs):
            env.step(actions[row])
            assert turn.rewards[row].tolist() == rewards(env).tolist()
            assert turn.done[row] == over(env)
            if over(env):
                env.reset()
        steps_after_restart += turn.done | (steps_after_restart > 0)


@every_game
@every_count
@pytest.mark.parametrize("skip_forced", [False, True])
def test_default_rules(game, num_players, skip_forced):
    check_against_single_envs(game, 5, num_players=num_players, skip_forced=skip_forced)


@every_game
@seeded(12)
@given(data=st.data(), seed=seeds, skip_forced=st.booleans())
def test_rule_options(game, data, seed, skip_forced):
    rules = data.draw(rule_options(game))
    check_against_single_envs(game, seed, num_envs=2, skip_forced=skip_forced, **rules)


@every_game
@pytest.mark.parametrize(("num_envs", "threads"), [(7, 3), (2, 4)])
def test_threads_change_nothing(game, num_envs, threads):
    check_against_single_envs(game, 1, num_envs, threads, skip_forced=True)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_too_large_for_the_caches_shows_what_a_small_one_does(threads):
    large = MODULES["fan_tan"].batch_env(num_envs=20_000, threads=threads)
    small = MODULES["fan_tan"].batch_env(num_envs=100)
    many, few = large.reset(seed=0), small.reset(seed=199)  # Its seeds are the last hundred.
    for step in range(12):
        large = copy.deepcopy(large) if step == 6 else large
        many = large.step(many.action_mask.argmax(axis=1))
        few = small.step(few.action_mask.argmax(axis=1))
        assert contents(array[-100:] for array in many) == contents(few)


def test_a_script_sets_the_first_episode_of_every_table():
    check_against_single_envs("fan_tan", 1, options=SEAT_0_OPENS_WITH_7C)


def test_a_reset_without_a_seed_goes_on_as_single_envs_do():
    tables = MODULES["newmarket"].batch_env(num_envs=2)
    turn = tables.step(tables.reset(seed=0).action_mask.argmax(axis=1))
    assert turn.rewards.any()
    turn = tables.reset()
    env = started("newmarket", seed=1)
    env.reset()
    assert turn.observation[1].tolist() == env.last()[0]["observation"].tolist()
    assert not turn.rewards.any()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (np.array([5, 5, 6]), r"player_0 at table 2 cannot play 6 \(8C\).* 5 \(7C\)"),
        (np.array([5, 5 + 64, 5]), "table 1 cannot play 69"),
        (np.array([5, 5 - 64, 5]), "table 1 cannot play -59"),
        (np.array([5, 5 + 2**63, 5], np.uint64), "table 1"),
        ([5, 5 + 2**64, 5], "table 1"),
        ([5, None, 5], "table 1 cannot play None"),
        ([5, [5], 5], "table 1"),
        (np.full(3, 5.0), "not an integer"),
        (np.ones(3, bool), "not an integer"),
        ([5, 5], r"shape \(3,\)"),
        (np.full((3, 1), 5), r"shape \(3,\)"),
        (5, r"shape \(3,\)"),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_one_bad_action_raises_and_no_table_moves(actions, message, threads):
    tables = MODULES["fan_tan"].batch_env(num_envs=3, threads=threads)
    tables.reset(seed=0, options=SEAT_0_OPENS_WITH_7C)
    untouched = copy.deepcopy(tables)
    with pytest.raises(ValueError, match=message):
        tables.step(actions)
    assert contents(tables.step([5, 5, 5])) == contents(untouched.step([5, 5, 5]))


@pytest.mark.parametrize(
    "actions", [(5, 5), np.full(2, 5, np.uint8), np.full(2, 5, np.int32), np.array([5, 0, 5])[::2]]
)
def test_actions_are_any_sequence_of_integers(actions):
    tables = MODULES["fan_tan"].batch_env(num_envs=2)
    tables.reset(seed=0, options=SEAT_0_OPENS_WITH_7C)
    assert tables.step(actions).player.tolist() == [1, 1]


def test_writing_to_the_returned_mask_makes_no_move_legal():
    tables = MODULES["fan_tan"].batch_env(num_envs=1)
    tables.reset(seed=0, options=SEAT_0_OPENS_WITH_7C).action_mask[:] = 1
    with pytest.raises(ValueError, match="8C"):
        tables.step([6])


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_the_same_batch_and_independent(copier):
    tables = MODULES["fan_tan"].batch_env(num_envs=4, threads=2)
    turn, rng = tables.reset(seed=0), np.random.default_rng(0)
    turn = tables.step(random_actions(turn, rng))
    twin = copier(tables)
    for _ in range(80):
        actions = random_actions(turn, rng)
        turn = tables.step(actions)
        assert contents(turn) == contents(twin.step(actions))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("num_envs", 0),
        ("num_envs", 2.0),
        ("num_envs", 10**15),
        ("threads", 0),
        ("render_mode", "ansi"),
    ],
)
def test_a_wrong_batch_option_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        MODULES["fan_tan"].batch_env(**{name: value})


def test_a_step_before_reset_says_so():
    with pytest.raises(RuntimeError, match="reset"):
        MODULES["fan_tan"].batch_env(num_envs=1).step([5])
