"""Adding up the time spent in one kind of work."""

import threading
import time


class Stopwatch(threading.local):
    """Each thread sees its own total."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.seconds += time.perf_counter() - self._start


network_time = Stopwatch()
"""The network's forward, backward and optimiser steps."""

waiting_time = Stopwatch()
"""Waiting for other threads and ranks."""
