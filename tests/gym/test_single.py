"""The single-seat env: Gymnasium's own checks, rewards, seeds, copies and rendering."""

import copy
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import kortti
from gym.helpers import HOUSE_RULES, episode, every_game, finish, highest, lowest, make
from kortti.adapters.masked import MaskInObservation


@every_game
@pytest.mark.filterwarnings("error")
def test_check_env_passes_without_warnings(game):
    check_env(make(game, on_illegal="substitute", opponents="random").unwrapped)


@every_game
@pytest.mark.parametrize("num_players", [3, 7])
@pytest.mark.parametrize("house", [False, True])
def test_it_is_the_aec_env_seen_from_one_seat(game, num_players, house):
    rules = {"num_players": num_players, **(HOUSE_RULES[game] if house else {})}
    opponents = (["tips", highest, lowest] * 2)[: num_players - 1]
    env = make(game, opponents=opponents, **rules)
    table = getattr(kortti, f"{game}_v0").env(**rules)
    seats = [highest, *(kortti.load_policy(spec, table) for spec in opponents)]
    for seed in (5, None):
        observation, info = env.reset(seed=seed)
        table.reset(seed=seed)
        total, first, terminated = 0, True, False
        while not any(table.terminations.values()):
            seen, seat = table.last()[0], table.possible_agents.index(table.agent_selection)
            if seat == 0 and (first or seen["action_mask"].sum() > 1):
                assert np.array_equal(observation, seen["observation"])
                assert np.array_equal(info["action_mask"], seen["action_mask"])
                assert info["chips"] == table.chips[0]
                assert first or total == table.chips[0]
                observation, reward, terminated, _, info = env.step(highest(info))
                total, first = total + reward, False
            table.step(seats[seat](seen))
        assert terminated
        assert np.array_equal(observation, table.observe("player_0")["observation"])
        assert env.unwrapped.chips == table.chips
        assert total == table.chips[0]


@pytest.mark.parametrize(
    ("game", "episodes"), [("davoserjazz", 20), ("fan_tan", 300), ("newmarket", 100)]
)
def test_rewards_add_up_to_chips_at_seven_seats(game, episodes):
    env = make(game, num_players=7, opponents="random")
    without_choice = 0
    for seed in range(episodes):
        _, info = env.reset(seed=seed)
        forced = info["action_mask"].sum() == 1
        steps = finish(env, info)
        assert np.cumsum([step[1] for step in steps]).tolist() == [step[2] for step in steps]
        assert steps[-1][2] == env.unwrapped.chips[0]
        without_choice += forced and len(steps) == 1
    assert without_choice > 0 or game != "fan_tan"


def test_scripted_deal():
    suits = [list(range(13 * suit, 13 * suit + 13)) for suit in range(4)]
    env = make("davoserjazz", deals=(1, 2))
    _, info = env.reset(seed=0, options={"dealer": 3, "hands": [suits, suits]})
    assert np.flatnonzero(info["action_mask"]).tolist() == suits[0]
    finish(env, info)
    # Eldest takes every trick: first the learner, then seat 1, to whom all the clubs go.
    assert env.unwrapped.chips == [-13, -13, 0, 0]


def test_the_first_dealer_moves_the_learner_round_the_table():
    env = make("davoserjazz")
    decode = env.unwrapped.game.layout.decode
    assert {decode(env.reset(seed=seed)[0])["dealer"] for seed in range(30)} == {0, 1, 2, 3}


@every_game
def test_both_masks_agree_and_are_empty_at_the_end(game):
    env = make(game)
    _, info = env.reset(seed=1)
    terminated = False
    while not terminated:
        mask = env.unwrapped.action_masks()
        assert (mask.dtype, info["action_mask"].dtype) == (np.bool_, np.int8)
        assert np.array_equal(mask, info["action_mask"])
        _, _, terminated, _, info = env.step(lowest(info))
    assert not info["action_mask"].any() and not env.unwrapped.action_masks().any()


