"""Turning Ctrl-C, SIGTERM and a lost terminal into a request to save and stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class Abandoned(BaseException):
    """Raised into work that can be done again. No `except Exception` may catch it."""


def abandon() -> None:
    raise Abandoned


class Signals:
    """Notes the first signal. A second Ctrl-C stops at once."""

    def __init__(self) -> None:
        self.caught = 0
        self._react: Callable[[], None] | None = None
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _STOPS:
                if (
                    number != getattr(signal, "SIGHUP", 0)
                    or signal.getsignal(number) != signal.SIG_IGN
                ):
                    self._previous[number] = signal.signal(number, self._catch)  # Not under nohup.
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    @contextmanager
    def reacting(self, react: Callable[[], None]) -> Iterator[None]:
        """Within the block, a signal calls `react` without delay, also one that came earlier."""
        try:
            self._react = react
            if self.caught:
                react()
            yield
        finally:
            self._react = None

    def _catch(self, number: int, _frame: object) -> None:
        if not self.caught:
            self.caught = number
            if self._react:
                self._react()
        elif number == signal.SIGINT:
            raise KeyboardInterrupt
