"""95 % intervals over both seeds and deals.

Runs that were scored on the same deals share a part of their luck, which their spread does not
show. Each source of error gets its own Student's margin, and these add in squares (Banerjee's
interval). Unlike Welch's, that does not fall below 95 % with two or three seeds.
"""

import math

import numpy as np

from kortti.compiling.compiled import Array
from kortti_training.evaluation.score import Estimate
from kortti_training.experiments.stored import Run


def interval(runs: list[Run], *baseline: list[Run]) -> Estimate | None:
    """Of a group's mean, or of its lead over a baseline. One seed gives none."""
    if any(len(group) < 2 for group in (runs, *baseline)):
        return None
    own, *other = (Estimate.of(np.array([r.mean for r in group])) for group in (runs, *baseline))
    mean = own.mean - sum(each.mean for each in other)
    margin = math.hypot(own.margin, *(each.margin for each in other), deal_margin(runs, *baseline))
    return Estimate(own.samples, mean, (mean - margin, mean + margin))


def deal_margin(*groups: list[Run]) -> float:
    """Of the luck that a group's runs share; of two groups, the part that they do not."""
    shared = [runs for runs in groups if len(runs) > 1 and "evaluation.seed" in runs[0].settings]
    if not (size := min((len(run.batches) for runs in shared for run in runs), default=0)):
        # Without batches, as in results of kortti 0.2, all of a run's luck may be its group's.
        return math.hypot(*(np.mean([r.ci95[1] - r.mean for r in runs]) for runs in shared))
    tables = [np.array([run.batches[:size] for run in runs]) for runs in shared]
    first, *other = (table.mean(axis=0) for table in tables)
    return _shared_luck(first - sum(other), tables)


def pooled(samples: Array, tables: list[Array]) -> Estimate:
    """Of a score by set of deals that is a mean over the seeds of some settings.

    Each table [seed, set] has what one setting adds to the score, as if it had only that seed.
    """
    plain = Estimate.of(samples)
    if not (tables := [table for table in tables if len(table) > 1]):
        return plain
    by_seeds = (Estimate.of(table.mean(axis=1)).margin for table in tables)
    margin = math.hypot(*by_seeds, _shared_luck(samples, tables))
    return Estimate(samples, plain.mean, (plain.mean - margin, plain.mean + margin))


def _shared_luck(samples: Array, tables: list[Array]) -> float:
    """The luck that each run had by itself is in the spread between the seeds already."""
    own = sum(
        Estimate.of(row - t.mean(0)).margin ** 2 / math.perm(len(t), 2) for t in tables for row in t
    )
    return math.sqrt(max(Estimate.of(samples).margin ** 2 - own, 0))
