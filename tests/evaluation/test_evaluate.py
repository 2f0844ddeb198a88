import numpy as np
import pytest

from engine.helpers import MODULES, every_game
from kortti import KorttiError, load_policy
from kortti_training.evaluation import Estimate, evaluate


@every_game
def test_equal_policies_score_exactly_zero(game):
    score = evaluate(game, "tips", "tips", games=100, num_players=5)
    assert (score.mean, score.ci95, score.games) == (0, (0, 0), 100)


@pytest.mark.parametrize(
    ("game", "players", "reference"),
    [("davoserjazz", 4, 25.0), ("fan_tan", 3, 1.62), ("newmarket", 7, 4.8)],
)
def test_tips_beats_random_by_the_known_margin(game, players, reference):
    score = evaluate(game, "tips", "random", games=10_000, num_players=players)
    assert score.mean == pytest.approx(reference, rel=0.2)
    assert score.ci95[0] > reference / 2


def test_the_parts_add_up_to_the_score():
    score = evaluate("davoserjazz", "tips", "random", games=2000, deals=(2, 5))
    parts = {name: part.mean for name, part in score.by_deal.items() if part.mean}
    assert list(parts) == ["clubs", "last trick"]
    assert sum(parts.values()) == pytest.approx(score.mean)


def test_the_seed_fixes_the_score():
    first, again, other = (evaluate("fan_tan", "random", games=200, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_games_are_rounded_up_to_whole_sets_and_progress_is_reported():
    assert evaluate("fan_tan", "random", games=1, num_players=7).games == 14
    calls = []
    score = evaluate("fan_tan", "random", games=2049, progress=lambda *pair: calls.append(pair))
    assert (score.games, len(score.samples)) == (2052, 513)
    assert calls == [(2048, 2052), (2052, 2052)]


def test_an_env_brings_its_rules():
    rules = {"num_players": 5, "fouls": True}
    of_env = evaluate(MODULES["newmarket"].env(**rules), "random", games=50)
    assert of_env == evaluate("newmarket", "random", games=50, **rules)
    assert of_env != evaluate("newmarket", "random", games=50, num_players=5)


def test_a_function_plays_every_hand_of_each_set():
    layout, hands = MODULES["davoserjazz"].GAME.layout, []

    def lowest(observation):
        hand = layout.decode(observation)["hand"]
        if len(hand) == 17:
            hands.append(hand)
        return observation["action_mask"].argmax()

    evaluate("davoserjazz", lowest, games=6, num_players=3, deals=(1,))
    assert len(hands) == 6
    assert set(np.bincount(np.ravel(hands)).tolist()) == {0, 2}


def test_an_interval_is_students():
    estimate = Estimate.of(np.arange(11.0))
    assert estimate.mean == 5
    assert estimate.margin == pytest.approx(2.228, abs=0.002)
    assert str(estimate) == "+5.00 ± 2.23"


def test_about_95_percent_of_intervals_cover_a_long_match():
    """Fan-Tan's scores are the furthest from normal: the winner takes all."""
    truth = evaluate("fan_tan", "tips", "random", games=100_000, seed=1000).mean
    short = [evaluate("fan_tan", "tips", "random", games=200, seed=seed) for seed in range(300)]
    covered = np.mean([low <= truth <= high for low, high in (score.ci95 for score in short)])
    assert 0.915 <= covered <= 0.985  # 95 %, give or take 2.8 standard errors.


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"games": 0}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"num_players": 2}, "num_players must be"),
        ({"fouls": True}, "unknown option 'fouls'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(KorttiError, match=cause):
        evaluate("fan_tan", "tips", **options)


def test_the_seed_also_fixes_the_choices_of_a_loaded_policy():
    loaded = load_policy("random", "fan_tan")
    assert evaluate("fan_tan", loaded, games=200) == evaluate("fan_tan", "random", games=200)


def test_a_batch_has_the_same_deals_in_matches_of_any_length():
    few, short, long = (evaluate("fan_tan", "pretrained", games=4 * sets) for sets in (5, 32, 33))
    assert few.to_dict()["batches"] == short.to_dict()["batches"][:5] == list(few.samples)
    first, *others = long.to_dict()["batches"]
    assert (first, others) == (long.samples[[0, 32]].mean(), short.to_dict()["batches"][1:])
