"""What the network reads. Stored checkpoints depend on it staying as it is."""

import importlib

import numpy as np
import pytest

from kortti import davoserjazz_v0, newmarket_v0, parse_card
from kortti.engine.tables import Tables
from kortti.networks.architecture import Shape
from kortti.networks.encoding import by_features, by_tells
from kortti.networks.network import NetworkPolicy
from kortti.policies.checkpoint import Checkpoint
from kortti_training.ppo.models import initial_weights


def fingerprint(name, reading=by_features, **options):
    """A sum over all features of whole episodes, weighted so that no column can move unseen."""
    game = importlib.import_module(f"kortti.{name}_v0").GAME
    tables, total, step = Tables(game, game.options(**options), 16), 0.0, 0
    tables.reset(seed=0)
    while len(rows := np.flatnonzero(tables.array["legal"])):
        views, legal = tables.look(rows, reading(game).history)
        candidates, experts = reading(game).triage(views, legal)
        for index, encoder in enumerate(reading(game).encoders):
            choosing = np.flatnonzero((experts == index) & (candidates & (candidates - 1) != 0))
            for array in encoder(views, candidates, choosing)[:3]:
                total += (array.astype(float) @ np.sin(np.arange(array.shape[1]) + 1)).sum()
        moves = [np.flatnonzero(moves >> np.arange(53) & 1) for moves in legal]
        tables.move(rows, np.array([m[(step := step + 1) % len(m)] for m in moves]))
    return total


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("davoserjazz", {"num_players": 4}, 74932.889),
        ("davoserjazz", {"num_players": 7, "ace_low": True}, 53607.670),
        ("fan_tan", {"num_players": 5, "payout": (3, 2, 1)}, 1059.549),
        ("newmarket", {"num_players": 3}, 9824.177),
        ("newmarket", {"num_players": 6, "fouls": True}, 26350.906),
        ("davoserjazz", {"num_players": 4, "reading": by_tells}, 75339.968),
        ("davoserjazz", {"num_players": 7, "ace_low": True, "reading": by_tells}, 54632.534),
        ("fan_tan", {"num_players": 3, "reading": by_tells}, 693.113),
    ],
)
def test_the_features_are_those_that_stored_checkpoints_were_trained_on(name, options, expected):
    assert fingerprint(name, **options) == pytest.approx(expected, abs=0.02)


def untrained(env):
    shape = Shape(16, 1)
    weights = initial_weights(env.game, shape, np.random.default_rng(0))
    weights = {name: 100 * w if "logit" in name else w for name, w in weights.items()}
    return NetworkPolicy(Checkpoint(env.game, (env.rules,), shape, weights, {}), "untrained")


def other_suit(move):
    return move if move == 52 else (move + 13) % 52


@pytest.mark.parametrize("deal", [1, 3, 5, 6, "newmarket"])
def test_renaming_the_suits_changes_no_probability(deal):
    if deal == "newmarket":
        boodle = [parse_card(card) for card in ("AH", "KD", "QS", "JC")]
        envs = [newmarket_v0.env(boodle=cards) for cards in (boodle, [*map(other_suit, boodle)])]
    else:
        envs = [davoserjazz_v0.env(deals=(deal,)) for _ in range(2)]
    random, size = np.random.default_rng(1), envs[0].rules.hand_size
    hands = random.permutation(52)[: 4 * size].reshape(4, size).tolist()
    envs[0].reset(seed=0, options={"hands": [hands]})
    envs[1].reset(seed=0, options={"hands": [[[*map(other_suit, hand)] for hand in hands]]})
    policy, real_choices = untrained(envs[0]), 0
    for _ in range(28):
        first, second = (dict(policy.ranked_moves(env.last()[0])) for env in envs)
        real_choices += 0 < max(first.values()) < 1
        assert {other_suit(move): p for move, p in first.items()} == pytest.approx(second, abs=1e-4)
        move = random.choice(sorted(first))
        envs[0].step(move)
        envs[1].step(other_suit(move))
    assert real_choices >= 3


def test_neighbouring_cards_are_one_candidate_unless_one_is_a_penalty():
    env = davoserjazz_v0.env(deals=(3,))
    env.reset(options={"dealer": 3, "hands": [np.arange(52).reshape(4, 13)]})
    ratings = dict(untrained(env).ranked_moves(env.last()[0]))
    groups = [{m for m in ratings if ratings[m] == rating} for rating in set(ratings.values())]
    assert sorted(groups, key=min) == [{*range(10)}, {parse_card("QC")}, {11, 12}]
