"""Keeping Ctrl-C out of LLVM, whose calls back into Python drop any exception."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class _Postponed(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.handlers = {n: handler for n in _STOPS if callable(handler := signal.getsignal(n))}
        self.pending: list[tuple[int, Any]] = []

    def on_start(self, started: Any = None) -> None:
        while self.pending and threading.current_thread() is threading.main_thread():
            number, frame = self.pending.pop(0)
            self.handlers[number](number, frame)

    def on_end(self, ended: Any) -> None:
        pass


@contextmanager
def signals_between_passes() -> Iterator[None]:
    """Python's signal handlers run between Numba's passes, and at the end."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    postponed = _Postponed()
    try:
        for number in postponed.handlers:
            signal.signal(number, lambda *caught: postponed.pending.append(caught))
        with event.install_listener("numba:run_pass", postponed):
            yield
    finally:
        for number, handler in postponed.handlers.items():
            signal.signal(number, handler)
        postponed.on_start()
