"""`sweep`: every setting with every seed, in one folder that several jobs can share."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import loky
import torch
from filelock import FileLock

from kortti.engine.options import whole_number
from kortti.support.errors import KorttiError
from kortti.support.files import typed_path, write_atomically
from kortti_training.config.contents import by_content, contents_of
from kortti_training.config.files import STATE, Request
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings
from kortti_training.experiments.child import Child
from kortti_training.experiments.comparison import LeftOut, Report, differing, report
from kortti_training.experiments.grid import Setting, grid
from kortti_training.experiments.hparams import HParams
from kortti_training.experiments.stored import (
    LOGS,
    MAX_RUNS,
    SWEEP,
    SweepFile,
    comparable,
    find_runs,
    finished,
    note_of,
    shown,
)
from kortti_training.runs.errors import Interrupted
from kortti_training.runs.older import earlier_contents
from kortti_training.runs.signals import Signals

_POLL_SECONDS = 0.05
_MOST_CORES = 1 << 16


@dataclass(frozen=True)
class SweepReport(Report):
    failed: list[Path]
    """The runs that failed in this call. Those of other jobs are only in `left_out`."""


@dataclass(frozen=True)
class _Task:
    folder: Path
    setting: Setting
    seed: int


def sweep(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    seeds: int,
    vary: Mapping[str, Iterable[Any]] | None = None,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    cores: int | None = None,
    job: tuple[int, int] = (1, 1),
    on_news: Callable[[str], None] = lambda line: None,
) -> SweepReport:
    """Do what `kortti sweep` does. `on_news` gets a line whenever a run begins or ends."""
    seeds = whole_number("seeds", seeds, 1, MAX_RUNS)
    cores = loky.cpu_count() if cores is None else whole_number("cores", cores, 1, _MOST_CORES)
    jobs = whole_number("the number of jobs", job[1], 1, MAX_RUNS)
    number = whole_number("the job's number", job[0], 1, jobs)
    folder, named = typed_path(out), grid(Request.read(config).changed(settings), vary or {}, seeds)
    wanted = SweepFile(
        first_seed=next(iter(named.values())).config.seed,
        seeds=seeds,
        settings={name: comparable(each.config.settings()) for name, each in named.items()},
    )
    tasks = [
        _Task(folder / run, named[name], seed)
        for run, name, seed in list(wanted.runs())[number - 1 :: jobs]
    ]
    # A job of an array finds the folder made by another, which is no reason to ask for --resume.
    marks = [note_of(task.folder, "log") for task in tasks] if jobs > 1 else [folder / SWEEP]
    _claim(folder, wanted, [] if resume else marks)

    to_do, view = [], HParams(folder, list(wanted.settings.values()))
    for task in tasks:
        if run := finished(task.folder):
            view.write(run)
        else:
            to_do.append(task)
    on_news(
        f"Runs to train: {len(to_do):,} of {len(tasks):,}. Cores: {cores}. Logs: {folder / LOGS}"
    )
    failed, found = _train(to_do, cores, _gpus(number), view, on_news), report(folder)
    # On a full disk, the causes are known only here.
    left_out = [failed.get(run.folder, run) for run in found.left_out]
    return SweepReport(**vars(replace(found, left_out=left_out)), failed=list(failed))


def _claim(folder: Path, wanted: SweepFile, begun_if: list[Path]) -> None:
    def stored_seeds() -> int:
        if os.path.lexists(folder) and not os.path.isdir(folder):
            raise KorttiError(f"{folder} is a file, not a folder")
        # In this order, because another job writes the file before it makes any run.
        has_runs = folder.exists() and any(isinstance(each, Path) for each in find_runs(folder))
        if not os.path.lexists(folder / SWEEP):
            if has_runs:
                raise KorttiError(f"{folder} holds runs that are no sweep's: choose another --out")
            return 0
        stored = SweepFile.read(folder / SWEEP)
        if difference := _difference(stored, wanted):
            advice = "give its settings, or choose another --out"
            raise KorttiError(f"{folder} holds another sweep, {difference}: {advice}")
        if any(map(os.path.exists, begun_if)):
            raise KorttiError(
                f"{folder} already holds this sweep: add --resume to go on with it, "
                "or choose another --out"
            )
        return stored.seeds

    stored_seeds()  # A refusal leaves not even a lock behind.
    (folder / LOGS).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOGS / ".lock"):
        if stored_seeds() < wanted.seeds:
            write_atomically(folder / SWEEP, wanted.to_bytes())


def _difference(stored: SweepFile, wanted: SweepFile) -> str:
    if stored.first_seed != wanted.first_seed:
        return f"whose seeds begin at {stored.first_seed}, not {wanted.first_seed}"
    for name in sorted(stored.settings.keys() ^ wanted.settings.keys(), reverse=True):
        return (
            f"{'with' if name in stored.settings else 'without'} the setting {name or 'as it is'}"
        )
    for name, now in wanted.settings.items():
        was = comparable(stored.settings[name])
        for key in _changed_keys(was, now):
            return f"where {key} is {shown(was.get(key))}, not {shown(now.get(key))}"
    return ""


def _changed_keys(was: Settings, now: Settings) -> list[str]:
    """What release 0.2 called `pretrained` may go on under that release's number."""
    keys = [*differing([was, now])]
    if keys and (earlier := earlier_contents(was, "0.2")):
        contents = contents_of(Config.of(now))
        unlike = differing([by_content(was, contents | earlier), by_content(now, contents)])
        return [key for key in keys if key in unlike]
    return keys


