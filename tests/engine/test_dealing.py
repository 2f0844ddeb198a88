"""Seeds, shuffles and the options of `reset`."""

import copy
import random
import warnings

import numpy as np
import pytest

import oracle
from engine.helpers import (
    MODULES,
    every_game,
    legal,
    mover,
    over,
    play_randomly,
    snapshot,
    started,
    view,
)
from engine.scripts import ONE_SUIT_EACH, deal, ids

SUITS = [ids(hand) for hand in ONE_SUIT_EACH]
SEVERAL_DEALS = {"davoserjazz": {}, "fan_tan": {"games": 3}, "newmarket": {}}


def deals_of(env, seed=0):
    """Play the episode at random; return each deal's dealer and hands."""
    rng, deals = random.Random(seed), {}
    while not over(env):
        first = view(env, 0)
        if first["deals_left"] not in deals:
            hands = [view(env, seat)["hand"] for seat in range(len(env.agents))]
            deals[first["deals_left"]] = first["dealer"], hands
        env.step(rng.choice(legal(env)))
    return list(deals.values())


def with_card(card):
    """SUITS as options, with another value in the place of 2C."""
    return {"hands": [[[card, *SUITS[0][1:]], *SUITS[1:]]]}


@every_game
def test_a_seed_fixes_every_deal_of_this_episode_and_the_next_whatever_the_moves(game):
    one, other = (started(game, seed=7, **SEVERAL_DEALS[game]) for _ in range(2))
    first = deals_of(one, seed=1)
    assert deals_of(other, seed=2) == first
    one.reset()
    other.reset()
    second = deals_of(one, seed=1)
    assert deals_of(other, seed=2) == second
    hands = [str(hands) for _, hands in first + second]
    assert len(set(hands)) == len(hands)


def test_the_next_episode_does_not_depend_on_finishing_this_one():
    finished, abandoned = started("davoserjazz"), started("davoserjazz")
    play_randomly(finished)
    finished.reset()
    abandoned.reset()
    assert snapshot(finished) == snapshot(abandoned)


def test_no_two_seeds_episodes_or_unseeded_envs_share_a_deal():
    env, states = MODULES["fan_tan"].env(), []
    for seed in [*range(50), 2**32, 2**63, np.uint64(2**64 - 1)]:
        for given in seed, None, None:
            env.reset(seed=given)
            states.append(env.state().tobytes())
    states += [started("fan_tan", seed=None).state().tobytes() for _ in range(3)]
    assert len(set(states)) == len(states)


@pytest.mark.parametrize("seed", [0, None])
def test_global_random_state_is_left_alone(seed):
    python_state, numpy_state = random.getstate(), np.random.get_state()
    play_randomly(started("davoserjazz", seed=seed))
    MODULES["davoserjazz"].batch_env(num_envs=2).reset(seed=seed)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)


@pytest.mark.parametrize(("game", "num_players"), [("davoserjazz", 5), ("newmarket", 3)])
def test_shuffles_and_first_dealers_are_uniform(game, num_players):
    samples = 20_000
    reference = oracle.GAMES[game](num_players)
    tables = MODULES[game].batch_env(num_envs=samples, num_players=num_players)
    turn = tables.reset(seed=0)
    hands = turn.observation[:, tables.game.layout.slices["hand"]][:, sorted(reference.pack)]

    def assert_binomial(counts, trials, chance):
        assert np.abs(counts - trials * chance).max() < 5 * np.sqrt(trials * chance * (1 - chance))

    assert_binomial(np.bincount(turn.player), samples, 1 / num_players)
    held, pack = reference.hand_size, len(reference.pack)
    for seat in range(num_players):
        own = hands[turn.player == seat].astype(np.float32)
        assert_binomial(own.sum(axis=0), len(own), held / pack)
        pairs = (own.T @ own)[np.triu_indices(pack, 1)]
        assert_binomial(pairs, len(own), held * (held - 1) / (pack * (pack - 1)))


