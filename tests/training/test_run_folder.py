import shutil
from itertools import pairwise

import pytest

from kortti.policies.checkpoint import Checkpoint
from kortti_training import load_config, train
from kortti_training.runs.state import RunState, Snapshot
from training.helpers import (
    CHECKPOINT,
    SAMPLES,
    all_weights,
    contents,
    curves,
    weights,
    write_config,
)


@pytest.fixture
def finished(unbroken, run):
    return shutil.copytree(unbroken.folder, run)


def test_the_command_reports_and_fills_the_folder(kortti, config, tmp_path, unbroken):
    ran, folder = kortti("train", config), tmp_path / "runs" / "small"
    assert ran.status == 0
    assert f"Score against tips, 4 players: {unbroken.scores[4]}" in ran.out
    assert "tensorboard --logdir runs/small" in ran.out
    assert load_config(folder / "config.toml") == load_config(config)
    assert all_weights(folder) == all_weights(unbroken.folder)


def test_without_out_a_run_takes_a_free_folder_and_resume_the_last(kortti, config):
    assert "runs/small/best" in kortti("train", config, "--set", "decisions=1").out
    assert "runs/small-2/best" in kortti("train", config, "--set", "decisions=1").out
    assert "runs/small-2/best" in kortti("train", config, "--resume").out


@pytest.mark.parametrize("source", ["run", "run/config.toml"])
def test_a_run_resumes_from_its_own_folder(kortti, finished, tmp_path, source):
    assert "Best checkpoint: run/best.safetensors" in kortti("train", source, "--resume").out
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "already holds a run: add --resume"),
        (("--resume", "--seed", 4), "seed = 3, which --resume cannot change to 4"),
        (("--resume", "--set", "game=fan_tan"), "cannot change to fan_tan_v0"),
        (("--resume", "--set", "network.width=16"), "--start-from"),
        (("--resume", "--opponent", "gone.safetensors"), "gone.safetensors"),
    ],
)
def test_a_refusal_leaves_a_run_as_it_was(kortti, config, finished, flags, message):
    before = contents(finished)
    refused = kortti("train", config, "--out", finished, *flags)
    assert (refused.status, contents(finished)) == (2, before)
    assert message in refused.err


@pytest.mark.parametrize(
    ("file", "flags", "message"),
    [
        ("run", (), "is a file, not a folder"),
        ("run/best.safetensors", (), "which a run would overwrite"),
        ("run/config.toml", ("--resume",), "which a run would overwrite"),
        ("run/notes.txt", ("--resume",), "holds no run to --resume"),
        ("run/state.safetensors", ("--resume",), "not a kortti run state"),
    ],
)
def test_other_folders_are_refused(kortti, config, tmp_path, file, flags, message):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("mine")
    before = contents(tmp_path)
    refused = kortti("train", config, "--out", "run", *flags)
    assert (refused.status, contents(tmp_path)) == (2, before)
    assert message in refused.err


def test_a_second_trainer_is_refused(kortti, config, run, unbroken):
    refusals = []

    def intrude(_status):
        refusals.append(kortti("train", config, "--out", run, "--resume"))

    train(config, run, on_status=intrude)
    assert {(r.status, "another process is training" in r.err) for r in refusals} == {(2, True)}
    assert all_weights(run) == all_weights(unbroken.folder)


def test_resuming_a_finished_run_changes_nothing(config, finished, unbroken):
    assert train(config, finished, resume=True).scores == unbroken.scores
    assert all_weights(finished) == all_weights(unbroken.folder)
    assert curves(finished) == curves(unbroken.folder)


def test_a_finished_run_takes_more_budget(config, finished, unbroken):
    longer = train(config, finished, settings={"decisions": 4000}, resume=True)
    assert 4000 <= longer.decisions < 5000
    assert weights(longer.latest) != weights(unbroken.latest)
    before, after = (curves(f)["ppo/entropy/tricks"] for f in (unbroken.folder, finished))
    assert after[: len(before)] == before and after[-1][0] == longer.decisions
    assert train(config, finished, resume=True).config.decisions == 4000


def test_the_budget_can_change_its_kind(config, finished, unbroken):
    minutes = (unbroken.seconds + 0.01) / 60
    longer = train(config, finished, settings={"minutes": minutes}, resume=True)
    assert (longer.config.minutes, longer.config.decisions) == (minutes, None)
    assert longer.decisions > unbroken.decisions


def test_resuming_keeps_flags_and_takes_edits(tmp_path, run):
    config = write_config(tmp_path / "edited.toml", decisions=1)
    train(config, run, settings={"ppo.epochs": 2}, opponents=["random"])
    write_config(config, decisions=1000)
    resumed = train(config, run, opponents=["random"], resume=True).config
    assert (resumed.decisions, resumed.ppo.epochs, resumed.opponents.specs) == (1000, 2, ["random"])


def test_a_new_run_starts_from_a_checkpoint_and_the_same_command_resumes_it(config, run):
    changes = {"start_from": CHECKPOINT, "network.width": 32, "ppo.learning_rate": 1e-30}
    changes |= {"decisions": 1}
    start, result = Checkpoint.load(CHECKPOINT), train(config, run, settings=changes)
    assert result.latest.shape == start.shape
    for name, tensor in start.weights.items():
        assert result.latest.weights[name] == pytest.approx(tensor, abs=1e-20)
    assert train(config, run, settings=changes, resume=True).config == result.config


def test_the_pool_on_disk_is_bounded(config, run):
    sizes = []

    def count(_status):
        sizes.append(len(list((run / "snapshots").iterdir())))

    changes = {"save_seconds": 0, "opponents": {"snapshot_every": 1, "pool_size": 3}}
    result = train(config, run, settings=changes, on_status=count)
    assert sizes[:6] == [0, 1, 2, 3, 3, 3] and max(sizes) == 3
    assert weights(max((run / "snapshots").iterdir())) == weights(result.latest)
    result = train(config, run, settings={"opponents.pool_size": 1, "decisions": 4000}, resume=True)
    assert [int(file.stem) for file in (run / "snapshots").iterdir()] == [result.decisions]


def test_the_pool_spreads_over_the_run(config):
    state = RunState(load_config(config, {"opponents.pool_size": 5}), None, None, None)
    for decisions in range(1, 101):
        state.set_pool([*state.pool, Snapshot({}, decisions)])
    pool = state.pool
    moments = [0, *(snapshot.decisions for snapshot in pool)]
    assert len(pool) == 5 and moments[-1] == 100
    assert max(b - a for a, b in pairwise(moments)) <= 40


def test_a_config_of_version_1_opens():
    config = load_config(SAMPLES / "config-v1.toml")
    assert (config.game, config.players, config.decisions) == ("fan_tan_v0", [3, 4], 1000)
    assert [rules.house_rules() for rules in config.table_rules()] == [{"ace_low": True}] * 2


@pytest.mark.parametrize("source", ["config-v1.toml", "run-v1"])
def test_a_run_of_version_1_resumes(run, source):
    # Made in tests/samples by: kortti train config-v1.toml --out run-v1 && rm -f run-v1/.lock
    sample = SAMPLES / "run-v1"
    shutil.copytree(sample, run)
    reopened = train(SAMPLES / source, run, resume=True)
    assert weights(reopened.latest) == weights(sample / "latest.safetensors")
    longer = train(SAMPLES / source, run, settings={"decisions": 2000}, resume=True)
    assert longer.decisions >= 2000 > reopened.decisions
    assert curves(run)["score/vs_tips"][:2] == curves(sample)["score/vs_tips"]
