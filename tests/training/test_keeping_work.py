"""A run loses no work of its own, and destroys none of anyone else's."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from forks import KORTTI, NO_READER, Fork
from kortti import KorttiError
from kortti.policies.checkpoint import Checkpoint
from kortti_training import Interrupted, TrainingError, load_config, train
from kortti_training.runs import reporter
from kortti_training.runs.folder import new_folder
from kortti_training.runs.training import Training
from training.helpers import (
    CHECKPOINT,
    all_weights,
    contents,
    seeded_curves,
    weights,
    write_config,
)


def decisions_saved(folder):
    return Checkpoint.load(folder / "latest.safetensors").training["decisions"]


def half_way(action):
    done = []

    def on_status(status):
        if status.progress > 0.4 and not done:
            done.append(action())

    return on_status


@pytest.fixture(scope="module")
def stopped(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped") / "run"
    with pytest.raises(Interrupted):
        train(config, folder, on_status=half_way(lambda: signal.raise_signal(signal.SIGTERM)))
    return folder


@pytest.fixture
def unfinished(stopped, run):
    return shutil.copytree(stopped, run)


def test_a_renamed_run_goes_on_in_its_new_place(config, run, unbroken, tmp_path):
    second = {}

    def rename_and_reuse_the_name():
        run.rename(tmp_path / "renamed")
        train(config, run, settings={"seed": 9, "decisions": 1})
        second.update(contents(run))

    result = train(config, run, on_status=half_way(rename_and_reuse_the_name))
    assert contents(run) == second
    assert result.folder == tmp_path / "renamed"
    assert all_weights(result.folder) == all_weights(unbroken.folder)
    assert seeded_curves(result.folder) == seeded_curves(unbroken.folder)


def test_a_run_whose_folder_is_deleted_is_saved_elsewhere(config, run, unbroken, kortti):
    def replace():
        shutil.rmtree(run)
        run.mkdir()

    with pytest.raises(TrainingError, match=r"was deleted.*saved in runs.rescued"):
        train(config, run, on_status=half_way(replace))
    assert not any(run.iterdir())
    assert weights(train("runs/rescued", resume=True).latest) == weights(unbroken.latest)


def test_a_run_whose_reader_leaves_goes_on(config, run, unbroken):
    command = NO_READER.format("pipe") + f"os.dup2(1, 2); sys.stderr = open(2, 'w'); {KORTTI}"
    assert Fork(command, "train", config, "--out", run, cwd=run.parent).wait().status == 0
    assert all_weights(run) == all_weights(unbroken.folder)
    assert (run / "result.json").exists()


@pytest.mark.parametrize("error", [BrokenPipeError, ZeroDivisionError])
def test_an_error_in_the_callers_display_saves_first(config, run, unbroken, error):
    def fail():
        raise error

    with pytest.raises(error):
        train(config, run, on_status=half_way(fail))
    assert decisions_saved(run) > 1000
    train(config, run, resume=True)
    assert all_weights(run) == all_weights(unbroken.folder)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
def test_a_closed_terminal_saves_unless_the_run_is_under_nohup(config, run, tmp_path):
    def hang_up():
        signal.raise_signal(signal.SIGHUP)

    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        with pytest.raises(Interrupted, match="SIGHUP"):
            train(config, run, on_status=half_way(hang_up))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        assert train(config, tmp_path / "nohup", on_status=half_way(hang_up)).decisions >= 2500
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert 1000 < decisions_saved(run) < 2500


def test_a_signal_saves_at_once_in_an_iteration(config, run, monkeypatch):
    iterate, seen = Training.iterate, []

    def signalled(training, progress):
        if training.state.iteration == 3:
            signal.raise_signal(signal.SIGTERM)
            seen.append((decisions_saved(run), training.state.latest.decisions))
        return iterate(training, progress)

    monkeypatch.setattr(Training, "iterate", signalled)
    with pytest.raises(Interrupted):
        train(config, run)
    [(saved, made)] = seen
    assert 0 < saved == made < decisions_saved(run)


@pytest.mark.parametrize("match", [1, 4, 6, 7])
def test_a_signal_abandons_a_match_and_resuming_plays_it(config, run, unbroken, monkeypatch, match):
    play, matches = reporter.play_match, []

    def signalled(*args, **more):
        matches.append(args)
        if len(matches) == match:
            signal.raise_signal(signal.SIGTERM)
            raise AssertionError("the match went on")
        return play(*args, **more)

    monkeypatch.setattr(reporter, "play_match", signalled)
    with pytest.raises(Interrupted):
        train(config, run)
    assert not (run / "result.json").exists()
    assert train(config, run, resume=True).scores == unbroken.scores
    assert all_weights(run) == all_weights(unbroken.folder)
    assert seeded_curves(run) == seeded_curves(unbroken.folder)


def test_only_a_runs_own_files_are_removed(config, run, unbroken):
    [events] = unbroken.folder.glob("events.*")
    run.mkdir()
    mine = {".thesis.docx.partial": b"mine", ".notes.123.partial": b"mine"}
    mine |= {events.name: events.read_bytes(), "metrics.csv": b"a,b", "result.json": b"[]"}
    for name, data in mine.items():
        (run / name).write_bytes(data)
    with pytest.warns(UserWarning, match="is not this run's, and is now"):
        train(config, run, settings={"decisions": 1})
    mine["snapshots/000000000000007.safetensors"] = CHECKPOINT.read_bytes()
    shutil.copy(CHECKPOINT, run / "snapshots/000000000000007.safetensors")
    train(config, run, settings={"decisions": 2500}, resume=True)
    for name in ("metrics.csv", "result.json"):
        mine[f"{name}-2"] = mine.pop(name)
    assert {name: (run / name).read_bytes() for name in mine} == mine


@pytest.mark.parametrize(
    ("name", "only_the_state"),
    [("run", False), ("run", True), ("fan_tan", True), ("quickstart", False)],
)
def test_a_folder_given_as_the_config_is_resumed(
    kortti, unfinished, unbroken, name, only_the_state
):
    folder = unfinished.rename(unfinished.with_name(name))
    for file in folder.glob("*.*") if only_the_state else ():
        if file.name != "state.safetensors":
            file.unlink()
    assert kortti("train", name, "--resume").status == 0
    assert all_weights(folder) == all_weights(unbroken.folder)
    assert not (folder.parent / "runs").exists()


def test_runs_that_start_at_once_each_get_a_folder(kortti, config, tmp_path, monkeypatch):
    warm_up, folders = Training.warm_up, []

    def overtaken(training):
        monkeypatch.setattr(Training, "warm_up", warm_up)
        folders.append(train(config, settings={"decisions": 1}).folder.name)

    monkeypatch.setattr(Training, "warm_up", overtaken)
    folders.append(train(config, settings={"decisions": 1}).folder.name)
    assert folders == ["small", "small-2"]
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(new_folder, [tmp_path / "many"] * 40))) == 40


@pytest.mark.parametrize("own", [True, False])
def test_a_config_that_is_cut_short_changes_no_setting(tmp_path, run, unbroken, own):
    config = write_config(tmp_path / "mine.toml")
    with pytest.raises(Interrupted):
        train(config, run, on_status=half_way(lambda: signal.raise_signal(signal.SIGTERM)))
    file = run / "config.toml" if own else config
    file.write_text(file.read_text().partition("[ppo]")[0])
    with pytest.warns(UserWarning, match="no longer sets .*: the run keeps its own"):
        assert train(file, run, resume=True).config == unbroken.config
    assert all_weights(run) == all_weights(unbroken.folder)


def test_an_edit_to_a_runs_own_config_takes_effect(unfinished):
    file = unfinished / "config.toml"
    file.write_text(file.read_text().replace("decisions = 2500", "decisions = 3000"))
    assert train(unfinished, resume=True).config.decisions == 3000


def test_resuming_refuses_another_start(config, unfinished):
    before = contents(unfinished)
    with pytest.raises(KorttiError, match="start_from = None, which --resume cannot change"):
        train(config, unfinished, settings={"start_from": CHECKPOINT}, resume=True)
    assert contents(unfinished) == before


def test_a_best_that_is_the_untouched_start_is_said_to_be(kortti, config, run):
    ruin = ("--set=ppo.learning_rate=1", "--set=evaluation.games=400", "--set=evaluation.times=1")
    ran = kortti("train", config, "--out", run, "--start-from", CHECKPOINT, *ruin)
    assert weights(run / "best.safetensors") == weights(CHECKPOINT)
    assert "untouched start" in ran.out and "ppo.learning_rate" not in ran.out
    assert json.loads((run / "result.json").read_text())["best_decisions"] == 0


def test_a_checkpoint_holds_none_of_the_users_paths(config, run, tmp_path):
    rival = shutil.copy(CHECKPOINT, tmp_path / "rival.safetensors")
    (tmp_path / "mine.py").write_text("def reward(decisions):\n    return decisions.chips\n")
    changes = {"start_from": rival, "evaluation.against": f"{rival}:sample", "decisions": 600}
    train(
        config,
        run,
        settings=changes | {"ppo.reward": f"{tmp_path}/mine.py:reward"},
        opponents=rival,
    )
    for file in (*run.glob("*est.safetensors"), *run.glob("snapshots/*")):
        assert tmp_path.name.encode() not in file.read_bytes()
        stored = Checkpoint.load(file).training["config"]
        assert (stored["start_from"], stored["ppo"]["reward"]) == (rival.name, "mine.py:reward")
    assert load_config(run).start_from == str(rival)