def _gpus(job: int) -> list[str]:
    """As CUDA names them. The jobs of an array may share a machine, so each begins elsewhere."""
    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else range(count)
    return [str(names[(job - 1 + number) % count]) for number in range(count)]


def _train(
    tasks: list[_Task], cores: int, gpus: list[str], view: HParams, say: Callable[[str], None]
) -> dict[Path, LeftOut]:
    waiting, failed, ended = deque(tasks), {}, 0
    running: list[Child] = []

    def has_room(threads: int) -> bool:
        # The first run compiles for all, which it has done when it first saves.
        is_compiled = ended or any((child.folder / STATE).exists() for child in running)
        return not running or (
            bool(is_compiled) and sum(c.threads for c in running) + threads <= cores
        )

    def begin(task: _Task) -> None:
        config, load = task.setting.config, Counter(child.gpu for child in running)
        gpu = min(gpus, key=load.__getitem__) if gpus and config.device != "cpu" else None
        running.append(Child(task.setting.seeded(task.seed), task.folder, config.threads, gpu))
        say(f"began {task.folder.name}")

    with Signals() as signals:
        try:
            while (waiting or running) and not signals.caught:
                while waiting and has_room(waiting[0].setting.config.threads):
                    begin(waiting.popleft())
                time.sleep(_POLL_SECONDS)
                for child in [child for child in running if child.process.poll() is not None]:
                    running.remove(child)
                    ended, folder, cause = ended + 1, child.folder, child.wait()
                    place = f"[{ended}/{len(tasks)}] {folder.name}"
                    if run := finished(folder):
                        view.write(run)
                        say(f"{place} scored {run.mean:+z.2f}")
                    elif not signals.caught:
                        reason = f"{cause}; see {note_of(folder, 'log')}"
                        failed[folder] = LeftOut(folder, "failed", reason)
                        with suppress(OSError):  # A full disk may be why it failed.
                            write_atomically(note_of(folder, "failed"), cause.encode())
                        say(f"{place} failed: {reason}")
        finally:
            for child in running:
                child.stop()
            for child in running:
                child.wait()
    if signals.caught and tasks:
        raise Interrupted.by(signals.caught, tasks[0].folder.parent)
    return failed
