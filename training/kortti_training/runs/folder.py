"""The files of a run.

`state.safetensors` alone decides what a run is. The other files are written after it and from
it, so a kill between two writes loses nothing: the next save makes them agree again.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kortti.core.errors import KorttiError
from kortti.core.files import PARTIAL_SUFFIX, write_atomically
from kortti_training.config.files import RESOLVED_CONFIG, to_toml
from kortti_training.runs.state import FORMAT, RunState

EVENT_FILES = "events.out.tfevents.*.kortti"


def default_folder(config: Path, resume: bool) -> Path:
    """The first free one of runs/NAME, runs/NAME-2 and so on.

    To resume, the last one in use, unless the config is a run's own.
    """
    name, beside = config.stem, RunFolder(config.parent)
    if resume and config == beside.config and beside.state.exists():
        return beside.path
    last = Path("runs", name)
    for number in itertools.count(1):
        path = Path("runs", name if number == 1 else f"{name}-{number}")
        if not path.exists():
            break
        last = path
    return last if resume else path


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = path / "state.safetensors"
        self.latest = path / "latest.safetensors"
        self.best = path / "best.safetensors"
        self.config = path / RESOLVED_CONFIG
        self.snapshots = path / "snapshots"
        self._lock = path / ".lock"

    def check(self, resume: bool) -> None:
        """Refuse a folder that is wrong for a new or a resumed run. This makes no file."""
        if self.path.exists() and not self.path.is_dir():
            raise KorttiError(f"{self.path} is a file, not a folder")
        if self.state.exists():
            if not resume:
                raise KorttiError(
                    f"{self.path} already holds a run: add --resume to go on with it, "
                    "or choose another --out"
                )
            return
        for file in (self.latest, self.best, self.config, *self.snapshots.glob("*.safetensors")):
            if file.exists():
                raise KorttiError(
                    f"{self.path} has {file.name}, which a run would overwrite, and no "
                    f"{self.state.name} to --resume from: choose another --out"
                )
        # A run that was killed before its first save leaves only hidden files, and starts again.
        if resume and (not self.path.is_dir() or any(self.path.glob("[!.]*"))):
            raise KorttiError(f"{self.path} holds no run to --resume")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder. The system releases the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._lock)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise KorttiError(
                f"another process is training in {self.path}: stop it before you --resume, "
                "or choose another --out"
            ) from None
        try:
            yield
        finally:
            lock.release()

    def load(self) -> RunState | None:
        if not self.state.exists():
            return None
        return RunState.from_bytes(FORMAT.read(self.state), self.state)

    def roll_back_to(self, state: RunState) -> None:
        """Remove what was written after the state was saved."""
        for folder in (self.path, self.snapshots):
            for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
                partial.unlink()
        for events in self.path.glob(EVENT_FILES):
            if events.name not in state.event_sizes:
                events.unlink()
            elif events.stat().st_size > state.event_sizes[events.name]:
                os.truncate(events, state.event_sizes[events.name])

    def save(self, state: RunState) -> None:
        config = state.config
        state.event_sizes = {file.name: file.stat().st_size for file in self.path.glob(EVENT_FILES)}
        write_atomically(self.state, state.to_bytes())
        write_atomically(self.config, to_toml(config).encode())
        write_atomically(self.latest, state.latest.checkpoint(config).to_bytes())
        best = state.best.checkpoint(config, selection_score=state.best_score)
        write_atomically(self.best, best.to_bytes())

        self.snapshots.mkdir(exist_ok=True)
        pool = {self.snapshots / f"{s.decisions:015}.safetensors": s for s in state.pool}
        for path in set(self.snapshots.glob("[0-9]" * 15 + ".safetensors")) - pool.keys():
            path.unlink()
        for path, snapshot in pool.items():
            if not path.exists():
                write_atomically(path, snapshot.checkpoint(config).to_bytes())
