"""A run knows its opponents and its code by what their files hold."""

import json
import shutil
import sys

import pytest

from kortti import KorttiError
from kortti.networks import network
from kortti.policies.checkpoint import Checkpoint
from kortti_training import load_config, report, train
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


def older_run(sample, run, settings, **more_facts):
    state = shutil.copytree(SAMPLES / sample, run) / "state.safetensors"
    data = state.read_bytes()
    facts = FORMAT.facts(data, state) | more_facts
    facts["config"] |= settings
    state.write_bytes(FORMAT.to_bytes(FORMAT.tensors(data, state), facts))
    (run / "config.toml").unlink()


def test_a_score_that_an_older_run_won_against_a_replaced_agent_is_won_again(run):
    older_run("run-v1", run, {"evaluation.against": "pretrained"}, best_score=99)
    train(run, resume=True)
    assert best_score(run) < 10


@pytest.mark.parametrize(
    ("sample", "then", "now", "is_changed"),
    [
        ("run-v2", "pretrained", "pretrained", True),
        ("run-v2", "pretrained", "pretrained-0.2", False),
        ("run-v2", "pretrained:sample", "pretrained-0.2:sample", False),
        ("run-v1", "pretrained", "pretrained-0.2", True),
        ("run-v1", "pretrained", "pretrained-0.1", False),
    ],
)
def test_an_older_run_knows_which_shipped_agent_it_met(run, sample, then, now, is_changed):
    older_run(sample, run, {"opponents.specs": [then]})
    more = {"opponents.specs": [now], "decisions": 3 * load_config(SAMPLES / sample).decisions}
    result = train(run, settings=more, resume=True)
    assert result.earlier_settings.get("opponents.specs") == ([[then]] if is_changed else None)


def test_an_older_run_knows_its_start_by_the_new_name(run):
    older_run("run-v2", run, {"start_from": "pretrained"})
    more = {"decisions": 3 * load_config(SAMPLES / "run-v2").decisions}
    with pytest.raises(KorttiError, match="has start_from = pretrained, which"):
        train(run, settings=more | {"start_from": "pretrained-0.1"}, resume=True)
    result = train(run, settings=more | {"start_from": "pretrained-0.2"}, resume=True)
    assert "start_from" not in result.earlier_settings


@pytest.mark.parametrize("spec", ["pretrained", "think:4"])
def test_a_report_keeps_apart_an_older_result_against_the_agent_of_its_time(tmp_path, spec):
    old = json.loads((SAMPLES / "run-v2" / "result.json").read_text())
    old["settings"]["evaluation.against"] = spec
    digests = contents_of(load_config(CONFIG, {"evaluation.against": spec}))
    new = old | {"version": 2, "contents": digests}
    for seed, result in enumerate([old, old, new]):
        (folder := tmp_path / str(seed)).mkdir()
        (folder / "result.json").write_text(json.dumps(result | {"seed": seed}))
    found = report(tmp_path)
    assert sorted([run.seed for run in group.runs] for group in found.groups) == [[0, 1], [2]]
    assert found.warnings[0].endswith("they differ in evaluation.against")


def test_an_older_result_keeps_the_defaults_of_its_time(tmp_path):
    result = json.loads((SAMPLES / "run-v2" / "result.json").read_text())
    duel = {"game": "kuhn_poker_v0", "players": [2], "network.kind": "mine.py:Net"}
    kept = ("decisions", "evaluation.games", "evaluation.final_games")
    result["settings"] = {key: result["settings"][key] for key in kept} | duel
    (tmp_path / "result.json").write_text(json.dumps(result))
    settings = report(tmp_path).common_settings
    assert [settings[key] for key in ("draws", "ppo.magnet", "ppo.rare_actions")] == [False, 0, 0]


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
