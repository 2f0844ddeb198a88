"""Timing a command from outside, as its user sees it."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

_SECONDS_BETWEEN_LOOKS = 0.25


class Watched(NamedTuple):
    wall_seconds: float
    first_line_seconds: float
    """Until the first line on stderr, which is a pipe; or until the exit, if there is none."""
    first_line: str
    peak_megabytes: float
    """Resident, with that of its descendants."""


def _resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):  # It may have ended meanwhile.
                total += process.memory_info().rss
    return total


def watch(command: list[str], environment: dict[str, str] | None = None) -> Watched:
    """All that the command prints goes to our stderr."""
    start, ended = time.perf_counter(), threading.Event()
    process = subprocess.Popen(
        command, env=environment, stdout=2, stderr=subprocess.PIPE, text=True
    )
    sizes, lines = [], []

    def weigh() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            sizes.append(_resident_bytes(process.pid))

    threading.Thread(target=weigh, daemon=True).start()
    with process:
        for line in process.stderr:
            lines.append((time.perf_counter() - start, line.strip()))
            print(line, end="", file=sys.stderr, flush=True)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    ended.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    # The system knows the peak of the largest process, which may fall between two looks.
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Watched(seconds, *(lines[0] if lines else (seconds, "")), max([largest, *sizes]) / 1e6)
