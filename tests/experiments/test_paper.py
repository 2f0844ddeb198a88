"""What a paper takes from a report: differences, curves, tables and the figure."""

import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from experiments.helpers import edit_json
from experiments.test_report import RUNS, change_settings, give_scores
from kortti import KorttiError
from kortti_training import report


@pytest.fixture
def scored(sample):
    """Seeds that differ by 2, on deals whose luck all share."""
    for name, skill in zip(RUNS, (0, 2, 5, 7), strict=True):
        give_scores(sample / name, [skill - 9, skill + 9])
    change_settings(sample.glob("ppo.epochs=1*"), {"ppo.learning_rate": 0.001})
    return sample


@pytest.mark.parametrize(
    "baseline",
    [
        ["ppo.epochs=1"],
        ["ppo.learning-rate=1e-3"],
        ["ppo.epochs=1", "ppo.learning_rate=.001"],
        ["ppo.epochs=1,ppo.learning_rate=0.001"],
        [f"sample/{RUNS[0]}"],
    ],
)
def test_the_difference_from_a_baseline_has_the_spread_of_both_and_no_shared_luck(
    kortti, scored, baseline
):
    flags = [f"--baseline={each}" for each in baseline]
    result = json.loads(kortti("report", scored, "--json", *flags).out)
    best, base = (group["minus_baseline"] for group in result["groups"])
    margin = 12.706 * 2**0.5
    assert (result["baseline"]["ppo.epochs"], base, best["mean"]) == (1, None, 5)
    assert best["ci95"] == pytest.approx([5 - margin, 5 + margin])
    assert "+5.00 ± 17.97" in kortti("report", scored, *flags).out
    assert report(scored).difference({"ppo.epochs": 2}, baseline[0]).to_dict() == best


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        ("ppo.epochs=3", "none of the groups: ppo."),
        ("ppo.epoch=1", "none of the groups"),
        ("sample", "2 groups, not one"),
        ("nowhere", "KEY=VALUE"),
    ],
)
def test_a_baseline_must_be_one_group(kortti, sample, baseline, cause):
    ran = kortti("report", sample, "--baseline", baseline)
    assert (ran.status, ran.out) == (2, "") and cause in ran.err


def test_one_seed_has_a_difference_but_no_interval(scored):
    result = report(*(scored / name for name in RUNS[1:]))
    assert "| +2.00 | -4.00 | 1 |" in result.table().markdown()
    with pytest.raises(KorttiError, match="two seeds"):
        result.difference(*result.groups)


def test_the_table_has_a_column_for_each_key(kortti, scored):
    change_settings(scored.glob("ppo.epochs=1*"), {"start_from": "=a|b_"})
    assert kortti("report", scored, *(f"--table=t.{k}" for k in ("csv", "md", "tex"))).status == 0
    best, other = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert (best["ppo.epochs"], best["start_from"], best["Minus the best"]) == ("2", "default", "")
    assert (other["start_from"], other["Minus the best"]) == ("'=a|b_", "-5.0")
    assert float(other["Score 95% low"]) == report(scored).groups[1].ci95[0]
    assert "| =a&#124;b&#95; |" in Path("t.md").read_text("utf-8")
    assert r"& $-5.00 \pm 17.97$ & $2$ \\" in Path("t.tex").read_text()


def test_json_has_the_curves_that_are_plotted(kortti, sample):
    for name, end in zip(RUNS[:2], (100, 200), strict=True):
        rows = f"decisions,metric,value\n0,score/vs_tips,-1\n{end},score/vs_tips,3\n"
        (sample / name / "metrics.csv").write_text(rows)
        edit_json(sample / name / "result.json", lambda d: d["settings"].pop("evaluation.seed"))
    folders = [sample / name for name in RUNS[:2]]
    curve = json.loads(kortti("report", *folders, "--json").out)["groups"][0]["curve"]
    assert (curve["decisions"], curve["mean"]) == ([0, 100], [-1, 2])
    assert (curve["seeds"], curve["scores"]) == ([3, 4], [[-1, 3], [-1, 1]])
    assert curve["ci95"] == [[-1, -1], pytest.approx([2 - 12.706, 2 + 12.706])]
    assert report(*folders).plot().axes[0].lines[0].get_xydata().tolist() == [[0, -1], [100, 2]]


def words_in(figure):
    figure.savefig(file := io.BytesIO(), format="svg")
    return "".join(ElementTree.fromstring(file.getvalue()).itertext())


def test_the_figure_can_be_relabelled_and_only_new_labels_are_maths(sample):
    change_settings(sample.glob("ppo*"), {"evaluation.against": "_a$b$\\$"})
    change_settings(sample.glob("ppo.epochs=2*"), {"start_from": "_c$d$"})
    figure = report(sample).plot()
    (axes,) = figure.axes
    axes.legend()
    assert "against _a$b$\\$" in words_in(figure) and "=_c$d$" in words_in(figure)
    axes.set_title(r"$\alpha$")
    legend = axes.legend(["One", "Two"])
    assert [h.get_color() for h in legend.legend_handles] == [x.get_color() for x in axes.lines]
    words = words_in(figure)
    assert "α" in words and "Two" in words and "$" not in words


def test_a_pdf_has_no_type_3_fonts_whoever_saves_it(sample, tmp_path):
    figure = report(sample).plot()
    figure.axes[0].set_xlabel(r"$\alpha$")
    figure.savefig(tmp_path / "curves.pdf")  # As `plot(file)` does too.
    data = (tmp_path / "curves.pdf").read_bytes()
    assert b"/Type3" not in data and b"/FontFile2" in data
