"""Observations hold what a seat knows and nothing else; `state()` holds the rest."""

import copy
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from engine.expected_view import expected_view, padded
from engine.helpers import (
    PLAYER_COUNTS,
    every_count,
    every_game,
    mover,
    paired,
    play_randomly,
    started,
    view,
)
from engine.strategies import rule_options, seeded, seeds


def positions(game, seed, **rules):
    """The env and the oracle at each position of a random episode, the final one included."""
    rng = random.Random(seed)
    env, reference = paired(game, rng, **rules)
    yield env, reference
    while not reference.over:
        move = rng.choice(sorted(reference.legal()))
        env.step(move)
        reference.play(move)
        yield env, reference


def check_fields(game, seed, **rules):
    rng = random.Random(seed)
    for env, reference in positions(game, seed, **rules):
        observer = rng.choice(reference.seats)
        assert view(env, observer) == expected_view(reference, observer)
        for lacked, hand in zip(reference.lacks, reference.hands, strict=True):
            assert not lacked & hand


@every_game
@every_count
def test_every_field_under_default_rules(game, num_players):
    check_fields(game, 0, num_players=num_players)


@every_game
@seeded(12)
@given(data=st.data(), seed=seeds)
def test_every_field_under_rule_options(game, data, seed):
    check_fields(game, seed, **data.draw(rule_options(game)))


@pytest.mark.parametrize(
    ("game", "rules", "expected"),
    [
        ("davoserjazz", {"games": 1000}, {"games": 1000, "deals_left": 5999}),
        ("fan_tan", {"payout": (1000,) * 6}, {"payout": [1000] * 6}),
        ("newmarket", {"rounds": 100}, {"rounds": 100, "deals_left": 699}),
    ],
)
def test_the_largest_options_fit_their_fields(game, rules, expected):
    seen = view(started(game, num_players=7, **rules), 0)
    assert {name: seen[name] for name in expected} == expected


@every_game
def test_one_space_serves_every_player_count(game):
    space = started(game).observation_space("player_0")
    for num_players in PLAYER_COUNTS:
        env = started(game, num_players=num_players)
        assert all(env.observation_space(agent) == space for agent in env.agents)
        assert space.contains(env.last()[0])


@every_game
def test_only_the_mover_has_a_mask_and_no_observation_is_all_zero(game):
    for env, reference in positions(game, 1, num_players=5):
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)
            assert seen["action_mask"].any() == (seat == reference.mover and not reference.over)
            assert seen["observation"].any()


@every_game
def test_an_observation_is_the_callers_to_keep(game):
    env = started(game)
    agent = env.agent_selection
    kept = env.observe(agent)
    original = copy.deepcopy(kept)
    env.observe(agent)["action_mask"][:] = 1
    play_randomly(env, moves=8)
    np.testing.assert_equal(kept, original)


def public_record(game):
    """What everyone at the table has watched happen. In a run, that is whether it goes on."""
    return game.history, game.balance, game.lacks, getattr(game, "due", None)


def replayed(game, rules, dealer, deals, moves):
    """The oracle after the moves, or None if these deals do not allow them."""
    reference = oracle.GAMES[game](**rules).start(dealer, deals)
    for move in moves:
        if reference.over or move not in reference.legal():
            return None
        reference.play(move)
    return reference


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("davoserjazz", {"deals": (3,)}),
        ("davoserjazz", {"deals": (6,)}),
        ("fan_tan", {}),
        ("newmarket", {}),
        ("newmarket", {"fouls": True}),
    ],
)
@every_count
def test_swapping_two_unseen_cards_changes_nothing_observed(game, rules, num_players):
    rules = rules | {"num_players": num_players}
    rng = random.Random(num_players)
    compared = 0
    for _ in range(30):
        env, reference = paired(game, rng, **rules)
        dealer, deals = reference.dealer, reference.deals
        moves = [move for _, move, _ in play_randomly(env, moves=rng.randrange(25))]
        reference = replayed(game, rules, dealer, deals, moves)
        if reference.deal_index:
            continue
        observer = rng.choice(reference.seats)
        unseen = sorted(reference.pack - reference.all_played() - reference.hands[observer])
        first, second = rng.sample(unseen, 2)
        if (
            getattr(reference, "due", None) in unseen
        ):  # Its holder is to move, but has not shown it.
            first = reference.due
        swap = {first: second, second: first}
        deals = [[[swap.get(card, card) for card in hand] for hand in deals[0]], *deals[1:]]
        other = replayed(game, rules, dealer, deals, moves)
        if other is None or public_record(other) != public_record(reference):
            continue
        twin = started(game, options={"dealer": dealer, "hands": deals}, **rules)
        for move in moves:
            twin.step(move)
        agent = f"player_{observer}"
        np.testing.assert_equal(twin.observe(agent), env.observe(agent))
        assert twin.infos == env.infos
        compared += other.hands != reference.hands
        if compared == 8:
            break
    assert compared >= 5


@every_game
@pytest.mark.parametrize("num_players", [3, 7])
def test_state_is_the_whole_position(game, num_players):
    for env, reference in positions(game, 2, num_players=num_players):
        assert env.state_space.contains(env.state())
        assert env.state_layout.decode(env.state()) == expected_view(reference, 0) | {
            "hands": padded([sorted(hand) for hand in reference.hands], []),
            "turn": None if reference.over else mover(env),
            "chips": padded(reference.balance, 0),
        }


def test_decode_refuses_another_games_observation():
    with pytest.raises(ValueError, match="shape"):
        started("fan_tan").game.layout.decode(started("newmarket").last()[0])
