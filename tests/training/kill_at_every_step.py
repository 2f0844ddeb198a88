"""Kills runs with SIGKILL, at each step of each save and between saves. A test runs this.

Usage: CONFIG. The runs are forks of this process, which has imported and compiled
everything, and has no threads. Each kill leaves a run folder beside CONFIG.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

from kortti_training import train

SETTINGS = {"save_seconds": 0}


def killed_at(point, config, folder, resume=False):
    """Whether the run reached the point, counted in writes, renames and iterations."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL), status
        return status != 0
    points, fsync, replace = itertools.count(), os.fsync, Path.replace

    def step(*_, half_written=None):
        if next(points) == point:
            if half_written is not None:
                os.ftruncate(half_written, os.fstat(half_written).st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    os.fsync = lambda file: (step(half_written=file), fsync(file))
    Path.replace = lambda *paths: (replace(*paths), step())
    train(config, folder, settings=SETTINGS, resume=resume, on_status=step)
    os._exit(0)


def main():
    config = Path(sys.argv[1])
    folder = config.parent
    train(config, folder / "unbroken", settings=SETTINGS)
    # Two whole saves step by step, and strides before and after them.
    for point in itertools.chain(range(0, 10, 3), range(10, 30), itertools.count(30, 13)):
        if not killed_at(point, config, folder / f"killed-{point}"):
            break
    for kills in range(100):
        if not killed_at(14 + kills % 7, config, folder / "killed-often", resume=kills > 0):
            print(kills)
            return
