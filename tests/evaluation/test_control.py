import json

import numpy as np
import pytest

from kortti import KorttiError, load_policy
from kortti_training.evaluation import Estimate, evaluate


def agree(one, other):
    return abs(one.mean - other.mean) < 1.5 * np.hypot(one.margin, other.margin)


@pytest.mark.parametrize(
    ("game", "policy", "against", "rules"),
    [
        ("davoserjazz", "random", "tips", {"deals": (2, 3), "num_players": 5}),
        ("fan_tan", "random", ["tips", "search:1", "tips"], {"num_players": 4}),
        ("newmarket", "random", "tips", {"num_players": 3, "fouls": True}),
    ],
)
def test_a_control_keeps_the_expected_score(game, policy, against, rules):
    truth = evaluate(game, policy, against, games=4000, seed=1, **rules)
    score = evaluate(game, policy, against, games=160, control="tips", repeats=4, **rules)
    assert agree(score, truth) and score.margin < abs(truth.mean)
    assert sum(part.mean for part in score.by_deal.values()) == pytest.approx(score.mean)


def test_it_plays_the_same_games_and_has_less_luck_in_them():
    tips = load_policy("tips", "fan_tan")

    def nearly_tips(seen):
        highest = 52 - seen["action_mask"][:, ::-1].argmax(axis=1)
        return np.where(highest == 31, highest, tips(seen))

    nearly_tips.batched = True
    plain = evaluate("fan_tan", nearly_tips, games=400)
    score = evaluate("fan_tan", nearly_tips, games=400, control="tips", repeats=32)
    assert np.array_equal(score.by_seat[0].samples, plain.samples)
    assert score.margin < 0.75 * plain.margin
    assert agree(Estimate.of(score.samples - plain.samples), Estimate.of(np.zeros(2)))
    assert np.allclose(score.over_control.samples, score.samples)  # tips scores 0 against itself.


def test_a_policy_gains_nothing_over_itself():
    score = evaluate("fan_tan", "tips", "random", games=40, control="tips")
    assert not score.over_control.samples.any()
    assert agree(score, evaluate("fan_tan", "tips", "random")) and score.margin < 0.3


@pytest.mark.parametrize("repeats", [0, 1025, 2.5])
def test_the_repeats_have_limits(repeats):
    with pytest.raises(KorttiError, match="repeats"):
        evaluate("fan_tan", "tips", control="tips", repeats=repeats)


def test_the_command_reports_the_gain_and_the_plain_score(run):
    line = "kortti eval fan_tan random --control tips --repeats 4 --games 40"
    status, out, _ = run(f"{line} --json")
    report = json.loads(out)
    assert (status, report["control"]) == (0, "tips")
    assert f"gains {report['over_control']['mean']:+.2f}" in run(line)[1]


def test_a_search_finds_the_weakness_of_tips(run):
    attack = "kortti exploit davoserjazz tips --method think --rule deals=2"
    status, out, _ = run(f"{attack} --samples 32 --games 64 --json")
    assert status == 0 and json.loads(out)["ci95"][0] > 0.4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--method think --minutes 1", "--minutes"), ("--samples 4", "--method think")],
)
def test_a_flag_of_the_other_method_is_refused(run, flags, cause):
    status, _, errors = run(f"kortti exploit fan_tan tips {flags}")
    assert status == 2 and cause in errors


def test_a_control_that_would_take_days_is_refused():
    with pytest.raises(KorttiError, match="neither can be think"):
        evaluate("fan_tan", "tips", "think", control="tips")
