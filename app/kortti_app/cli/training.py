"""What `train`, `exploit` and `imitate` share: flags as settings, and progress."""

import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from kortti.support.errors import printable
from kortti_app.cli import shared
from kortti_training.config.typed import parse_settings

if TYPE_CHECKING:
    from kortti.engine.options import Rules

_SECONDS_BETWEEN_LINES = 15
_SECONDS_TO_FIRST_LINE = 1  # A mistake that is found sooner is the only line.
_GETTING_READY = "getting ready (the first run compiles)"


def settings_from(changes: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that a resumed run keeps the rest. A flag goes before `--set`."""
    settings = parse_settings(changes or [], "--set")
    given = {key: value for key, value in flags.items() if value is not None}
    for key in (key for key in given if settings.get(key, given[key]) != given[key]):
        warnings.warn(f"--set {key} is ignored, since its own flag is given too", stacklevel=1)
    return settings | given


def table_flags(rules: "Rules", players: int | None, typed: list[str] | None) -> dict[str, Any]:
    """The keys that `--players` and `--rule` have set."""
    names = parse_settings(typed or [], "--rule").keys()
    flags = {f"rules.{name}": getattr(rules, name) for name in names - {"num_players"}}
    has_count = players is not None or "num_players" in names
    return flags | ({"players": rules.num_players} if has_count else {})


@contextmanager
def training_display() -> Iterator[dict[str, Any]]:
    """`on_status` and `on_match`, which move a bar in a terminal, and add a line to a log."""
    console = shared.console(stderr=True)
    columns = (BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    printed_at = -float("inf")

    def show(share: float, text: str, is_last: bool = False) -> None:
        nonlocal printed_at
        first_line.cancel()
        bar.update(task, total=1, completed=share, description=printable(text))
        due = is_last or time.monotonic() - printed_at >= _SECONDS_BETWEEN_LINES
        if due and not console.is_terminal:
            console.print(f"{share:4.0%} {text}")
            printed_at = time.monotonic()

    # Ranks share a terminal, and only the first has progress to show.
    is_first = os.environ.get("RANK", "0") == "0"
    hidden = not (is_first and console.is_terminal)
    first_line = threading.Timer(_SECONDS_TO_FIRST_LINE, console.print, [f"  0% {_GETTING_READY}"])
    if is_first and hidden:
        first_line.start()
    with Progress(*columns, console=console, disable=hidden, refresh_per_second=2) as bar:
        task = bar.add_task(_GETTING_READY, total=None)
        try:
            yield {
                "on_status": lambda now: show(now.progress, str(now), now.progress == 1),
                "on_match": lambda done, total: show(
                    done / total, "of the final match", done == total
                ),
            }
        finally:
            first_line.cancel()
