"""Turning Ctrl-C and SIGTERM into a request to save and stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def caught_signals() -> Iterator[list[int]]:
    """A list that collects the numbers of the signals that arrive.

    A second Ctrl-C stops at once, since compiling or an evaluation can keep the first waiting.
    """
    caught: list[int] = []

    def collect(number: int, _frame: object) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    can_catch = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, collect)
        for number in ((signal.SIGINT, signal.SIGTERM) if can_catch else ())
    }
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
