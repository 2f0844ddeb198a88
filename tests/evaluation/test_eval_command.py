import io
import json
import sys
from pathlib import Path

import pytest

from kortti_training.evaluation import evaluate


def test_json_has_the_score_and_the_setting(run):
    status, out, _ = run(
        "kortti eval Seiska tips --against random --players 5 --games 201 --seed 3 "
        "--rule ace_low=true --rule payout=3,1 --json"
    )
    rules = {"num_players": 5, "ace_low": True, "payout": [3, 1]}
    score, result = (
        evaluate("fan_tan", "tips", "random", games=201, seed=3, **rules),
        json.loads(out),
    )
    assert status == 0
    assert (result["mean"], tuple(result["ci95"]), result["games"]) == (score.mean, score.ci95, 205)
    assert result["rules"] == rules | {"games": 1}
    assert result["game"] == "fan_tan_v0"


def test_text_has_the_score_by_kind_of_deal(run):
    status, out, _ = run("kortti eval davoserjazz random --games 100")
    score = evaluate("davoserjazz", "random", games=100)
    assert status == 0
    assert f"random against tips, Davoserjazz for 4: {score} chips" in out
    assert f"queens {score.by_deal['queens']}" in " ".join(out.split())


def test_logdir_gets_the_score(run, events):
    result = json.loads(run("kortti eval fan_tan random --games 100 --logdir logs --json")[1])
    logged = events("logs/eval")
    [score] = logged.Scalars("score/fan_tan/random_vs_tips/4_players")
    [low] = logged.Scalars("score_interval/fan_tan/random_vs_tips/4_players/low")
    assert (score.value, low.value) == pytest.approx((result["mean"], result["ci95"][0]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("newmarkt tips", "did you mean 'newmarket'"),
        ("fan_tan tipz", "did you mean 'tips'"),
        ("fan_tan tips --against search:0", "from 1 to 100000"),
        ("fan_tan tips --players 8", "from 3 to 7"),
        ("fan_tan tips --games 0", "games must be"),
        ("fan_tan tips --seed -1", "seed must be"),
        ("fan_tan tips --rule ace_low", "KEY=VALUE"),
        ("fan_tan tips --rule ace_lo=true", "did you mean 'ace_low'"),
        ("fan_tan tips --rule ace_low=3", "true or false"),
        ("fan_tan notes.txt", "notes.txt"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(run, arguments, cause):
    Path("notes.txt").write_text("not a checkpoint")
    status, out, err = run(f"kortti eval {arguments}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_logdir_that_is_a_file_is_refused(run, events):
    Path("logs").touch()
    status, _, err = run("kortti eval fan_tan tips --logdir logs")
    assert status == 2
    assert "logs" in err


@pytest.mark.parametrize("line", ["eval fan_tan random", "ladder fan_tan random tips"])
def test_an_interval_is_readable_in_ascii(run, monkeypatch, line):
    stdout = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    assert run(f"kortti {line} --games 8")[0] == 0
    out = stdout.buffer.getvalue()
    assert b" +/- " in out and b"?" not in out


def test_two_player_counts_are_refused(run):
    status, _, err = run("kortti eval fan_tan tips --players 3 --rule num_players=5")
    assert (status, err) == (2, "error: --players 3 contradicts --rule num_players=5\n")


def test_a_tilde_in_the_logdir_is_the_home_folder(run, events, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert run("kortti eval fan_tan tips --games 8 --logdir=~/logs")[0] == 0
    assert events(tmp_path / "home/logs/eval").Tags()["scalars"]


@pytest.mark.parametrize("line", ["eval seiska tips", "ladder seiska tips", "exploit seiska tips"])
def test_a_bad_count_of_games_is_named_as_it_was_typed(run, line):
    if line.startswith("exploit"):
        pytest.importorskip("torch")
    status, _, err = run(f"kortti {line} --games 0")
    assert status == 2 and err.startswith("error: games must be a whole number from 1")
