"""`sweep`: every setting with every seed, in one folder that several jobs can share."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from kortti.core.errors import KorttiError
from kortti.core.files import write_atomically
from kortti.core.options import whole_number
from kortti_training.config.files import STATE, Request, settings_of
from kortti_training.experiments.child import Child
from kortti_training.experiments.comparison import Report, differing, report
from kortti_training.experiments.cores import usable_cores
from kortti_training.experiments.grid import grid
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
from kortti_training.runs.signals import Signals

_POLL_SECONDS = 0.05
_MOST_CORES = 1 << 16


@dataclass(frozen=True)
class SweepReport(Report):
    failed: list[Path]
    """The runs that failed in this call. Those of other jobs are only in `left_out`."""


@dataclass(frozen=True)
class _Task:
    request: Request
    folder: Path
    threads: int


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
    cores = usable_cores() if cores is None else whole_number("cores", cores, 1, _MOST_CORES)
    jobs = whole_number("the number of jobs", job[1], 1, MAX_RUNS)
    number = whole_number("the job's number", job[0], 1, jobs)
    folder, named = (
        Path(os.path.expanduser(out)),
        grid(Request.read(config, settings), vary or {}, seeds),
    )
    wanted = SweepFile(
        first_seed=next(iter(named.values())).config.seed,
        seeds=seeds,
        settings={name: comparable(settings_of(each.config)) for name, each in named.items()},
    )
    tasks = [
        _Task(named[name].seeded(seed), folder / run, named[name].config.threads)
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
    failed = _train(to_do, cores, view, on_news)
    return SweepReport(**vars(report(folder)), failed=failed)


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
            raise KorttiError(f"{folder} holds another sweep, {difference}: choose another --out")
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
        for key in differing([was, now]):
            return f"where {key} is {shown(was.get(key))}, not {shown(now.get(key))}"
    return ""


def _train(tasks: list[_Task], cores: int, view: HParams, say: Callable[[str], None]) -> list[Path]:
    waiting, failed, ended = deque(tasks), [], 0
    running: list[Child] = []

    def has_room() -> bool:
        if not running:
            return True
        # The first run compiles for all, which it has done when it first saves.
        is_compiled = ended or (running[0].folder / STATE).exists()
        return bool(is_compiled) and sum(c.threads for c in running) + waiting[0].threads <= cores

    with Signals() as signals:
        try:
            while (waiting or running) and not signals.caught:
                while waiting and has_room():
                    running.append(Child(**vars(waiting.popleft())))
                    say(f"began {running[-1].folder.name}")
                time.sleep(_POLL_SECONDS)
                for child in [child for child in running if child.process.poll() is not None]:
                    running.remove(child)
                    child.stop()
                    ended += 1
                    place = f"[{ended}/{len(tasks)}] {child.folder.name}"
                    if run := finished(child.folder):
                        view.write(run)
                        say(f"{place} scored {run.mean:+z.2f}")
                    elif not signals.caught:
                        failed.append(child.folder)
                        reason = child.failure()
                        with suppress(OSError):  # A full disk may be why it failed.
                            write_atomically(note_of(child.folder, "failed"), reason.encode())
                        say(f"{place} failed: {reason}; see {note_of(child.folder, 'log')}")
        finally:
            for child in running:
                child.stop()
            for child in running:
                child.process.wait()
    if signals.caught and tasks:
        name = signal.Signals(signals.caught).name
        raise Interrupted(
            signals.caught, f"stopped by {name}, and saved in {tasks[0].folder.parent}"
        )
    return failed
