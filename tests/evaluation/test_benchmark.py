import csv
import hashlib
import json
from pathlib import Path

import pytest

import kortti
from kortti import KorttiError, load_policy
from kortti_training import benchmark, evaluate
from kortti_training.evaluation import benchmarks

RELEASED = {
    "davoserjazz": "078fb6c950757c77",
    "fan_tan": "7b93ca89f671efad",
    "newmarket": "2ca1001a4cc57f0d",
}
# `random` in 8 games. If one of these changes, published scores do: that takes a new VERSION.
PINNED = {
    "davoserjazz_v0": {"tips": -16.0, "pretrained-0.2": -55.75},
    "fan_tan_v0": {"tips": -2.5, "pretrained-0.2": -2.125},
    "newmarket_v0": {"tips": -2.625, "pretrained-0.2": -6.75},
    "kuhn_poker_v0": {"random": 0.625},
    "leduc_poker_v0": {"random": -1.5},
    "hearts_v1": {"tips": -13.0},
    "spades_v0": {"tips": -98.75},
    "oh_hell_v0": {"tips": -3.6875},
    "gin_rummy_v0": {"tips": -49.875},
}


def test_the_sets_are_those_that_the_docs_publish():
    page = (Path(__file__).parents[2] / "docs/evaluation.md").read_text("utf-8")
    for game, opponents in benchmarks._SETS.items():
        listed = (f"`{o.name}`" + f" {o.games:,}" * bool(o.games) for o in opponents)
        assert f"| `{game}/{benchmarks.VERSION}` | {', '.join(listed)} |" in page


@pytest.mark.parametrize("game", PINNED)
def test_the_deals_and_the_bots_stay_as_they_are(game):
    result = benchmark(game, "random", only=[*PINNED[game]], games=8)
    assert {name: score.mean for name, score in result.scores.items()} == PINNED[game]


@pytest.mark.parametrize("game", RELEASED)
def test_the_sets_agents_are_those_of_the_second_release(game):
    file = load_policy("pretrained-0.2", game).file
    assert hashlib.sha256(file.read_bytes()).hexdigest().startswith(RELEASED[game])


def test_a_release_has_no_agent_for_a_later_game():
    with pytest.raises(KorttiError, match="had no agent for spades_v0"):
        load_policy("pretrained-0.2", "spades")


def test_a_users_policy_gets_what_eval_gives_in_every_format(run):
    Path("=a_b.py").write_text("def low(seen):\n    return seen['action_mask'].argmax()\n")
    files = "--table t.csv --table t.md --table t.tex"
    status, out, _ = run(f"kortti benchmark fan_tan =a_b.py:low --games 8 --json {files}")
    result, name = json.loads(out), "fan_tan_v0/1 (games=8)"
    assert (status, result["set"], result["left_out"]) == (0, name, {})
    assert result["versions"] == {"kortti": kortti.__version__}
    assert [*result["scores"]] == ["random", "tips", "search:64", "pretrained-0.2"]
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    for (spec, found), row in zip(result["scores"].items(), rows, strict=True):
        score = evaluate("fan_tan", "=a_b.py:low", spec, games=8, seed=result["seed"])
        assert found["ci95"] == [*score.ci95] and float(row["Score"]) == score.mean
        assert (row["Policy"], row["Set"]) == ("'=a_b.py:low", name)
        assert f"| {spec} | 8 | {score} |" in Path("t.md").read_text()
    assert r"Opponent in fan\_tan\_v0/1 (games=8) &" in Path("t.tex").read_text()


def test_poker_has_the_exact_exploitability(run):
    out = run("kortti benchmark kuhn_poker random --only Exploitability")[1]
    assert "The set is kuhn_poker_v0/1, with" in out and out.split()[-1] == "+0.4583"
    assert "Left out, as others were chosen: random, search:64." in out


def test_a_search_has_no_exploitability_but_keeps_its_scores():
    with pytest.warns(UserWarning, match="no exact strategy"):
        result = benchmark("kuhn_poker", "search:2", games=2)
    assert (result.exploitability, [*result.left_out]) == (None, ["exploitability"])
    assert [*result.scores] == ["random", "search:64"]


def test_an_outside_opponent_comes_with_its_version():
    pytest.importorskip("pyspiel")
    result = benchmark("gin_rummy", "random", only="simple-gin", games=8)
    assert result.scores["simple-gin"].ci95[1] < 0
    assert f"and OpenSpiel {result.to_dict()['versions']['OpenSpiel']}" in str(result.table())


def test_without_openspiel_its_opponent_is_named_as_left_out(monkeypatch):
    for module in ("evaluation.benchmarks", "extras"):
        monkeypatch.setattr(f"kortti_training.{module}.find_spec", lambda name: None)
    result = benchmark("spades", "tips", games=1)
    assert [*result.scores] == ["random", "tips", "search:64"]
    assert "extra is not installed: ismcts" in result.table().markdown()
    with pytest.raises(KorttiError, match="openspiel extra"):
        benchmark("spades", "tips", only="ismcts")


def test_other_rules_are_refused():
    with pytest.raises(KorttiError, match="usual rules"):
        benchmark(kortti.env("fan_tan", num_players=5), "tips")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tips --only ismcts", "has random, tips, search:64, pretrained-0.2, not 'ismcts'"),
        ("tips --games 0", "games must be"),
        ("tips --cores 0", "cores must be"),
        ("tipz", "did you mean 'tips'"),
        ("tips --table t.xlsx", ".csv, .md or .tex"),
        ("tips --table paper.tex", "choose another name"),
        ("tips --table paper.tex/t.md", "not a folder"),
    ],
)
def test_a_mistake_is_told_before_any_game(run, arguments, cause):
    Path("paper.tex").write_text("My paper")
    status, out, err = run(f"kortti benchmark fan_tan {arguments}")
    assert (status, out) == (2, "") and cause in err
