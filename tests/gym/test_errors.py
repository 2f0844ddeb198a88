"""Mistakes are refused by name, and leave the game as it was."""

import copy

import numpy as np
import pytest

from gym.helpers import assert_same, episode, finish, lowest, make, make_vec
from kortti import PASS, IllegalMoveError, KorttiError

EITHER_ENV = [make, lambda game, **options: make_vec(game, 2, **options)]


@pytest.mark.parametrize("maker", EITHER_ENV)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 8}, "num_players must be a whole number from 3 to 7"),
        ({"oponents": "tips"}, "did you mean 'opponents'"),
        ({"fouls": True}, "unknown option 'fouls'"),
        ({"opponents": ["tips"] * 4}, "a list of 3 for 4 players, not a list of 4"),
        ({"opponents": "tipz"}, "did you mean 'tips'"),
        ({"opponents": ["tips", None, "tips"]}, "not None"),
        ({"on_illegal": "ignore"}, "on_illegal must be 'raise' or 'substitute'"),
        ({"dtype": "uint8"}, "dtype must be 'int8' or"),
        ({"dtype": "floats"}, "dtype must be"),
        ({"history": "yes"}, "history must be true or false"),
        ({"histroy": True}, "did you mean 'history'"),
        ({"render_seat": 4}, "render_seat must be"),
    ],
)
def test_bad_options(maker, options, message):
    with pytest.raises(KorttiError, match=message):
        maker("davoserjazz", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"num_envs": 2, "max_episode_steps": 0}, "max_episode_steps must be"),
        ({"num_envs": 2, "render_mode": "ansi_list"}, "vectorization_mode='sync'"),
        ({"num_envs": 2, "copy": False}, "take copy in vector_kwargs"),
        ({"num_envs": 2, "vectorization_mode": "sync", "autoreset_mode": "SameStep"}, "vector_kw"),
        ({"num_envs": 10**12}, "MB of memory"),
        ({"num_envs": 2, "autoreset_mode": "never"}, "'NextStep' or 'SameStep' or 'Disabled'"),
    ],
)
def test_bad_vector_options(options, message):
    with pytest.raises(KorttiError, match=message):
        make_vec("fan_tan", **options)


@pytest.mark.parametrize("action", [PASS, -1, 53, 10**30, 1.0, True, None, "QS", np.array([3])])
def test_an_illegal_action_raises_and_the_game_goes_on(action):
    env = make("davoserjazz", deals=(1,), opponents="random")
    expected = episode(env, seed=0)[1:]
    _, info = env.reset(seed=0)
    with pytest.raises(IllegalMoveError, match=f"player_0 cannot play .* are {lowest(info)} "):
        env.step(action)
    assert finish(env, info) == expected


def test_substitution_plays_the_lowest_legal_action():
    env = make("davoserjazz", on_illegal="substitute")
    _, info = env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(IllegalMoveError, match="not an integer"):
        env.step(0.5)
    replaced, chosen = env.step(PASS), twin.step(np.array(lowest(info)))
    assert (replaced[4].pop("illegal_action"), chosen[4].pop("illegal_action")) == (True, False)
    assert_same(replaced, chosen)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda moves: np.array([*moves[:2], PASS]), r"player_0 at table 2 cannot play 52"),
        (lambda moves: [moves[0], True, moves[2]], "at table 1 cannot play True"),
        (lambda moves: [10**30, *moves[1:]], "at table 0 .* not an action"),
        (lambda moves: np.array(moves, float), "not an integer"),
        (lambda moves: np.array(moves)[:, None], "3 integers, one for each table"),
        (lambda moves: moves[:2], "3 integers"),
        (lambda moves: moves[0], "3 integers"),
    ],
)
def test_one_bad_action_moves_no_table(spoil, message):
    envs = make_vec("davoserjazz", 3)
    moves = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1).tolist()
    twin = copy.deepcopy(envs)
    with pytest.raises(IllegalMoveError, match=message):
        envs.step(spoil(moves))
    assert_same(envs.step(moves), twin.step(np.array(moves, np.uint8)))


@pytest.mark.parametrize(
    "arguments", [{"seed": -1}, {"seed": 1.5}, {"seed": 1, "options": {"dealer": 9}}]
)
def test_a_refused_reset_changes_nothing(arguments):
    env = make("fan_tan", opponents="random")
    expected = episode(env, seed=0)[1:]
    _, info = env.reset(seed=0)
    with pytest.raises(KorttiError, match=r"seed|dealer"):
        env.reset(**arguments)
    assert finish(env, info) == expected and env.unwrapped.np_random_seed == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1]}, "a list of 2"),
        ({"options": {"reset_mask": [0, 1]}}, "2 bools"),
        ({"options": {"reset_mask": [False, True], "dealer": 0}}, "leave out reset_mask"),
    ],
)
def test_bad_vector_resets(arguments, message):
    envs = make_vec("fan_tan", 2)
    envs.reset(seed=0)
    with pytest.raises(KorttiError, match=message):
        envs.reset(**arguments)


def test_a_misspelt_reset_option_warns():
    with pytest.warns(UserWarning, match="did you mean 'hands'"):
        make("fan_tan").reset(options={"hand": []})


def test_a_step_needs_an_episode():
    env = make("fan_tan").unwrapped
    for step in (lambda: env.step(0), lambda: make_vec("fan_tan", 1).step([0])):
        with pytest.raises(RuntimeError, match="call reset"):
            step()
    episode(env, seed=0)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(PASS)


def test_a_finished_table_needs_a_reset_when_autoreset_is_disabled():
    envs = make_vec("fan_tan", 1, autoreset_mode="Disabled")
    envs.reset(seed=0)
    while not envs.step(envs.action_masks().argmax(axis=1))[2][0]:
        pass
    with pytest.raises(KorttiError, match="table 0 is over"):
        envs.step([PASS])


def test_the_learner_never_moves_for_a_failed_opponent():
    def passer(seen):
        return PASS

    env = make("davoserjazz", opponents=passer)
    _, info = env.reset(seed=0, options={"dealer": 3})
    with pytest.raises(IllegalMoveError, match="passer chose 52"):
        env.step(lowest(info))
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(lowest(info))


def test_a_list_of_arrays_without_axes_is_a_list_of_integers():
    envs = make_vec("fan_tan", 2)
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    assert_same(copy.deepcopy(envs).step(list(map(np.array, actions))), envs.step(actions))
