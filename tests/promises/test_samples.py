"""Stored files of the formats and architectures that came after the first release."""

import json
import shutil

import pytest

from kortti import load_policy
from kortti_training import evaluate, report, train
from promises.release import SAMPLES
from training.helpers import weights

# Each was made from config-v1.toml, with the game and the network's kind changed.
SCORES = {"davoserjazz-cards-v1": -29.975, "fan_tan-history-v1": -1.25, "fan_tan-tells-v1": -1.45}
# Briefly trained general networks: one with features, and one that draws its moves.
SCORES |= {"fan_tan-general-v2": 0.8, "leduc_poker-general-v2": 0.525}


@pytest.mark.parametrize(("file", "game"), [(file, file.split("-")[0]) for file in SCORES])
def test_a_checkpoint_makes_the_moves_that_it_made(file, game):
    policy = load_policy(SAMPLES / f"{file}.safetensors", game)
    score = evaluate(game, policy, games=40, **({"ace_low": True} if game == "fan_tan" else {}))
    assert score.mean == pytest.approx(SCORES[file])


@pytest.mark.parametrize("name", ["run-v2", "run-v3"])  # With results of versions 1 and 2.
def test_a_stored_run_is_reported_and_resumes(tmp_path, name):
    sample, run = SAMPLES / name, tmp_path / "run"
    shutil.copytree(sample, run)
    [group] = report(run).groups
    assert group.mean == json.loads((sample / "result.json").read_text())["mean"]
    assert weights(train(run, resume=True).latest) == weights(sample / "latest.safetensors")
    assert train(run, settings={"decisions": 2000}, resume=True).decisions >= 2000
    assert (run / "metrics.csv").read_bytes().startswith((sample / "metrics.csv").read_bytes())
