import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from experiments.helpers import edit_json, trials
from kortti import KorttiError
from kortti_training import report
from kortti_training.evaluation import Estimate, Score
from kortti_training.experiments.intervals import interval
from training.helpers import SAMPLES, contents

RUNS = [f"ppo.epochs={epochs}_seed={seed}" for epochs in (1, 2) for seed in (3, 4)]


def change_settings(runs, changes):
    for run in runs:
        edit_json(run / "result.json", lambda data: data["settings"].update(changes))


def give_scores(run, *counts, batches=True):
    """Write the score of these sets, for each player count."""
    scores = [Score(**vars(Estimate.of(np.array(sets))), games=0, by_deal={}) for sets in counts]
    mean, margin = np.mean([(score.mean, score.margin) for score in scores], axis=0)
    parts = {n: score.to_dict() if batches else {} for n, score in enumerate(scores, 3)}
    changes = {"mean": mean, "ci95": [mean - margin, mean + margin], "scores": parts}
    edit_json(run / "result.json", lambda data: data.update(changes))


def test_seeds_that_agree_still_have_the_luck_of_the_deals_which_a_difference_loses(kortti, sample):
    for name, skill in zip(RUNS, (1, 1, 5, 5), strict=True):
        give_scores(sample / name, [skill - 2, skill + 2], [skill, skill, skill])
    ran = kortti("report", sample, "--json")
    best, worst = json.loads(ran.out)["groups"]
    assert (ran.status, ran.err) == (0, "")
    assert (best["settings"], best["seeds"], best["mean"]) == ({"ppo.epochs": 2}, 2, 5)
    assert worst["ci95"] == pytest.approx([1 - 12.706, 1 + 12.706])
    assert (best["minus_best"], worst["minus_best"]) == (None, {"mean": -4, "ci95": [-4, -4]})
    assert "+1.00 ± 12.71 -4.00 ± 0.00 2 ppo" in " ".join(kortti("report", sample).out.split())


@pytest.mark.parametrize(("deals", "margin"), [(0, 12.706 * 2**0.5), (None, 12.706)])
def test_results_without_batches_have_their_own_margins_added_if_they_share_deals(
    sample, deals, margin
):
    for name, skill in zip(RUNS[:2], (1, 3), strict=True):
        give_scores(sample / name, [skill - 1, skill + 1], batches=False)
        change_settings([sample / name], {"evaluation.seed": deals})
    (group,) = report(*(sample / name for name in RUNS[:2])).groups
    assert group.ci95 == pytest.approx((2 - margin, 2 + margin))


@pytest.mark.parametrize(
    ("seeds", "by_seed", "by_deal", "by_both", "most"),
    [(2, 0, 1, 0, 0.98), (2, 1, 1, 1, 1), (3, 0.3, 1, 0.3, 1), (5, 0, 0, 1, 0.99)],
)
def test_intervals_cover_the_truth(sample, seeds, by_seed, by_deal, by_both, most):
    """Two groups whose true scores are zero, with errors of the mean from three sources."""
    run, random, covered = report(sample).groups[0].runs[0], np.random.default_rng(0), []

    def group(deals):
        luck = by_deal * (deals + 0.3 * random.normal(size=32))
        luck = (luck + by_both * random.normal(size=(seeds, 32))) * 32**0.5
        table = luck + by_seed * random.normal(size=(seeds, 1))
        return [replace(run, mean=row.mean(), batches=row) for row in table]

    for deals in random.normal(size=(400, 32)):
        one, other = group(deals), group(deals)
        covered.append([abs(e.mean) <= e.margin for e in (interval(one), interval(one, other))])
    score, difference = np.mean(covered, axis=0)
    assert min(score, difference) >= 0.925 and score <= most  # 2.3 standard errors below 95 %.


