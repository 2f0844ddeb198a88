"""Doing one job on each thread's share of the work, and adding up where the time goes."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch

T = TypeVar("T")

own_code = threading.RLock()
"""Held while a user's policy, loss or reward runs, so that none of them need be thread-safe."""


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


class Threads:
    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
        self._count, self.close = count, self._pool.shutdown

    def map(self, job: Callable[..., T], *shares: Iterable[Any]) -> list[T]:
        first, *others = zip(*shares, strict=True)
        if self._count == 1:
            return [job(*arguments) for arguments in (first, *others)]
        futures = [self._pool.submit(job, *arguments) for arguments in others]
        own = job(*first)
        with waiting_time:
            return [own, *(future.result() for future in futures)]
