import errno
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from unittest.mock import MagicMock

import pytest
from filelock import FileLock

from experiments.helpers import edit_json, trials
from forks import Fork
from kortti import KorttiError
from kortti_training import Interrupted, report, sweep, train
from kortti_training.experiments import sweeping
from training.helpers import SAMPLES, contents, weights

EPOCHS = ["--seeds", 2, "--vary", "ppo.epochs=1,2"]


@pytest.fixture
def config(sample):
    """That of the stored sweep, with every key, so that other defaults do not change it."""
    return sample / "sample.toml"


@pytest.fixture
def started(monkeypatch):
    """Children that save at once and fail a moment later, each with the threads then in use."""
    children = []

    class Child:
        def __init__(self, request, folder, threads, gpu):
            self.config, self.folder, self.threads, self.gpu = (
                request.config(),
                folder,
                threads,
                gpu,
            )
            self.process, self.polls, self.has_ended = self, 0, False
            children.append(self)
            self.busy = sum(child.threads for child in children if not child.has_ended)
            folder.mkdir(exist_ok=True)
            (folder / "state.safetensors").touch()
            (folder.parent / "logs" / f"{folder.name}.log").touch()

        def poll(self):
            self.polls += 1
            return 1 if self.polls > 1 else None

        def wait(self):
            self.has_ended = True
            return "a stand-in"

    monkeypatch.setattr(sweeping, "Child", Child)
    monkeypatch.setattr(sweeping, "_POLL_SECONDS", 0)
    return children


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_failing_run_is_named_and_the_others_train_as_they_would_alone(kortti, config, tmp_path):
    (tmp_path / "bad.py").write_text("def reward(*given, **more):\n    return 1 / 0\n")
    vary, logs = "ppo.reward=bad.py:reward,default", tmp_path / "out" / "logs"
    if os.path.exists("/dev/full"):  # As on a full disk, the cause cannot come from the log.
        logs.mkdir(parents=True)
        (logs / "ppo.reward=bad.py-reward_seed=3.log").symlink_to("/dev/full")
    ran = kortti("sweep", config, "--seeds", 1, "--vary", vary, "--out", "out")
    assert ran.status == 1 and "1  ppo.reward=default" in ran.out, ran.err
    assert "ZeroDivisionError at bad.py, line 2" in ran.err
    assert "ppo.reward=bad.py-reward_seed=3.log" in ran.err
    assert [run.status for run in report("out").left_out] == ["failed"]

    alone = train(config, "alone", settings={"evaluation.seed": 0})
    run = tmp_path / "out" / "ppo.reward=default_seed=3"
    assert weights(run / "latest.safetensors") == weights(alone.latest)
    assert [score for _, score in trials(run.parent)] == [pytest.approx(alone.to_dict()["mean"])]


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_a_run_saves_and_stops_however_its_sweep_ends(config, tmp_path):
    out, endless = tmp_path / "out", {"decisions": 10**12}
    run = out / "seed=3"

    def saved():
        header = (run / "state.safetensors").read_bytes()
        facts = json.loads(header[8 : 8 + int.from_bytes(header[:8], "little")])["__metadata__"]
        return int(facts["iteration"])

    def has_grown(size):
        return lambda: (
            (run / "metrics.csv").exists() and (run / "metrics.csv").stat().st_size > size
        )

    code = f"from kortti_training import sweep; sweep({str(config)!r}, {str(out)!r}, seeds=1, "
    parent = Fork(f"{code} settings={endless})", cwd=tmp_path)
    try:
        wait_for(has_grown(100))
        time.sleep(0.5)
    finally:
        parent.process.kill()
        parent.wait()
    with FileLock(out / "logs" / "seed=3.lock", timeout=50):
        assert "stopped by SIGTERM, and saved" in wait_for_log(out / "logs" / "seed=3.log")
    assert [run.status for run in report(out).left_out] == ["unfinished"]

    first, logs = saved(), len(list(run.glob("events.*")))

    def terminate():
        wait_for(lambda: len(list(run.glob("events.*"))) > logs)
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=terminate, daemon=True).start()
    with pytest.raises(Interrupted, match="SIGTERM"):
        sweep(config, out, seeds=1, settings=endless, resume=True)
    assert saved() > first


