"""A run knows its opponents and its code by what their files hold."""

import shutil
import sys

import pytest

from kortti.networks import network
from kortti.policies.checkpoint import Checkpoint
from kortti_training import load_config, train
from kortti_training.config.contents import contents_of
from kortti_training.runs.state import FORMAT
from training.helpers import SAMPLES

CONFIG = SAMPLES / "config-v1.toml"
WEAK = SAMPLES / "run-v2" / "best.safetensors"
STRONG = network.shipped_file("fan_tan_v0-0.1.safetensors")

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def best_score(run):
    return Checkpoint.load(run / "best.safetensors").training["selection_score"]


@pytest.mark.parametrize("shipped", [False, True])
def test_best_is_scored_again_when_the_opponent_is_replaced(tmp_path, run, monkeypatch, shipped):
    rival = shutil.copy(WEAK, tmp_path / "fan_tan_v0.safetensors")
    monkeypatch.setattr(network, "shipped_file", tmp_path.joinpath)
    settings = {"evaluation.against": "pretrained" if shipped else rival, "evaluation.games": 400}
    first, easy = train(CONFIG, run, settings=settings), best_score(run)
    shutil.copy(STRONG, rival)
    resumed, fresh = train(run, resume=True), train(CONFIG, tmp_path / "fresh", settings=settings)
    assert best_score(run) == best_score(fresh.folder) < easy
    assert resumed.contents == fresh.contents != first.contents


def test_a_score_that_an_older_run_won_against_an_unknown_file_is_won_again(run):
    state = shutil.copytree(SAMPLES / "run-v1", run) / "state.safetensors"
    data = state.read_bytes()
    facts = FORMAT.facts(data, state) | {"best_score": 99}
    facts["config"]["evaluation.against"] = "pretrained"
    state.write_bytes(FORMAT.to_bytes(FORMAT.tensors(data, state), facts))
    (run / "config.toml").unlink()
    train(run, resume=True)
    assert best_score(run) < 10


def test_a_digest_follows_the_content_and_not_the_place(tmp_path, monkeypatch):
    def digests(folder, helper="SCALE = 1", rival=WEAK):
        monkeypatch.setattr(sys, "path", list(search_path))
        (folder := tmp_path / folder).mkdir()
        (folder / "scale.py").write_text(helper)
        (folder / "mine.py").write_text("def reward(decisions):\n    import scale\n")
        rival = shutil.copy(rival, folder / "rival.safetensors")
        specs = ["tips", rival, f"{rival}:sample", f"think:4:{rival}", "pretrained-0.1"]
        changes = {"opponents.specs": specs, "ppo.reward": f"{folder}/mine.py:reward"}
        return list(contents_of(load_config(CONFIG, changes)).values())

    search_path = sys.path
    first, other = digests("first"), digests("other", "SCALE = -1", STRONG)
    assert digests("moved") == first and len(set(first)) == 5
    assert set(first) & set(other) == {first[3]} == {other[0]}
