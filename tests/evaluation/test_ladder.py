import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kortti import load_policy
from kortti_training.evaluation import Estimate, evaluate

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
    assert last_row.startswith("2. tips")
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