def wait_for_log(log):
    wait_for(lambda: "error: " in log.read_text())
    return log.read_text()


def test_a_stored_sweep_resumes_with_more_seeds(kortti, config, sample, started):
    before = {run: contents(run) for run in sample.glob("ppo*")}
    ran = kortti(
        "sweep", config, "--seeds", 2, "--vary", "PPO.epochs=2,1", "--out", sample, "--resume"
    )
    assert (ran.status, started, len(trials(sample))) == (0, [], 4), ran.err
    sweep(config, sample, seeds=3, vary={"ppo.epochs": (1, 2)}, resume=True)
    assert [(c.config.ppo.epochs, c.config.seed) for c in started] == [(1, 5), (2, 5)]
    assert {child.config.evaluation.seed for child in started} == {0}
    assert {run: contents(run) for run in before} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (EPOCHS, "add --resume"),
        ([*EPOCHS, "--resume", "--set", "ppo.clip=0.3"], "ppo.clip is 0.2, not 0.3"),
        ([*EPOCHS, "--resume", "--set", "seed=4"], "begin at 3, not 4"),
        (["--seeds", 2, "--resume", "--vary", "ppo.epochs=1,3"], "another sweep"),
    ],
)
def test_a_folder_with_a_sweep_is_not_taken_over(kortti, config, sample, arguments, cause):
    before = sorted(sample.rglob("*"))
    ran = kortti("sweep", config, *arguments, "--out", sample)
    assert ran.status == 2 and cause in ran.err
    assert sorted(sample.rglob("*")) == before


def test_a_folder_of_other_runs_is_not_taken_over(config, sample):
    (sample / "sweep.json").unlink()
    with pytest.raises(KorttiError, match="no sweep's"):
        sweep(config, sample, seeds=1, resume=True)


def test_code_in_a_stored_sweep_is_not_imported(kortti, config, sample, tmp_path):
    (tmp_path / "trap.py").write_text("open('sprung', 'w').close()")
    trap = {"ppo.loss": f"{tmp_path / 'trap.py'}:f"}
    edit_json(sample / "sweep.json", lambda data: data["settings"]["ppo.epochs=1"].update(trap))
    assert kortti("sweep", config, *EPOCHS, "--out", sample, "--resume").status == 2
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vary", "ppo.epochs=1,99"], "with ppo.epochs=99"),
        (["--vary", "ppo.epohcs=1,2"], "did you mean"),
        (["--vary", "ppo.epochs=1,1e0"], "the same settings"),
        (["--vary", "ppo.epochs=1,"], "empty value"),
        (["--vary", "players=[3,4"], "open bracket"),
        (["--vary", "seed=1,2"], "cannot be varied"),
        (["--vary", "evaluation.seed=1,2"], "same deals"),
        (["--vary", "threads=1,2", "--set", "threads=1"], "both varied and set"),
        (["--vary", "start_from=default,gone.safetensors"], "gone.safetensors"),
        (["--vary", "ppo.loss=default,gone.py:loss"], "gone.py"),
        (["--set", "ppo.loss=__main__:loss"], "into a module"),
        (["--vary", "threads=1,2", "--seeds", 6000], "10,000 runs"),
        (["--seeds", 0], "seeds"),
        (["--job", "0/4"], "job"),
        (["--job", "first"], "I/N"),
    ],
)
def test_mistakes_are_found_before_anything_is_made(kortti, config, tmp_path, arguments, cause):
    ran = kortti("sweep", config, "--seeds", 2, *arguments, "--out", "out")
    assert ran.status == 2 and cause in ran.err
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore:.*trained")
def test_lists_and_paths_can_be_varied_and_get_safe_names(kortti, config, tmp_path, started):
    files = [tmp_path / folder / "best.safetensors" for folder in ("it's", "a,b")]
    for file in files:
        file.parent.mkdir()
        shutil.copy(SAMPLES / "run-v1" / "best.safetensors", file)
    paths = "opponents.specs=it's/best.safetensors,'a,b/best.safetensors'"
    kortti(
        "sweep", config, "--seeds", 1, "--vary", "players=[3,4],[5]", "--vary", paths, "--out", "o"
    )
    tried = {(tuple(c.config.players), *c.config.opponents.specs) for c in started}
    assert tried == {(players, str(file)) for players in ((3, 4), (5,)) for file in files}
    names = {child.folder.name for child in started}
    assert len(names) == 4
    assert all(name.startswith("opponents.specs=best.safetensors_players=") for name in names)


