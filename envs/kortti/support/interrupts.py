"""Handling Ctrl-C, SIGTERM and a lost terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def handling(handler: Callable[[int, Any], object], heeds: Callable[[int], bool]) -> Iterator[None]:
    """Only the main thread can handle signals, so in another this does nothing."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in filter(heeds, _STOPS):
                previous = signal.signal(number, handler) or signal.SIG_DFL
                stack.callback(signal.signal, number, previous)
        yield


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
    """Handlers run between Numba's passes, since LLVM's calls into Python drop any exception."""
    later = _Postponed()
    postponing = handling(lambda *caught: later.pending.append(caught), later.handlers.__contains__)
    try:
        with postponing, event.install_listener("numba:run_pass", later):
            yield
    finally:
        later.on_start()
