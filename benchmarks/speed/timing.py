"""Timing contenders in interleaved turns, so that a change in the machine's load hits them all."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from time import perf_counter
from typing import NamedTuple

Work = Callable[[], int]
"""Does a little work, a few milliseconds' worth at least, and returns how much."""


class Effort(NamedTuple):
    turns: int
    seconds: float
    """The length of a turn."""


def rate(work: Work, seconds: float) -> float:
    done, start = 0, perf_counter()
    while (elapsed := perf_counter() - start) < seconds:
        done += work()
    return done / elapsed


def interleaved(measures: Sequence[Callable[[], float]], turns: int) -> list[list[float]]:
    """Results by measure and turn. The order is reversed every other turn."""
    measured: list[list[float]] = [[] for _ in measures]
    order = list(range(len(measures)))
    for _ in range(turns):
        for index in order:
            measured[index].append(measures[index]())
        order.reverse()
    return measured


def rates(contenders: Sequence[Work], effort: Effort) -> list[list[float]]:
    """Work a second, by contender and turn."""
    for work in contenders:
        work()  # Compiles, and fills the caches.
    return interleaved([partial(rate, work, effort.seconds) for work in contenders], effort.turns)


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def with_spread(values: Sequence[float], form: str, unit: str) -> str:
    """The median, and the range in brackets."""
    return f"{median(values):{form}}{unit} ({min(values):{form}} to {max(values):{form}})"


def rounded(value: float) -> str:
    """To three significant digits."""
    return f"{float(f'{value:.3g}'):,.0f}"
