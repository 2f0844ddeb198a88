"""What the server takes on, and how it says no. docs/playing.md states these limits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from kortti.engine.options import Rules
from kortti.kit import MatchRules
from kortti.support.errors import KorttiError

RECORD_BYTES = 1 << 20
REQUEST_BYTES = 16 << 10
DEALS = 60
SAVED_GAMES = 1000
OPEN_GAMES = 32
IDLE_SECONDS = 60
"""A game that has lain so long may be closed to make room. It is saved, and opens again."""
CHECKPOINTS = 1000
THINKERS = 4
"""Moves, hints, opinions and advice that are worked out at once."""
HURRY_SECONDS = 0.25
ADVICE_SECONDS = 10
REVIEWS = 2
REVIEW_SECONDS = 120
EFFORT = 3


class Refusal(KorttiError):
    status = 400


class Missing(Refusal):
    status = 404


class OutOfDate(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429


def check_length(rules: Rules) -> None:
    if rules.deals_total > DEALS and not (isinstance(rules, MatchRules) and rules.target):
        raise Refusal(
            f"this game has {rules.deals_total} deals, and the limit in the browser is {DEALS}"
        )


class Thinkers:
    def __init__(self) -> None:
        self._free = threading.Semaphore(THINKERS)

    @contextmanager
    def one(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise Busy(f"{THINKERS} positions are being worked out already: try again shortly")
        try:
            yield
        finally:
            self._free.release()
