"""The files of a run.

`state.safetensors` alone decides what a run is. The other files are written after it and from
it, so a kill between two writes loses nothing: the next save makes them agree again.
"""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from pathlib import Path

from filelock import FileLock, Timeout

from kortti.support.errors import KorttiError
from kortti.support.files import PARTIAL_SUFFIX, write_atomically
from kortti_training.config.files import RESOLVED_CONFIG, STATE
from kortti_training.runs.results import METRICS, RESULT
from kortti_training.runs.state import FORMAT, RunState

LATEST, BEST = "latest.safetensors", "best.safetensors"
_SNAPSHOT = r"[0-9]{15}\.safetensors"
_OWN = "|".join([*map(re.escape, (STATE, LATEST, BEST, RESOLVED_CONFIG, RESULT)), _SNAPSHOT])


class FolderLost(OSError):
    """The folder was deleted, or moved to where it cannot be followed."""


def newest(path: Path, later: int = 0) -> Path:
    """The highest that exists of NAME, NAME-2, NAME-3 and so on, or so many numbers after it."""
    ends = (each.name[len(path.name) + 1 :] for each in path.parent.glob(f"{escape(path.name)}-*"))
    used = [int(end) for end in ends if re.fullmatch("[1-9][0-9]*", end)]
    number = max([os.path.lexists(path), *used]) + later
    return path.with_name(f"{path.name}-{number}") if number > 1 else path


def new_folder(path: Path) -> Path:
    """Making it is what claims it, so no two runs get the same."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (folder := newest(path, 1)).mkdir()
            return folder


class RunFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: int | None = None

    @property
    def path(self) -> Path:
        """Where the folder is now. One that is held is followed when it is renamed."""
        if self._held is not None and not self._is_at(self._path):
            if not self._is_at(found := _location(self._held)):
                raise FolderLost(f"the run folder {self._path} was deleted or moved away")
            self._path = found
        return self._path

    def _is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return self._held is not None and os.path.samestat(os.fstat(self._held), path.stat())
        return False

    def check(self, resume: bool) -> None:
        """Refuse a folder that is wrong for a new or a resumed run. This makes no file."""
        path = self.path
        if path.exists() and not path.is_dir():
            raise KorttiError(f"{path} is a file, not a folder")
        if (path / STATE).exists():
            if not resume:
                raise KorttiError(
                    f"{path} already holds a run: add --resume to go on with it, "
                    "or choose another --out"
                )
            return
        files = (path / name for name in (LATEST, BEST, RESOLVED_CONFIG))
        for file in filter(Path.exists, (*files, *path.glob("snapshots/*.safetensors"))):
            raise KorttiError(
                f"{path} has {file.name}, which a run would overwrite, and no "
                f"{STATE} to --resume from: choose another --out"
            )
        if resume and any(path.glob("[!.]*")):
            raise KorttiError(f"{path} holds no run to --resume")
        if resume:  # So that a scheduler can start and restart a job by one command.
            warnings.warn(f"{path} holds no run to --resume, so one begins there", stacklevel=2)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system releases the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / ".lock", timeout=0))
            except Timeout:
                raise KorttiError(
                    f"another process is training in {self.path}: stop it before you --resume, "
                    "or choose another --out"
                ) from None
            if os.name != "nt":  # Windows renames no folder that has an open file.
                self._held = os.open(self.path, os.O_RDONLY)
                stack.callback(os.close, self._held)
                stack.callback(setattr, self, "_held", None)
            yield

    def load(self) -> RunState | None:
        file = self.path / STATE
        return RunState.from_bytes(FORMAT.read(file), file) if file.exists() else None

    def roll_back_to(self, state: RunState) -> None:
        """Remove what this run wrote after the state was saved, and nothing else."""
        path = self.path
        for file in (*path.glob(".*"), *path.glob("snapshots/.*")):
            if re.fullmatch(rf"\.({_OWN})\.[0-9]+{re.escape(PARTIAL_SUFFIX)}", file.name):
                file.unlink()
        if METRICS not in state.event_sizes:  # So far the run has written neither of these.
            for file in filter(Path.exists, (path / METRICS, path / RESULT)):
                kept = newest(file, 1)
                warnings.warn(f"{file} is not this run's, and is now {kept.name}", stacklevel=2)
                file.rename(kept)
            state.event_sizes[METRICS] = 0
        for log in self._logs(state):
            if log.stat().st_size > state.event_sizes[log.name]:
                os.truncate(log, state.event_sizes[log.name])

    def _logs(self, state: RunState) -> list[Path]:
        files = (*self.path.glob("events.out.tfevents.*.kortti"), *self.path.glob(METRICS))
        return [file for file in files if file.name in state.event_sizes]

    def write(self, name: str, data: bytes) -> None:
        path = self.path
        try:
            write_atomically(path / name, data)
        except FileNotFoundError:
            if self.path == path:
                raise
            self.write(name, data)  # The folder was renamed in mid-write.

    def save(self, state: RunState) -> None:
        state.event_sizes |= {log.name: log.stat().st_size for log in self._logs(state)}
        self.write(STATE, state.to_bytes())
        self.write(RESOLVED_CONFIG, state.config.to_toml().encode())
        self.write(LATEST, state.checkpoint(state.latest).to_bytes())
        self.write(BEST, state.checkpoint(state.best, selection_score=state.best_score).to_bytes())

        (self.path / "snapshots").mkdir(exist_ok=True)
        pool = {snapshot.file_name: snapshot for snapshot in state.pool}
        present = {file.name for file in (self.path / "snapshots").iterdir()}
        for name in present & set(state.retired_snapshots) - pool.keys():
            (self.path / "snapshots" / name).unlink()
        state.retired_snapshots.clear()
        for name in pool.keys() - present:
            self.write(f"snapshots/{name}", state.checkpoint(pool[name]).to_bytes())


def _location(folder: int) -> Path:
    """The present path of an open folder, as Linux or macOS tells it."""
    import fcntl

    with suppress(OSError):
        if request := getattr(fcntl, "F_GETPATH", None):
            return Path(os.fsdecode(fcntl.fcntl(folder, request, bytes(1024)).rstrip(b"\0")))
        return Path(f"/proc/self/fd/{folder}").readlink()
    return Path(os.devnull)
