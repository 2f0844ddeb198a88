"""Timing contenders in interleaved turns, so that a change in the machine's load hits them all."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import NamedTuple

Work = Callable[[], int]
"""Does a little work, a few milliseconds' worth at least, and returns how much."""


class Effort(NamedTuple):
    turns: int
    seconds: float
    """The length of a turn."""


def _rate(work: Work, seconds: float) -> float:
    done, start = 0, perf_counter()
    while (elapsed := perf_counter() - start) < seconds:
        done += work()
    return done / elapsed


def rates(contenders: Sequence[Work], effort: Effort) -> list[list[float]]:
    """Work a second, by contender and turn. The order is reversed every other turn."""
    for work in contenders:
        work()  # Compiles, and fills the caches.
    measured: list[list[float]] = [[] for _ in contenders]
    order = list(range(len(contenders)))
    for _ in range(effort.turns):
        for index in order:
            measured[index].append(_rate(contenders[index], effort.seconds))
        order.reverse()
    return measured


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def with_spread(values: Sequence[float], form: str, unit: str) -> str:
    """The median, and the range in brackets."""
    return f"{median(values):{form}}{unit} ({min(values):{form}} to {max(values):{form}})"


def rounded(value: float) -> str:
    """To three significant digits."""
    return f"{float(f'{value:.3g}'):,.0f}"
