import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kortti
from engine.helpers import every_game, legal, mover, play_randomly, view
from engine.strategies import rule_options, seeded, seeds
from kortti import KorttiError, load_policy
from kortti.search.think import ThinkPolicy
from kortti_training import evaluate, load_config
from policies.positions import random_checkpoint


def position(game, seed, moves, options=None, **rules):
    env = kortti.env(game, history=True, **rules)
    env.reset(seed=seed, options=options)
    return env, [move for _, move, _ in play_randomly(env, seed, moves)]


@every_game
@seeded(15)
@given(st.data(), seeds)
def test_it_rates_every_move_of_any_real_position(game, data, seed):
    rules = data.draw(rule_options(game))
    env, _ = position(game, seed, seed % len(position(game, seed, 10**9, **rules)[1]), **rules)
    think = load_policy("think:4", game, seed)
    ratings = think.ratings(env.last()[0])
    assert sorted(rating.move for rating in ratings) == legal(env)
    chips = [rating.chips for rating in ratings]
    assert chips == sorted(chips, reverse=True)
    assert np.isfinite([(rating.chips, rating.error) for rating in ratings]).all()
    think.reseed(seed)
    assert think(env.last()[0]) == ratings[0].move


@every_game
def test_exchanging_two_unseen_cards_changes_no_rating(game):
    env, _ = position(game, 3, 0)
    dealt = [view(env, seat)["hand"] for seat in range(4)]
    past = [move for _, move, _ in play_randomly(env, 3, 9)]
    while len(legal(env)) < 2:
        past += [move for _, move, _ in play_randomly(env, 3, 1)]
    left, right = (mover(env) + 1) % 4, (mover(env) + 2) % 4
    think, compared = load_policy("think:16", game, seed=0), 0
    ratings = think.ratings(env.last()[0])
    for one, two in zip(view(env, left)["hand"], view(env, right)["hand"], strict=False):
        hands = [[{one: two, two: one}.get(card, card) for card in hand] for hand in dealt]
        twin, _ = position(game, 3, 0, {"hands": [hands]})
        if all(move in legal(twin) and not twin.step(move) for move in past):
            think.reseed(0)
            assert think.ratings(twin.last()[0]) == ratings
            compared += 1
    assert compared >= 2


def test_its_errors_are_those_of_its_ratings_and_fall_with_the_samples():
    env, _ = position("fan_tan", 2, 24)
    think, seen = load_policy("think:32", env, seed=0), env.last()[0]
    own = load_policy("pretrained", env)(seen)
    rated = [next(r for r in think.ratings(seen) if r.move == own) for _ in range(25)]
    error = np.mean([rating.error for rating in rated])
    assert 0.6 < np.std([rating.chips for rating in rated]) / error < 1.7
    more = load_policy("think:256", env, seed=0).trials(seen, moves=[own]).chips
    assert more.shape == (1, 256) and more.std() / 16 < error / 2
    assert more.mean() == pytest.approx(np.mean([rating.chips for rating in rated]), abs=error)


def test_it_improves_on_a_network_that_knows_nothing(tmp_path):
    file = tmp_path / "hyvä: a.safetensors"
    file.write_bytes(random_checkpoint("davoserjazz", "features").to_bytes())
    with pytest.warns(UserWarning, match="trained with"):
        score = evaluate("davoserjazz", f"Think:16:{file}", file, games=16, deals=(2,))
    assert score.ci95[0] > 0


def test_it_keeps_closer_to_its_network_among_players_unlike_that():
    network, departures = load_policy("pretrained-0.1", "fan_tan"), np.zeros(2)
    for seed in range(40):
        seen = position("fan_tan", seed, 32)[0].last()[0]
        for is_sure in (False, True):
            think = ThinkPolicy(network, 32, seed, attacker=is_sure)
            departures[int(is_sure)] += think(seen) != network(seen)
    assert departures[0] < departures[1] / 2


def test_the_losses_of_absurd_bids_do_not_let_noise_overrule_a_good_one():
    think, network = load_policy("think", "spades", seed=0), load_policy("pretrained", "spades")
    openings = [position("spades", seed, 0)[0].last()[0] for seed in range(60)]
    assert sum(think(seen) != network(seen) for seen in openings) < len(openings) / 4


def test_search_is_the_same_search_with_even_deals_and_tips():
    env, _ = position("davoserjazz", 0, 9)
    search, seen = load_policy("search:32", env, seed=1), env.last()[0]
    compiled = dict(search.ranked_moves(seen))
    search.reseed(1)
    trials = search.trials(seen)
    assert len(trials.moves) > 1
    assert [compiled[move] for move in trials.moves] == pytest.approx(trials.chips.mean(axis=1))


def test_a_copy_thinks_the_same():
    env, _ = position("newmarket", 0, 0)
    think = load_policy("think:8", env, seed=0)
    assert pickle.loads(pickle.dumps(think)).ratings(env.last()[0]) == think.ratings(env.last()[0])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        *((f"think:{n}", "from 1 to 100000") for n in ("0", "", "-1", "many", "1e3", "9" * 30)),
        ("think:4:tips", "is a checkpoint"),
        ("think:4:os:getcwd", "is a checkpoint"),
        ("think:4:missing", "no policy or checkpoint file"),
        ("thinc", "think"),
        ("human", "kortti play"),
    ],
)
def test_a_wrong_spec_is_explained(spec, cause):
    with pytest.raises(KorttiError, match=cause):
        load_policy(spec, "fan_tan")


def test_it_says_that_it_needs_the_history():
    env = kortti.env("fan_tan")
    env.reset(seed=0)
    with pytest.raises(KorttiError, match="history=True"):
        load_policy("think", env)(dict(env.last()[0]))


def test_its_path_in_a_config_counts_from_the_config(tmp_path):
    shutil.copy(load_policy("pretrained", "fan_tan").file, tmp_path / "Old.safetensors")
    text = 'game = "fan_tan"\nminutes = 1\n[evaluation]\nagainst = "think:2:Old.safetensors"'
    (tmp_path / "run.toml").write_text(text)
    against = load_config(tmp_path / "run.toml").evaluation.against
    assert against == f"think:2:{tmp_path / 'Old.safetensors'}"


def test_a_history_that_plays_cards_still_in_hand_is_not_replayed():
    env, _ = position("fan_tan", 0, 45)
    seen = env.last()[0]
    made, hand = (seen["history"][:, 0] >= 0).sum(), view(env, mover(env))["hand"]
    seen["history"][made : made + len(hand)] = [(0, card) for card in hand]
    think = load_policy("think:4", env, seed=0)
    think.sampler.fits = None  # Replaying could empty every hand, and the turn would never settle.
    assert think(seen) in legal(env)


@pytest.mark.parametrize("moves", [5, [5.0], [], [64]])
def test_only_legal_moves_can_be_tried(moves):
    with pytest.raises(KorttiError, match="legal ones"):
        load_policy("think", "fan_tan").trials(position("fan_tan", 0, 0)[0].last()[0], 4, moves)
