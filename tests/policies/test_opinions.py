"""`probabilities`, `value` and `:sample`."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import kortti
from engine.helpers import every_game, started
from kortti import KorttiError, load_policy, parse_card
from policies.positions import played_turns, rows_of

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASED = [
    ("davoserjazz", str(SAMPLES / "checkpoint-v1.safetensors")),
    ("fan_tan", str(SAMPLES / "run-v1")),
]


@pytest.fixture(scope="module")
def lead():
    """A first lead from a hand in which 6C, 7C and 8C are equivalent."""
    names = "6C 7C 8C TC 2D 9D KD 4H JH 3S 5S 9S AS"
    hand = list(map(parse_card, names.split()))
    rest = [card for card in range(52) if card not in hand]
    options = {"dealer": 3, "hands": [[hand, rest[::3], rest[1::3], rest[2::3]]]}
    return started("davoserjazz", options=options).last()[0]


@pytest.mark.parametrize(
    ("game", "spec"),
    [
        *(("davoserjazz", spec) for spec in ("random", "tips", "pretrained", "pretrained:sample")),
        ("fan_tan", "pretrained"),
        ("newmarket", "pretrained"),
        *RELEASED,
    ],
)
def test_probabilities_cover_the_legal_moves_alike_for_one_and_a_batch(game, spec):
    policy, batch = load_policy(spec, game, seed=0), played_turns(game, steps=80)
    odds = policy.probabilities(batch)
    assert odds.shape == batch["action_mask"].shape and odds.dtype.kind == "f"
    assert np.allclose(odds.sum(axis=1), 1) and odds.min() >= 0
    assert not odds[batch["action_mask"] == 0].any()
    assert odds[np.arange(len(odds)), policy(batch)].all()
    for row in range(0, len(odds), 17):
        assert np.allclose(policy.probabilities(rows_of(batch, row)), odds[row], atol=2e-3)


@pytest.mark.parametrize("spec", ["tips", "search:4", "pretrained", RELEASED[0][1]])
def test_equivalent_cards_share_equally(spec, lead):
    odds = load_policy(spec, "davoserjazz", seed=0).probabilities(lead)
    six, seven, eight = odds[[parse_card(card) for card in ("6C", "7C", "8C")]]
    assert six == seven == eight and odds.sum() == pytest.approx(1)


def test_a_function_puts_all_on_its_move_and_the_equivalents(lead):
    odds = load_policy(lambda seen: parse_card("7C"), "davoserjazz").probabilities(lead)
    assert {kortti.card_name(move): odds[move] for move in np.flatnonzero(odds)} == pytest.approx(
        {"6C": 1 / 3, "7C": 1 / 3, "8C": 1 / 3}
    )


@pytest.mark.parametrize("spec", ["tips", "pretrained", RELEASED[0][1]])
def test_a_ranking_starts_with_the_move_played_and_rates_equivalents_alike(spec, lead):
    policy, batch = load_policy(spec, "davoserjazz"), played_turns("davoserjazz", steps=20)
    ratings = dict(policy.ranked_moves(lead))
    assert len({ratings[parse_card(card)] for card in ("6C", "7C", "8C")}) == 1
    for row, move in enumerate(policy(batch)):
        assert policy.ranked_moves(rows_of(batch, row))[0][0] == move


def test_sampling_draws_by_the_probabilities(lead):
    policy = load_policy(f"{RELEASED[0][1]}:sample", "davoserjazz", seed=0)
    odds, draws = policy.probabilities(lead), 20_000
    assert (odds > 0.01).sum() > 3
    assert np.array_equal(odds, load_policy(RELEASED[0][1], "davoserjazz").probabilities(lead))
    moves = policy({key: np.tile(value, (draws, 1)) for key, value in lead.items()})
    errors = np.abs(np.bincount(moves, minlength=53) - draws * odds)
    assert (errors <= 4 * np.sqrt(draws * odds)).all()


@pytest.mark.parametrize(("game", "spec"), [("fan_tan", "pretrained"), *RELEASED])
def test_a_seed_fixes_the_draws_and_a_copy_goes_on_alike(game, spec):
    batch = played_turns(game, steps=100)
    policy = load_policy(f"{spec}:sample", game, seed=1)
    first = policy(batch).tolist()
    assert first != load_policy(f"{spec}:sample", game, seed=2)(batch).tolist()
    assert pickle.loads(pickle.dumps(policy))(batch).tolist() == policy(batch).tolist() != first
    policy.reseed(1)
    assert policy(batch).tolist() == first
    assert np.array_equal(policy.value(batch), load_policy(spec, game).value(batch))


@pytest.mark.parametrize(("game", "spec"), [("newmarket", "pretrained"), *RELEASED])
def test_a_value_is_the_same_for_one_and_in_a_batch_of_mixed_tables(game, spec):
    parts = [played_turns(game, 2, 30, num_players=players) for players in (3, 4)]
    batch = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    policy = load_policy(spec, game)
    values = policy.value(batch)
    assert values.shape == (120,) and values.std() > 0
    for row in range(0, 120, 7):
        value = policy.value(rows_of(batch, row))
        assert type(value) is float and value == pytest.approx(values[row], abs=1e-3)


def test_only_networks_and_search_have_a_value(lead):
    for spec in ("random", "tips", lambda seen: 0):
        with pytest.raises(KorttiError, match="has no value"):
            load_policy(spec, "davoserjazz").value(lead)


def test_tricks_with_nothing_left_to_lose_are_worth_nothing():
    batch = played_turns("davoserjazz", 8, 52, deals=[4])
    layout, king = kortti.find_game("davoserjazz").layout, parse_card("KC")
    fields = map(layout.decode, batch["observation"])
    in_play = np.array([king in seen["hand"] + seen["unseen"] + seen["trick"] for seen in fields])
    values = load_policy("pretrained", "davoserjazz").value(batch)
    assert (~in_play).sum() > 50 and not values[~in_play].any() and values[in_play].all()


def foretold_and_won(policy, game, tables, **rules):
    """For every turn of an episode's self-play: the value, the chips won, and if it was forced."""
    envs = kortti.batch_env(game, tables, **rules)
    turn, rows, steps = envs.reset(seed=0), np.arange(tables), []
    deals_left, live = envs.game.layout.slices["deals_left"], np.ones(tables, bool)
    while live.any():
        before = (live, policy.value(turn), turn.player.copy(), turn.action_mask.sum(axis=1) == 1)
        deal = turn.observation[:, deals_left].copy()
        turn = envs.step(policy(turn))
        ended = turn.done | (turn.observation[:, deals_left] != deal).any(axis=1)
        steps.append((*before, turn.rewards - turn.rewards.mean(axis=1, keepdims=True), ended))
        live = live & ~turn.done
    to_come, turns = 0, []
    for live, values, seats, forced, leads, ended in reversed(steps):
        to_come = leads + to_come * ~ended[:, None]
        turns.append((values[live], to_come[rows, seats][live], forced[live]))
    return map(np.concatenate, zip(*turns, strict=True))


@pytest.mark.parametrize("players", [3, 4, 7])
@every_game
def test_chips_won_go_with_chips_foretold(game, players):
    tables = {"davoserjazz": 48, "fan_tan": 200, "newmarket": 64}[game]
    policy = load_policy("pretrained", game)
    foretold, won, forced = foretold_and_won(policy, game, tables, num_players=players)
    for turns in (slice(None), ~forced):
        assert 0.8 < np.polyfit(foretold[turns], won[turns], 1)[0] < 1.25


def test_search_foretells_chips_too():
    search = load_policy("search:16", "davoserjazz", seed=0)
    foretold, won, _ = foretold_and_won(search, "davoserjazz", 64, num_players=7, deals=[2])
    assert 0.8 < np.polyfit(foretold, won, 1)[0] < 1.25
