"""Turning Ctrl-C and SIGTERM into a request to save and stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def caught_signals() -> Iterator[list[int]]:
    """A list that collects the numbers of the signals that arrive."""
    caught: list[int] = []
    can_catch = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda arrived, _: caught.append(arrived))
        for number in ((signal.SIGINT, signal.SIGTERM) if can_catch else ())
    }
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