def test_a_band_has_the_luck_of_the_curves_own_fewer_games(sample, tmp_path, monkeypatch):
    bands = []
    monkeypatch.setattr("matplotlib.axes.Axes.fill_between", lambda *a, **k: bands.append(a[2:]))
    for run in (sample / name for name in RUNS[:2]):
        give_scores(run, [-1, 1])
        change_settings([run], {"evaluation.games": 8, "evaluation.final_games": 32})
        (run / "metrics.csv").write_text("decisions,metric,value\n0,score/vs_tips,0")
    report(*(sample / name for name in RUNS[:2])).plot(tmp_path / "curves.svg")
    assert np.ravel(bands) == pytest.approx([-2 * 12.706, 2 * 12.706])


def test_runs_are_found_at_any_depth_and_inside_other_runs(sample, tmp_path):
    deep = tmp_path / "top/a/b/c/d/e/f"
    shutil.copytree(sample / RUNS[0], deep)
    shutil.copytree(sample / RUNS[1], deep / "inner")
    shutil.copytree(sample / RUNS[2], tmp_path / "top/.Trash-1000/deleted")
    if os.name != "nt":
        (deep / "loop").symlink_to(tmp_path / "top")
    result = report(tmp_path / "top")
    assert [run.folder for group in result.groups for run in group.runs] == [deep, deep / "inner"]
    assert not result.left_out


def test_one_seed_has_no_interval(kortti, sample):
    (group,) = json.loads(kortti("report", sample / RUNS[0], "--json").out)["groups"]
    assert (group["settings"], group["seeds"], group["ci95"]) == ({}, 1, None)
    table = kortti("report", sample / RUNS[0]).out
    assert "no interval" in table and "±" not in table


def test_no_run_counts_twice(sample, tmp_path):
    shutil.copytree(sample / RUNS[0], tmp_path / "z-copy")
    result = report(sample, sample / RUNS[1], tmp_path)
    assert [group.seeds for group in result.groups] == [2, 2]
    assert [(run.folder.name, run.status) for run in result.left_out] == [("z-copy", "repeated")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('{"mean": NaN}', "not JSON"),
        ("[]", "not a kortti-result"),
        ('{"format": "kortti-result", "version": 3}', "upgrade"),
        ('{"format": "kortti-result", "version": 1}', "missing or wrong"),
    ],
    ids=lambda text: text[:20],
)
def test_runs_without_a_good_result_are_named(kortti, sample, text, cause):
    (sample / RUNS[0] / "result.json").write_text(text)
    shutil.rmtree(sample / RUNS[1])
    ran = kortti("report", sample)
    damaged, missing = ran.err.splitlines()
    assert ran.status == 0 and "2  ppo.epochs=2" in ran.out
    assert RUNS[0] in damaged and cause in damaged
    assert RUNS[1] in missing and "not begun" in missing


def test_a_released_run_is_named_and_left_as_it_is(kortti, sample):
    before = contents(SAMPLES / "run-v1")
    ran = kortti("report", SAMPLES / "run-v1", sample, "--json", "--logdir", "board")
    (old,) = json.loads(ran.out)["left_out"]
    assert old["status"] == "unscored" and "--resume" in old["reason"]
    assert contents(SAMPLES / "run-v1") == before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"players": [5]}, "differ in players"),
        ({"rules.ace_low": True}, "differ in rules.ace_low"),
        ({"evaluation.against": "random"}, "differ in evaluation.against"),
        ({"evaluation.seed": 9}, "different deals"),
    ],
)
def test_groups_that_were_scored_differently_get_a_warning(kortti, sample, changes, cause):
    change_settings(sample.glob("ppo.epochs=2*"), changes)
    assert cause in kortti("report", sample).err


def test_a_folder_without_runs_is_a_mistake(kortti, tmp_path):
    assert kortti("report", tmp_path).status == kortti("report", "nowhere").status == 2


def test_a_stored_sweep_cannot_name_folders_elsewhere(sample):
    edit_json(sample / "sweep.json", lambda data: data["settings"].update({"../x": {}}))
    (problem,) = report(sample).left_out
    assert "sweep.json is damaged" in problem.reason


