"""Running `kortti train` as a user would, and keeping what is measured."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.speed.start_up import COMMAND
from benchmarks.training.watching import Watched, watch
from benchmarks.versions import Version
from kortti.policies.checkpoint import Checkpoint
from kortti.support.files import write_atomically
from kortti_training import evaluate

NO_EXAMS = [f"--set=evaluation.{key}" for key in ("times=1", "games=8", "final_games=8")]
DEALS = 1000
"""The seed of every score, so that all are on the same deals. No run trains with it."""


def training_of(folder: Path) -> dict[str, Any]:
    return Checkpoint.load(folder / "latest.safetensors").training


@dataclass(frozen=True)
class Run:
    folder: Path
    watched: Watched
    is_cold: bool
    """Whether it began with an empty compile cache."""

    def curve(self, tag: str) -> dict[int, float]:
        """Values by the number of decisions."""
        events = EventAccumulator(str(self.folder)).Reload()
        return {event.step: event.value for event in events.Scalars(tag)}

    def decisions_per_second(self) -> float:
        training = training_of(self.folder)
        return training["decisions"] / training["seconds"]


def _train(version: Version, folder: Path, arguments: list[str], ranks: int = 1) -> Run:
    launcher = ["-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    launcher += [f"--nproc-per-node={ranks}", "--no-python", sys.executable]
    command = [sys.executable, *launcher * (ranks > 1), *COMMAND, "train", *arguments]
    is_cold = not any(Path(version.environment["NUMBA_CACHE_DIR"]).rglob("*.nb[ic]"))
    return Run(folder, watch([*command, "--out", str(folder)], version.environment), is_cold)


@dataclass
class Bench:
    """One measurement of everything. `out` keeps its runs, and its results after each."""

    out: Path
    scratch: Path
    versions: dict[str, Version]
    """Under "ours", and "theirs" if there is another."""
    quick: bool
    results: dict[str, Any] = field(default_factory=dict)
    _warm: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def seeds(self) -> range:
        return range(1 if self.quick else 3)

    def games(self, usual: int = 20_000) -> int:
        return 200 if self.quick else usual

    def minutes(self, usual: float) -> float:
        return usual / 100 if self.quick else usual

    def budget(self, minutes: float) -> str:
        return f"--minutes={self.minutes(minutes):g}"

    def train(
        self,
        name: str,
        config: list[str],
        *flags: str,
        side: str = "ours",
        ranks: int = 1,
        may_compile: bool = False,
    ) -> Run:
        version, key = self.versions[side], (side, *config)
        if key not in self._warm and not may_compile:
            _train(version, self.scratch / name, [*config, "--minutes=0.01", *NO_EXAMS])
        self._warm.add(key)
        return _train(version, self.out / name, [*config, *flags, *NO_EXAMS * self.quick], ranks)

    def score(
        self, game: str, run: str, against: str | Path, games: int = 20_000
    ) -> dict[str, Any]:
        score = evaluate(game, self.out / run, against, games=self.games(games), seed=DEALS)
        return score.to_dict()

    def keep(self, kind: str, result: dict[str, Any]) -> None:
        self.results.setdefault(kind, []).append(result)
        write_atomically(self.out / "results.json", json.dumps(self.results, indent=1).encode())
