"""The example package examples/euchre, with OpenSpiel's Euchre as the referee."""

import os
from collections import Counter

import numpy as np
import pytest

import kortti
from kortti_training.evaluation import evaluate

pytest.importorskip("kortti_euchre")
pyspiel = pytest.importorskip("pyspiel")

GAMES = int(os.environ.get("EUCHRE_GAMES", "200"))
CARDS = [rank + suit for rank in "9TJQKA" for suit in "CDHS"]  # In OpenSpiel's order.
CLUBS, DIAMONDS, HEARTS, SPADES, PASS, ALONE, TOGETHER = range(52, 59)
OUR_MOVES = [*map(kortti.parse_card, CARDS), PASS, CLUBS, DIAMONDS, HEARTS, SPADES, ALONE, TOGETHER]
ENDINGS = {1: "made", 2: "march", 4: "lone march", -2: "euchre"}


def deal_alike(env, state, random):
    dealer, shuffled = int(random.integers(4)), random.permutation(24)[:21].tolist()
    for outcome in [dealer, *shuffled]:
        state.apply_action(outcome)
    hands = [[CARDS[card] for card in shuffled[(seat - dealer) % 4 : 20 : 4]] for seat in range(4)]
    env.reset(
        seed=0, options={"dealer": dealer, "hands": [hands], "draws": [[CARDS[shuffled[20]]]]}
    )


def play_alike(env, state, policy):
    """Plays the deal in both, and returns what happened in it."""
    moves, maker = [], None
    while not state.is_terminal():
        observation, _, terminated, _, _ = env.last()
        assert not terminated, state
        assert env.agent_selection == f"player_{state.current_player()}", state
        legal = sorted(OUR_MOVES[action] for action in state.legal_actions())
        assert np.flatnonzero(observation["action_mask"]).tolist() == legal, state
        move = int(policy(observation))
        if CLUBS <= move <= SPADES:
            maker = state.current_player()
        moves.append(move)
        env.step(move)
        state.apply_action(OUR_MOVES.index(move))
    assert all(env.terminations.values()), state
    assert list(env.chips) == state.returns(), state
    happened = {
        ENDINGS[state.returns()[maker]]: True,
        "alone": ALONE in moves,
        "picked up": moves.count(PASS) < 4,
        "stuck dealer": moves.count(PASS) == 7,
    }
    return [event for event, did in happened.items() if did]


def test_every_move_agrees_with_openspiel():
    env, referee = kortti.env("euchre"), pyspiel.load_game("euchre")
    policies = [kortti.load_policy(spec, env, seed=0) for spec in ("random", "tips")]
    random, counts = np.random.default_rng(0), Counter()
    for game in range(GAMES):
        state = referee.new_initial_state()
        deal_alike(env, state, random)
        counts.update(play_alike(env, state, policies[game % 2]))
    print(dict(counts))
    assert set(counts) == {*ENDINGS.values(), "alone", "picked up", "stuck dealer"}


def test_a_match_ends_when_a_team_has_the_target():
    env = kortti.env("euchre", target=5)
    tips = kortti.load_policy("tips", env)
    env.reset(seed=0)
    while not any(env.terminations.values()):
        assert max(env.chips) < 5
        env.step(tips(env.last()[0]))
    assert max(env.chips) >= 5


def test_tips_beats_random():
    assert evaluate("euchre", "tips", against="random", games=400, seed=0).mean > 0.8
