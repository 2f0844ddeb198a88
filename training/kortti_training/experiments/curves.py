"""The score of a group of runs as it trained."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.support.errors import KorttiError
from kortti_training.evaluation.score import Estimate
from kortti_training.experiments.intervals import deal_margin
from kortti_training.experiments.stored import Run


@dataclass(frozen=True)
class Curve:
    decisions: Array
    seeds: list[int]
    scores: Array
    """[seed, step]. Seeds are scored at slightly different steps, so these are interpolated."""
    ci95: Array | None
    """[step, 2], over seeds and deals. One seed has none."""

    @staticmethod
    def of(runs: list[Run]) -> "Curve | None":
        curves = {}
        for run in runs:
            try:
                curves[run.seed] = run.curve()
            except KorttiError as error:
                warnings.warn(f"a curve leaves out a run: {error}", stacklevel=2)
        if not curves:
            return None
        end = min(map(max, curves.values()))
        start = min(max(map(min, curves.values())), end)
        steps = np.unique(np.clip([float(n) for n in max(curves.values(), key=len)], start, end))
        scores = np.array([np.interp(steps, list(c), list(c.values())) for c in curves.values()])
        if len(scores) == 1:
            return Curve(steps, [*curves], scores, None)
        luck = deal_margin(runs) * runs[0].curve_luck
        margins = np.hypot([Estimate.of(column).margin for column in scores.T], luck)
        return Curve(steps, [*curves], scores, scores.mean(0)[:, None] + np.outer(margins, [-1, 1]))

    @property
    def mean(self) -> Array:
        return self.scores.mean(axis=0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "decisions": [*map(int, self.decisions)],
            "mean": self.mean.tolist(),
            "ci95": None if self.ci95 is None else self.ci95.tolist(),
            "seeds": self.seeds,
            "scores": self.scores.tolist(),
        }
