"""The progress of a run: a bar in a terminal, and a line now and then in a log."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_training.runs.reporter import Status

_SECONDS_BETWEEN_LINES = 15


def _describe(status: "Status") -> str:
    score = "" if status.score is None else f", {status.score:+z.2f} against {status.opponent}"
    left = timedelta(seconds=round(status.seconds_left))
    return f"{status.decisions_per_second:,.0f} decisions/s, {left} left{score}"


@contextmanager
def training_display() -> Iterator[Callable[["Status"], None]]:
    console = shared.console(stderr=True)
    columns = (BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    printed_at = -float("inf")

    def show(status: "Status") -> None:
        nonlocal printed_at
        bar.update(task, total=1, completed=status.progress, description=_describe(status))
        due = time.monotonic() - printed_at >= _SECONDS_BETWEEN_LINES or status.progress == 1
        if due and not console.is_terminal:
            console.print(f"{status.progress:4.0%} {_describe(status)}")
            printed_at = time.monotonic()

    # Ranks share a terminal, and only the first has progress to show.
    hidden = not console.is_terminal or os.environ.get("RANK", "0") != "0"
    with Progress(*columns, console=console, disable=hidden, refresh_per_second=2) as bar:
        task = bar.add_task("getting ready (the first run compiles)", total=None)
        yield show
