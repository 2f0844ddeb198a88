import errno
import os
import re
import signal

import pytest

from forks import Fork
from kortti.policies.checkpoint import Checkpoint
from kortti_training import Interrupted, load_config, train
from kortti_training.ppo.fused import Fused
from kortti_training.runs.training import Training
from training.helpers import ONE_DEAL, SMALL, all_weights, curves, seeded_curves, write_config


def after_iteration(monkeypatch, number, action):
    record_progress = Training.record

    def watched(learner, *progress):
        record_progress(learner, *progress)
        if learner.state.iteration == number:
            action()

    monkeypatch.setattr(Training, "record", watched)


def test_a_run_killed_at_any_point_resumes_to_the_same_end(tmp_path):
    often = SMALL["opponents"] | {"snapshot_every": 300}
    config = write_config(tmp_path / "brief.toml", decisions=1300, opponents=often, **ONE_DEAL)
    done = Fork("from training.kill_at_every_step import main; main()", config, cwd=tmp_path).wait()
    assert done.status == 0, done.err
    assert int(done.out) >= 4
    killed, unbroken = sorted(tmp_path.glob("killed-*")), tmp_path / "unbroken"
    assert len(killed) > 20
    assert len(list(tmp_path.glob("killed-*/.*.partial"))) > 8
    assert any(tmp_path.glob("killed-*/snapshots/.*.partial"))
    for folder in killed:
        for file in (*folder.glob("*est.safetensors"), *folder.glob("snapshots/[0-9]*")):
            Checkpoint.load(file)
        train(config, folder, resume=True)
        assert all_weights(folder) == all_weights(unbroken), folder.name
        assert seeded_curves(folder) == seeded_curves(unbroken), folder.name
        for points in curves(folder).values():
            steps = [step for step, _ in points]
            assert steps == sorted(set(steps)), folder.name
        assert not any(folder.rglob("*.partial"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_exits(kortti, config, run, unbroken, monkeypatch, number):
    handler = signal.getsignal(number)
    after_iteration(monkeypatch, 2, lambda: signal.raise_signal(number))
    stopped = kortti("train", config, "--out", run)
    assert stopped.status == 128 + number
    assert f"stopped by {number.name}, and saved in {run}; add --resume" in stopped.err
    assert signal.getsignal(number) is handler
    assert 0 < Checkpoint.load(run / "latest.safetensors").training["decisions"] < 2500
    assert kortti("train", config, "--out", run, "--resume").status == 0
    assert all_weights(run) == all_weights(unbroken.folder)


@pytest.mark.parametrize(
    "changes",
    [
        {"threads": 2, "players": [3, 6], "opponents.specs": ["random", "tips"]},
        {"precision": "bfloat16", "ppo.deal_repeats": {"sevens": 3}},
        {"game": "newmarket", "decisions": 600, "opponents.snapshot_every": 100},
    ],
)
def test_other_kinds_of_run_resume_exactly(config, run, tmp_path, changes):
    changes = {"decisions": 1500, "evaluation.times": 1} | changes
    train(config, tmp_path / "unbroken", settings=changes)

    def stop_half_way(status):
        if status.progress > 0.3:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Interrupted):
        train(config, run, settings=changes, on_status=stop_half_way)
    assert all_weights(run) != all_weights(tmp_path / "unbroken")
    train(config, run, resume=True)
    assert all_weights(run) == all_weights(tmp_path / "unbroken")


def test_a_signal_in_the_last_iteration_is_not_lost(config, run, unbroken):
    def stop_at_the_end(status):
        if status.progress == 1:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Interrupted, match="SIGTERM"):
        train(config, run, on_status=stop_at_the_end)
    assert all_weights(run) == all_weights(unbroken.folder)


def test_a_second_ctrl_c_does_not_wait(kortti, config, run, unbroken, monkeypatch):
    with monkeypatch.context() as patch:
        after_iteration(patch, 2, lambda: [signal.raise_signal(signal.SIGINT) for _ in range(2)])
        assert kortti("train", config, "--out", run).status == 130
    assert Checkpoint.load(run / "latest.safetensors").training["decisions"] == 0
    train(config, run, resume=True)
    assert all_weights(run) == all_weights(unbroken.folder)


def fill_the_disk(monkeypatch):
    def no_space(_file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)


def spoil_the_loss(monkeypatch):
    gradient = Fused.gradient
    monkeypatch.setattr(Fused, "gradient", lambda *args: gradient(*args) * float("nan"))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [(fill_the_disk, "No space left.*--resume"), (spoil_the_loss, "not finite.*learning_rate")],
)
def test_a_mishap_leaves_the_last_good_save(
    kortti, config, run, unbroken, monkeypatch, mishap, cause
):
    with monkeypatch.context() as patch:
        after_iteration(patch, 3, lambda: mishap(patch))
        failed = kortti("train", config, "--out", run, "--set", "save_seconds=0")
    assert failed.status == 1
    assert re.search(cause, failed.err)
    assert ("--resume" in failed.err) == (mishap is fill_the_disk)
    assert not any(run.rglob("*.partial"))
    assert 0 < Checkpoint.load(run / "latest.safetensors").training["decisions"] < 2500
    train(config, run, resume=True)
    assert all_weights(run) == all_weights(unbroken.folder)


def test_the_default_is_to_save_at_least_every_30_seconds(tmp_path):
    (tmp_path / "bare.toml").write_text('game = "fan_tan"\nminutes = 1')
    assert load_config(tmp_path / "bare.toml").save_seconds < 30
