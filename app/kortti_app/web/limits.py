"""What the server takes on, and how it says no. docs/browser.md states these limits."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from anyio import to_thread

from kortti.support.errors import KorttiError

RECORD_BYTES = 1 << 20
REQUEST_BYTES = 16 << 10
CONNECTIONS = 512
DEVICES = 8
"""Of one link, at one game."""
REQUESTS_A_SECOND, REQUESTS_AT_ONCE = 100, 300
DEALS = 60
OPEN_GAMES = 64
CHECKPOINTS = 1000
THINKERS = 4
"""Hints, opinions and advice that are worked out at once."""
REVIEWS = 2
ADVICE_SECONDS = 10
EFFORT = 3
_CALLERS_KEPT = 4096

T = TypeVar("T")


class Refusal(KorttiError):
    status = 400


class Uninvited(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class Missing(Refusal):
    status = 404


class OutOfDate(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429


class Rates:
    """A bucket of requests for each caller, which fills at a steady rate."""

    def __init__(self) -> None:
        self._full_at: dict[object, float] = {}

    def count(self, caller: object) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.get(caller, now), now) + 1 / REQUESTS_A_SECOND
        if full_at - now > REQUESTS_AT_ONCE / REQUESTS_A_SECOND:
            raise Busy(f"that is more than the limit of {REQUESTS_A_SECOND} requests a second")
        if len(self._full_at) >= _CALLERS_KEPT:
            self._full_at = {each: at for each, at in self._full_at.items() if at > now}
        self._full_at[caller] = full_at


class Thinkers:
    """Threads for slow work. It is given a function that tells when nobody waits for it."""

    def __init__(self) -> None:
        self._free = threading.Semaphore(THINKERS)

    async def run(self, work: Callable[[Callable[[], bool]], T]) -> T:
        abandoned = threading.Event()

        def in_a_free_place() -> T:
            if not self._free.acquire(blocking=False):
                raise Busy(f"{THINKERS} positions are being worked out, which is the limit")
            try:
                return work(abandoned.is_set)
            finally:
                self._free.release()

        try:
            return await aside(in_a_free_place)
        finally:
            abandoned.set()


async def aside(work: Callable[[], T]) -> T:
    """In a thread, as it may think or compile. Nobody need wait for it to end."""
    return await to_thread.run_sync(work, abandon_on_cancel=True)
