"""What review and advice share: a search to ask, its noise, and what its playouts came to."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import Rules, refuse
from kortti.networks.network import has_pretrained
from kortti.policies.loading import load_policy
from kortti.policies.spec import Spec
from kortti.render.guide import Guide
from kortti.search.base import Search
from kortti.search.trials import Trials
from kortti.support.errors import KorttiError
from kortti_app.analysis.clock import working_time

LEAST_EFFORT, MOST_EFFORT = 0.05, 100
_STANDARD_ERRORS = 2
_LEAST_SAMPLES = 16
MOST_AT_ONCE = 128  # So that a wish to stop is soon heard.


def load_adviser(game: Game, rules: Rules, spec: str | None, network: Any) -> Search:
    if spec is None:
        spec = "think" if has_pretrained(game) else "search"
    if not isinstance(spec, str) or not Spec.parse(spec).is_search:
        raise KorttiError(
            f"the adviser must be think, think:N:PATH or search, not {reprlib.repr(spec)}"
        )
    search = load_policy(spec, game, rules=rules, network=network)
    if not isinstance(search, Search):
        raise KorttiError(f"{reprlib.repr(spec)} does not search, so it cannot advise")
    return search


class Budget:
    """How many deals to sample, and when to give up."""

    def __init__(
        self, effort: float, should_stop: Callable[[], bool] | None, seconds: float | None
    ) -> None:
        if not isinstance(effort, int | float) or not LEAST_EFFORT <= effort <= MOST_EFFORT:
            raise refuse("effort", effort, f"a number from {LEAST_EFFORT} to {MOST_EFFORT}")
        if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
            raise refuse("seconds", seconds, "a number, 0 or more")
        self._effort, self._should_stop, self._is_cancelled = effort, should_stop, False
        self._deadline = math.inf if seconds is None else working_time() + seconds

    def batches(self, usual: int, most: int = MOST_AT_ONCE) -> list[int]:
        """Sizes that add up to this effort's share of the `usual` number of samples."""
        samples = max(round(usual * self._effort), _LEAST_SAMPLES)
        count = math.ceil(samples / most)
        return [samples // count] * count

    def cancel(self) -> None:
        self._is_cancelled = True

    @property
    def is_spent(self) -> bool:
        if working_time() >= self._deadline or (self._should_stop and self._should_stop()):
            self.cancel()
        return self._is_cancelled


class Gap(NamedTuple):
    """The mean of some paired differences, and its standard error."""

    mean: float
    error: float

    @classmethod
    def between(cls, first: Array, second: Array) -> "Gap":
        differences = first.astype(float) - second
        error = differences.std(ddof=1) / math.sqrt(len(differences))
        return cls(float(differences.mean()), float(error))

    @property
    def shortfall(self) -> float:
        """The root mean square of what the true gap may lie below zero."""
        if not self.error:
            return max(-self.mean, 0.0)
        z, normal = -self.mean / self.error, NormalDist()
        return self.error * math.sqrt(max((z * z + 1) * normal.cdf(z) + z * normal.pdf(z), 0.0))

    def exceeds_noise(self, errors: float = _STANDARD_ERRORS) -> bool:
        return self.mean > errors * self.error + 1e-9


@dataclass(frozen=True)
class Outcome:
    label: str
    value: float
    is_chance: bool

    @property
    def text(self) -> str:
        return f"{self.value:.0%}" if self.is_chance else f"{self.value:.1f}"


class Evidence:
    """The playouts of some moves on the same deals, gathered batch by batch."""

    def __init__(self, game: Game) -> None:
        self._guide = Guide(game)
        self._chips: dict[int, list[Array]] = {}
        self._outcomes: dict[int, dict[str, list[Array]]] = {}

    def add(self, trials: Trials) -> None:
        outcomes = self._guide.outcomes(trials.start, trials.ends)
        for row, move in enumerate(trials.moves.tolist()):
            self._chips.setdefault(move, []).append(trials.chips[row])
            for label, values in outcomes.items():
                self._outcomes.setdefault(move, {}).setdefault(label, []).append(values[row].copy())

    def chips(self, move: int) -> Array:
        return np.concatenate(self._chips[move])

    def best_of(self, moves: Sequence[int]) -> int:
        return max(moves, key=lambda move: self.chips(move).mean())

    def gap(self, better: int, worse: int) -> Gap:
        """The deals of one batch are akin, so the batches may differ by more than they suggest."""
        gap = Gap.between(self.chips(better), self.chips(worse))
        batches = [a - b for a, b in zip(self._chips[better], self._chips[worse], strict=False)]
        if len(batches) < 2:
            return gap
        squares = sum(len(batch) * (batch.mean() - gap.mean) ** 2 for batch in batches)
        error = math.sqrt(squares / (len(batches) - 1) / sum(map(len, batches)))
        return gap._replace(error=max(gap.error, error))

    def outcomes(self, move: int) -> list[Outcome]:
        return [
            Outcome(label, float(values.mean()), values.dtype == np.bool_)
            for label, values in self._happened(move).items()
        ]

    def changes(self, played: int, instead: int) -> list[tuple[Outcome, Outcome]]:
        """The outcomes that another move improves beyond the noise, and visibly."""
        chips, found = np.concatenate([self.chips(played), self.chips(instead)]), []
        before, after = self._happened(played), self._happened(instead)
        for old, new in zip(self.outcomes(played), self.outcomes(instead), strict=True):
            pair = before[old.label], after[old.label]
            more_is_better = np.concatenate(pair) @ (chips - chips.mean()) > 0
            gap = Gap.between(*pair[::-1] if more_is_better else pair)
            if gap.exceeds_noise() and old.text != new.text:
                found.append((old, new))
        return found

    def _happened(self, move: int) -> dict[str, Array]:
        return {label: np.concatenate(rows) for label, rows in self._outcomes.get(move, {}).items()}
