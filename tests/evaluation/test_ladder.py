import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kortti import load_policy
from kortti_training.evaluation import Estimate, Score, evaluate, ladder

CHECKPOINT = Path(__file__).parents[1] / "samples" / "checkpoint-v1.safetensors"


def make_run(ages):
    Path("night/snapshots").mkdir(parents=True)
    for age in ages:
        shutil.copy(CHECKPOINT, f"night/snapshots/{age:012}.safetensors")


def entrants(run, arguments):
    return json.loads(run(f"kortti ladder davoserjazz {arguments} --games 1 --json")[1])["policies"]


def test_each_cell_is_what_eval_gives(run):
    specs = ["random", "tips", "search:2"]
    options = "--games 100 --seed 4 --players 5 --rule ace_low=true --json"
    result = json.loads(run(f"kortti ladder fan_tan {' '.join(specs)} {options}")[1])
    assert (result["policies"], result["games"]) == (specs, 100)
    for row, policy in enumerate(specs):
        scores = {
            column: evaluate(
                "fan_tan", policy, spec, games=100, seed=4, num_players=5, ace_low=True
            )
            for column, spec in enumerate(specs)
            if column != row
        }
        cells = [scores[column].to_dict() if column != row else None for column in range(3)]
        assert result["scores"][row] == cells
        overall = Estimate.of(sum(score.samples for score in scores.values()) / 3)
        assert result["overall"][row] == overall.to_dict()


def test_text_has_every_interval(run):
    status, out, _ = run("kortti ladder fan_tan random tips --games 400")
    last_row = " ".join(out.splitlines()[-1].split())
    assert status == 0
    assert last_row.startswith("2 tips")
    assert last_row.endswith(f"{evaluate('fan_tan', 'tips', 'random', games=400)} -")


def test_the_heat_map_is_blue_for_wins_and_red_for_losses(run, events):
    run("kortti ladder fan_tan random tips --games 400 --logdir logs")
    [logged] = events("logs/ladder").Images("ladder/fan_tan/4_players")
    pixels = np.asarray(Image.open(io.BytesIO(logged.encoded_image_string))).astype(int)
    blueness = pixels[..., 2] - pixels[..., 0]
    wins, losses = np.argwhere(blueness > 50), np.argwhere(blueness < -50)
    assert min(len(wins), len(losses)) > 2000
    assert wins[:, 0].min() > losses[:, 0].max()
    assert wins[:, 1].max() < losses[:, 1].min()


def test_a_long_run_is_thinned_evenly(run):
    make_run(range(1000, 10_000, 1000))
    Path("night/snapshots/notes.safetensors").touch()
    expected = ["night@1,000", "night@5,000", "night@9,000"]
    assert entrants(run, "night tips --snapshots 3") == [*expected, "tips"]
    assert entrants(run, "tips night/snapshots --snapshots 1") == ["tips", "night/snapshots@9,000"]


def test_runs_are_labelled_as_they_were_typed(run, run_named, events, recwarn):
    def heat_map(name):
        run_named(name)
        run(f"kortti ladder davoserjazz {name} tips --games 1 --logdir {name}/logs")
        [logged] = events(f"{name}/logs/ladder").Images("ladder/davoserjazz/4_players")
        return logged.encoded_image_string

    assert heat_map("hyvä") != heat_map("hyvå")  # A box in place of each would be the same.
    for name in ("hyvä/seed0", "hyvå/seed0"):
        run_named(name)
    labels = entrants(run, "hyvä/seed0 hyvå/seed0/")
    assert [label.partition("@")[0] for label in labels] == ["hyvä/seed0", "hyvå/seed0"]
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_the_latest_checkpoint_joins_unless_it_is_a_snapshot(run):
    age = load_policy(CHECKPOINT, "davoserjazz").decisions_trained
    make_run([age + 1])
    shutil.copy(CHECKPOINT, "night/latest.safetensors")
    expected = [f"night@{age:,}", f"night@{age + 1:,}"]
    assert entrants(run, "night") == expected
    shutil.copy(CHECKPOINT, f"night/snapshots/{age:012}.safetensors")
    assert entrants(run, "night") == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tips", "2 to 32 policies"),
        ("tips " * 33, "these specs give 33"),
        ("tips randon", "did you mean 'random'"),
        ("tips .", "not a run folder"),
        ("tips random --games 0", "games must be"),
        ("tips random --snapshots 0", "snapshots must be"),
        ("tips random --seed -1", "seed must be"),
        ("tips night", "davoserjazz"),
    ],
)
def test_a_mistake_gets_status_2_and_writes_nothing(run, arguments, cause):
    if "night" in arguments:
        make_run([1])
    status, out, err = run(f"kortti ladder fan_tan {arguments} --logdir logs")
    assert (status, out, Path("logs").exists()) == (2, "", False)
    assert cause in err


