"""Turning Ctrl-C, SIGTERM and a lost terminal into a request to save and stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from kortti.support.interrupts import handling


def _is_heeded(number: int) -> bool:
    """Under nohup, a lost terminal is not."""
    return number != getattr(signal, "SIGHUP", 0) or signal.getsignal(number) != signal.SIG_IGN


class Abandoned(BaseException):
    """Raised into work that can be done again. No `except Exception` may catch it."""


def abandon() -> None:
    raise Abandoned


class Signals(ExitStack):
    """Notes the first signal. A second Ctrl-C stops at once."""

    caught = 0
    _react: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        self.enter_context(handling(self._catch, _is_heeded))
        return self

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