@pytest.mark.parametrize("key", ["evaluation.against", "opponents.specs"])
def test_an_older_sweep_goes_on_with_its_agent_by_the_new_name(sample, config, started, key):
    stored = json.loads((sample / "sweep.json").read_text())
    for settings in stored["settings"].values():
        settings[key] = ["pretrained"] if key.endswith("specs") else "pretrained"
    (sample / "sweep.json").write_text(json.dumps(stored))
    more = {"seeds": 3, "vary": {"ppo.epochs": [1, 2]}, "resume": True}
    with pytest.raises(KorttiError, match=f"where {key} is .?pretrained"):
        sweep(config, sample, settings={key: "pretrained-0.1"}, **more)
    sweep(config, sample, settings={key: "pretrained-0.2"}, **more)
    assert [child.config.seed for child in started] == [5, 5]


def test_jobs_share_the_runs_and_the_folder(kortti, config, started):
    for job in ("2/3", "1/3", "3/3"):
        assert kortti("sweep", config, *EPOCHS, "--job", job, "--out", "out").status == 1
    assert len({child.folder for child in started}) == len(started) == 4
    assert "add --resume" in kortti("sweep", config, *EPOCHS, "--job", "2/3", "--out", "out").err


@pytest.mark.parametrize(("cores", "threads", "most"), [(3, 1, 3), (5, 2, 4), (1, 2, 2)])
def test_runs_fill_the_cores_and_no_more(config, tmp_path, started, cores, threads, most):
    sweep(config, tmp_path / "out", seeds=6, settings={"threads": threads}, cores=cores)
    assert len(started) == 6 and max(child.busy for child in started) == most


@pytest.mark.parametrize(
    ("visible", "job", "gpus"),
    [(None, (1, 1), "0 1 2 0"), ("GPU-a,7,4", (1, 1), "GPU-a 7 4 GPU-a"), (None, (2, 2), "1 2")],
)
def test_runs_are_spread_over_the_gpus(config, tmp_path, monkeypatch, visible, job, gpus):
    given = []

    def popen(command, env, **more):
        given.append(env["CUDA_VISIBLE_DEVICES"])
        (tmp_path / "out" / f"seed={2 + job[0]}").mkdir(exist_ok=True)
        (tmp_path / "out" / f"seed={2 + job[0]}" / "state.safetensors").touch()
        return MagicMock(**{"poll.return_value": -9, "wait.return_value": -9})

    monkeypatch.setattr(subprocess, "Popen", popen)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    sweep(config, tmp_path / "out", seeds=4, settings={"device": "auto"}, cores=4, job=job)
    assert given == gpus.split()


def test_a_cause_is_returned_though_the_disk_is_too_full_to_note_it(config, started, monkeypatch):
    sweep(config, config.with_name("out"), seeds=1)
    shutil.rmtree(config.with_name("out") / "logs")
    monkeypatch.setattr(os, "fsync", MagicMock(side_effect=OSError(errno.ENOSPC, "full")))
    (run,) = sweep(config, config.with_name("out"), seeds=1, resume=True).left_out
    assert run.status == "failed" and run.reason.startswith("a stand-in")