def make_sweep(name):
    """Two settings with two seeds each, whose agents are of three strengths."""
    shutil.copytree(Path(__file__).parents[1] / "experiments/samples/sweep-v1", name)
    shipped = [load_policy(f"pretrained-0.{n}", "davoserjazz").file for n in (1, 2)]
    files = [CHECKPOINT, shipped[0], shipped[1], shipped[0]]
    for folder, file in zip(sorted(Path(name).glob("ppo*")), files, strict=True):
        shutil.copy(file, folder / "best.safetensors")


@pytest.mark.filterwarnings("ignore:.*was trained")
def test_a_sweep_is_a_pool_of_seeds_for_each_setting(run):
    make_sweep("_a$b$")
    files = "--table t.csv --table t.tex --plot p.svg"
    result = json.loads(run(f"kortti ladder davoserjazz _a$b$ tips --games 8 --json {files}")[1])
    row = result["policies"].index("_a$b$ ppo.epochs=1")
    assert (result["seeds"], result["games"]) == ([2, 2, 1], 8)
    folders = [f"_a$b$/ppo.epochs=1_seed={seed}" for seed in (3, 4)]
    means = [evaluate("davoserjazz", folder, "tips", games=8).mean for folder in folders]
    cell = result["scores"][row][2]
    assert cell["by_seeds"] == [[mean] for mean in means] and cell["games"] == 16
    assert cell["mean"] == pytest.approx(np.mean(means))
    assert cell["ci95"][1] - cell["mean"] >= Estimate.of(np.array(means)).margin * 0.999 > 0
    assert np.shape(result["scores"][0][1]["by_seeds"]) == (2, 2)
    written = [*csv.DictReader(Path("t.csv").read_text().splitlines())][row]
    assert float(written["Against 3 95% high"]) == cell["ci95"][1]
    assert (written["Seeds"], written[f"Against {row + 1}"]) == ("2", "")
    assert r"\_a\$b\$ ppo.epochs=1 &" in Path("t.tex").read_text()
    assert ". _a$b$ ppo.epochs=1<" in Path("p.svg").read_text("utf-8")


@pytest.mark.filterwarnings("ignore:.*was trained")
def test_runs_of_a_sweep_without_a_result_are_left_out_aloud(run):
    make_sweep("s")
    Path("s/ppo.epochs=1_seed=3/result.json").unlink()
    with pytest.warns(UserWarning, match="leaves out 1 of the runs"):
        out = run("kortti ladder davoserjazz s --games 1 --json")[1]
    assert sorted(json.loads(out)["seeds"]) == [1, 2]
    for file in Path("s").glob("*/result.json"):
        file.unlink()
    status, _, err = run("kortti ladder davoserjazz s tips")
    assert status == 2 and "no result for 4 of the runs" in err


@pytest.mark.parametrize(
    ("by_own", "by_other", "by_deal", "by_match"),
    [(1, 0, 0.1, 0.1), (0, 1, 0.1, 0.1), (0, 0, 1, 0.1), (0, 0, 0, 1)],
)
def test_pooled_intervals_cover_the_truth(monkeypatch, by_own, by_other, by_deal, by_match):
    """Two settings of three seeds whose true score is zero, with errors from four sources."""
    random, covered = np.random.default_rng(0), []

    def play(game, rules, hero, other, **_):
        luck = (deals + by_match * random.normal(size=16)) * 4
        return Score(**vars(Estimate.of(hero[0] + other[1] + luck)), games=16, by_deal={})

    monkeypatch.setattr(ladder, "load_sides", lambda game, rules, *sides: sides[:2])
    monkeypatch.setattr(ladder, "play_match", play)
    for _ in range(100):
        deals = by_deal * random.normal(size=16)
        pools = [ladder.Pool(n, random.normal(size=(3, 2)) * [by_own, by_other]) for n in "ab"]
        result = ladder.play_ladder(None, None, pools, games=16)
        covered.append([abs(e.mean) <= e.margin for e in (result.scores[0, 1], result.overall(0))])
    assert np.mean(covered, axis=0).min() >= 0.9  # 2.3 standard errors below 95 %.
