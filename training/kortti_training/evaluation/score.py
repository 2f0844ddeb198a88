"""A score and its interval."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array

_EXACT_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}
_BATCHES = 32


def _t_quantile(degrees: int) -> float:
    """Student's t at 97.5 %. The Cornish-Fisher series is within 0.1 % beyond the table."""
    if degrees in _EXACT_T:
        return _EXACT_T[degrees]
    z = NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))


@dataclass(frozen=True)
class Estimate:
    """The mean of independent samples, with a 95 % interval."""

    samples: Array = field(repr=False, compare=False)
    mean: float
    ci95: tuple[float, float]

    @staticmethod
    def of(samples: Array) -> "Estimate":
        mean, size = float(np.mean(samples)), len(samples)
        margin = _t_quantile(size - 1) * float(np.std(samples, ddof=1)) / math.sqrt(size)
        return Estimate(samples, mean, (mean - margin, mean + margin))

    @property
    def margin(self) -> float:
        return self.ci95[1] - self.mean

    def __str__(self) -> str:
        return f"{self.mean:+z.2f} ± {self.margin:.2f}"

    def to_dict(self) -> dict[str, Any]:
        return {"mean": self.mean, "ci95": list(self.ci95)}


@dataclass(frozen=True)
class Score(Estimate):
    """Chips per episode above the table's mean. A sample is one set of deals, from every seat."""

    games: int
    by_deal: dict[str, Estimate]
    """The parts of the score, by kind of deal."""
    by_seat: tuple[Estimate, ...] = ()
    """The policy's plain score, then that of each other seat, clockwise. They add up to zero."""
    over_control: Estimate | None = None
    """With a control: the part of the score that the policy's departures from it gained."""

    def to_dict(self) -> dict[str, Any]:
        by_deal = {name: part.to_dict() for name, part in self.by_deal.items()}
        by_seat = [seat.to_dict() for seat in self.by_seat]
        parts = {"games": self.games, "by_deal": by_deal, "by_seat": by_seat}
        # Dealt out in turn, so that a batch has the same deals in matches of any length.
        batches = range(min(_BATCHES, len(self.samples)))
        parts["batches"] = [float(self.samples[first::_BATCHES].mean()) for first in batches]
        if self.over_control:
            parts["over_control"] = self.over_control.to_dict()
        return super().to_dict() | parts