def test_scripted_deals_replace_only_themselves():
    shuffled = deals_of(started("davoserjazz"))
    mixed = deals_of(started("davoserjazz", options={"hands": [None, SUITS]}))
    assert mixed == [shuffled[0], (shuffled[1][0], SUITS), *shuffled[2:]]


def test_a_chosen_dealer_changes_no_hand():
    hands = [view(started("fan_tan"), seat)["hand"] for seat in range(4)]
    for dealer in range(4):
        env = started("fan_tan", options={"dealer": dealer})
        assert mover(env) == (dealer + 1) % 4
        assert [view(env, seat)["hand"] for seat in range(4)] == hands


def test_a_script_lasts_one_episode():
    env, plain = started("fan_tan", options={"dealer": 1, "hands": [SUITS]}), started("fan_tan")
    for _ in range(3):
        env.reset()
        plain.reset()
        assert snapshot(env) == snapshot(plain)


def test_later_changes_to_the_options_do_not_reach_the_env():
    hands = [None, copy.deepcopy(SUITS)]
    env = started("fan_tan", options={"hands": hands}, games=2)
    hands[1].reverse()
    assert deals_of(env)[1][1] == SUITS


def test_cards_are_ids_or_names():
    clubs = ["2C", "3c", "4♣", 3, np.int64(4), "7C", "8C", "9C", "10c", "jC", "Q♣", "KC", "AC"]
    for hands in [[clubs, *SUITS[1:]]], np.array([SUITS]):
        assert view(started("fan_tan", options={"hands": hands}), 0)["hand"] == SUITS[0]


def test_unknown_keys_are_ignored_but_a_near_miss_warns():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ignored = started("fan_tan", options={"options": 1, 3: 4})
    with pytest.warns(UserWarning, match="'hand'.*'hands'") as caught:
        near_miss = started("fan_tan", options={"hand": [SUITS]})
    assert caught[0].filename.endswith("helpers.py")
    assert snapshot(ignored) == snapshot(near_miss) == snapshot(started("fan_tan"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": with_card("AS")}, "AS is dealt twice"),
        ({"options": with_card("3C")}, "3C is dealt twice"),
        ({"options": with_card("1C")}, "player_0, '1C' is not a card"),
        ({"options": with_card(52)}, "52 is not a card"),
        ({"options": with_card(False)}, "False is not a card"),
        ({"options": {"hands": [None, [*SUITS[:3], SUITS[3][1:]]]}}, "deal 2: .*player_3 has 12"),
        ({"options": {"hands": [SUITS[:3]]}}, "4 hands"),
        ({"options": {"hands": [["2C-AC", *SUITS[1:]]]}}, "player_0 has 2 cards.*reads as 2C AC"),
        ({"options": {"hands": SUITS}}, "deal 1: .*4 hands"),
        ({"options": {"hands": [SUITS] * 7}}, "7 deals, but an episode has 6"),
        ({"options": {"hands": "2C"}}, "hands must be a list"),
        ({"options": {"hands": [SUITS], "dealer": 4}}, "dealer must be .* 0 to 3"),
        ({"options": {"dealer": -1}}, "dealer"),
        ({"options": {"dealer": True}}, "dealer"),
        ({"options": [SUITS]}, "options must be a dict"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"seed": 1, "options": {"dealer": 9}}, "dealer"),
    ],
)
def test_a_refused_reset_names_the_cause_and_changes_nothing(arguments, message):
    env = started("davoserjazz", options={"hands": [None, SUITS]})
    play_randomly(env, moves=50)
    untouched = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        env.reset(**arguments)
    assert play_randomly(env, moves=4) == play_randomly(untouched, moves=4)
    assert snapshot(env) == snapshot(untouched)
    env.reset()
    untouched.reset()
    assert snapshot(env) == snapshot(untouched)


def test_a_removed_card_cannot_be_dealt():
    hands = deal("fan_tan", ["", "", ""])
    hands[1][0] = "2D"
    with pytest.raises(ValueError, match="player_1, 2D is not in the pack"):
        started("fan_tan", options={"hands": [hands]}, num_players=3)
