"""Running `kortti train` as a user would, and keeping what is measured."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.versions import Version
from kortti.core.files import write_atomically
from kortti.policies.checkpoint import Checkpoint
from kortti_training import evaluate

NO_EXAMS = [f"--set=evaluation.{key}" for key in ("times=1", "games=8", "final_games=8")]


@dataclass(frozen=True)
class Run:
    folder: Path
    wall_seconds: float
    peak_megabytes: float

    def curve(self, tag: str) -> dict[int, float]:
        """Values by the number of decisions."""
        events = EventAccumulator(str(self.folder)).Reload()
        return {event.step: event.value for event in events.Scalars(tag)}

    def decisions_per_second(self) -> float:
        training = Checkpoint.load(self.folder / "latest.safetensors").training
        return training["decisions"] / training["seconds"]


def _train(version: Version, folder: Path, arguments: list[str], ranks: int = 1) -> Run:
    launcher = ["-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    launcher = [*launcher, f"--nproc-per-node={ranks}"] if ranks > 1 else []
    command = [sys.executable, *launcher, "-m", "kortti_training", "train", *arguments]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--out", str(folder)], env=version.environment, stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(folder, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


@dataclass
class Bench:
    """One measurement of everything. `out` keeps its runs, and its results after each."""

    out: Path
    scratch: Path
    versions: dict[str, Version]
    """Under "ours", and "theirs" if there is another."""
    minutes: float
    quick: bool
    results: dict[str, Any] = field(default_factory=dict)
    _warm: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def seeds(self) -> range:
        return range(1 if self.quick else 3)

    @property
    def games(self) -> int:
        return 200 if self.quick else 20_000

    def train(
        self, name: str, config: list[str], *flags: str, side: str = "ours", ranks: int = 1
    ) -> Run:
        version = self.versions[side]
        if (key := (side, *config)) not in self._warm:  # No measured run compiles.
            self._warm.add(key)
            _train(version, self.scratch / name, [*config, "--minutes=0.01", *NO_EXAMS])
        return _train(version, self.out / name, [*config, *flags, *NO_EXAMS * self.quick], ranks)

    def score(self, game: str, run: str, against: str | Path, seed: int) -> dict[str, Any]:
        return evaluate(game, self.out / run, against, games=self.games, seed=seed).to_dict()

    def keep(self, kind: str, result: dict[str, Any]) -> None:
        self.results.setdefault(kind, []).append(result)
        write_atomically(self.out / "results.json", json.dumps(self.results, indent=1).encode())