def test_the_plot_keeps_text_as_text(sample, tmp_path):
    change_settings(sample.glob("ppo.epochs=2*"), {"start_from": "$\\oops{$ <b>\x1b"})
    (sample / RUNS[0] / "metrics.csv").write_text("a,b\n1,2\n")
    with pytest.warns(UserWarning, match="metrics.csv is damaged"):
        report(sample).plot(tmp_path / "curves.svg")
    words = "".join(ElementTree.parse(tmp_path / "curves.svg").getroot().itertext())
    assert "$\\oops{$ <b>\\x1b" in words and "2 seeds" in words and "1 seed, no band" in words


def test_the_curve_is_the_score_against_the_runs_own_opponent(sample):
    rows = ["0,0,score/vs_mine,1", "0,0,score/vs_tips,7", "9,1,ppo/loss,3", "9,1,score/vs_mine,2"]
    text = "\r\n".join(["\ufeffdecisions,seconds,metric,value", *rows, "9,1,score/vs_tips,8"])
    (sample / RUNS[0] / "metrics.csv").write_bytes(text.encode())
    assert report(sample / RUNS[0]).groups[0].runs[0].curve() == {0: 1, 9: 2}


def test_a_plot_replaces_only_a_plot(sample, tmp_path):
    result, picture, paper = report(sample), tmp_path / "curves.png", tmp_path / "paper.pdf"
    for file in (picture, paper, tmp_path / "curves.svg") * 2:
        result.plot(file)
    assert Image.open(picture).width > 500
    Image.new("RGB", (1, 1)).save(picture)
    paper.write_bytes(b"%PDF-1.5\n" + paper.read_bytes())
    for file in (picture, paper, sample / "sweep.json"):
        before = file.read_bytes()
        with pytest.raises(KorttiError):
            result.plot(file)
        assert file.read_bytes() == before


def test_hparams_have_each_run_once_and_leave_the_runs_alone(kortti, sample, tmp_path):
    before = contents(sample)
    for _ in range(2):
        kortti("report", sample, "--logdir", "board")
    means = [json.loads((sample / name / "result.json").read_text())["mean"] for name in RUNS]
    found = trials(tmp_path / "board")
    assert [f"ppo.epochs={s['ppo.epochs']:.0f}_seed={s['seed']:.0f}" for s, _ in found] == RUNS
    assert [score for _, score in found] == pytest.approx(means)
    assert contents(sample) == before


def test_a_key_that_only_some_runs_set_is_a_column_of_text_in_hparams(sample):
    change_settings(sample.glob("ppo.epochs=2*"), {"rules.ace_low": True})
    report(sample).write_hparams(sample)
    assert [s["rules.ace_low"] for s, _ in trials(sample)] == ["default"] * 2 + ["true"] * 2


def test_seeds_with_unlike_evaluations_are_plotted_together(sample, tmp_path):
    rows = "decisions,seconds,metric,value\n0,0,score/vs_tips,1\n900,1,score/vs_tips,2\n"
    (sample / RUNS[0] / "metrics.csv").write_text(rows)
    report(sample).plot(tmp_path / "curves.svg")
    assert (tmp_path / "curves.svg").read_text().count("(2 seeds)") == 2


def test_a_report_needs_no_torch_no_backend_of_matplotlib_and_no_stored_code(sample, tmp_path):
    (tmp_path / "trap.py").write_text("raise SystemExit(9)")
    change_settings(sample.glob("ppo*"), {"ppo.loss": "trap:f", "network.kind": "trap.py:Net"})
    code = "import sys; sys.modules['torch'] = None\nfrom kortti_app.cli import main; main()"
    command = [sys.executable, "-c", code, "report", sample, SAMPLES / "run-v1", "--plot", "p.png"]
    variables = os.environ | {"MPLBACKEND": "no_such_backend"}
    ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert ran.returncode == 0 and "ppo.epochs=2" in ran.stdout, ran.stderr
    assert Image.open(tmp_path / "p.png").width > 500