@pytest.mark.parametrize("opponents", ["random", "search:2", ["random", "tips", "search:2"]])
def test_opponents_follow_the_seed(opponents):
    one, other = (make("fan_tan", opponents=opponents) for _ in range(2))
    episode(other, seed=99)
    first = [episode(one, seed=7), episode(one)]
    assert first == [episode(other, seed=7), episode(other)]
    assert first[0] != first[1]


def test_an_unseeded_episode_is_replayed_from_np_random_seed():
    env = make("fan_tan", opponents="random")
    twin = copy.deepcopy(env)
    played = [episode(env), episode(env)]
    assert played == [episode(env, env.np_random_seed), episode(env)]
    assert episode(twin) not in played


def test_deals_follow_an_assigned_generator():
    env = make("fan_tan", opponents="random")

    def played(seed):
        env.np_random = np.random.default_rng(seed)
        return episode(env), episode(env)

    first, second = played(1)
    assert played(1) == (first, second) and first not in (second, played(2)[0])


def test_the_seed_changes_random_opponents_on_the_same_cards():
    env = make("davoserjazz", deals=(1,), opponents="random")
    options = {"dealer": 3, "hands": [[list(range(seat, 52, 4)) for seat in range(4)]]}
    assert episode(env, 1, options) != episode(env, 2, options)


def test_global_generators_are_left_alone():
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    episode(make("fan_tan", opponents="random"), seed=3)
    assert before == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
    )


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_game(game, clone):
    env = make(game, opponents=["random", "tips", highest])
    _, info = env.reset(seed=2)
    info = env.step(lowest(info))[4]
    twin = clone(env)
    assert [finish(twin, info), episode(twin)] == [finish(env, info), episode(env)]


def test_policies_load_for_the_env():
    env = make("newmarket", num_players=5, rounds=2)
    assert (env.unwrapped.rules.num_players, env.unwrapped.rules.rounds) == (5, 2)
    observation, info = env.reset(seed=0)
    assert info["action_mask"][kortti.load_policy("tips", env)(observation, info["action_mask"])]


@pytest.mark.filterwarnings("error")
def test_gymnasiums_wrappers_scale_the_default_observation():
    observation = make("fan_tan").reset(seed=0)[0]
    env = gymnasium.wrappers.RescaleObservation(make("fan_tan"), *np.float32([-0.5, 0.5]))
    assert np.array_equal(env.reset(seed=0)[0], observation - 0.5)


def test_the_spec_remakes_the_env_with_its_wrapper():
    env = MaskInObservation(make("fan_tan", num_players=5), "obs", "mask")
    twin = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    observation, info = make("fan_tan", num_players=5).reset(seed=4)
    seen, _ = twin.reset(seed=4)
    assert np.array_equal(seen["obs"], observation)
    assert np.array_equal(seen["mask"], info["action_mask"])
    seen, *_, info = twin.step(lowest(info))
    assert seen in env.observation_space and np.array_equal(seen["mask"], info["action_mask"])


@pytest.mark.parametrize("shown", [{}, {"render_seat": None}])
def test_rendering_shows_the_learners_view_unless_asked(shown, capsys):
    start = {"seed": 3, "options": {"dealer": 3}}
    frames = {}
    for mode in ("ansi", "rgb_array", "human"):
        table = kortti.davoserjazz_v0.env(render_mode=mode, **({"render_seat": 0} | shown))
        env = make("davoserjazz", render_mode=mode, **shown)
        env.reset(**start)
        if mode != "human":
            table.reset(**start)
            frames[mode] = env.render()
            assert np.array_equal(frames[mode], table.render())
    assert capsys.readouterr().out == frames["ansi"] + "\n"


def test_registration_loads_no_numba():
    code = (
        "import sys, gymnasium, kortti; gymnasium.spec('kortti/FanTan-v0'); "
        "print({'numba', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
