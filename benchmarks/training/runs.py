"""Running `kortti train` as a user would, and reading the run back."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Run:
    folder: Path
    wall_seconds: float
    peak_megabytes: float

    def curve(self, tag: str) -> dict[int, float]:
        """Values by the number of decisions."""
        events = EventAccumulator(str(self.folder)).Reload()
        return {event.step: event.value for event in events.Scalars(tag)}


def train(folder: Path, *arguments: str, ranks: int = 1) -> Run:
    command = [str(BIN / "kortti"), "train", *arguments, "--out", str(folder)]
    if ranks > 1:
        loopback = ["--master-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
        command = [str(BIN / "torchrun"), *loopback, "--no-python", *command]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(folder, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
