"""What one move cost, from nothing but the observation of the seat that made it.

The best of several noisy ratings is too high. So some deals choose a rival to the move that was
played, and others, drawn afresh, measure the gap between the two.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.search.base import Search
from kortti_app.analysis.comparing import MOST_AT_ONCE, Budget, Evidence, Outcome

# The samples of each round. Moves that are plainly worse than another take no part in the next.
_CHOOSING = (48, 80, 128)
_MEASURING = (128, 128, 256)
_BATCHES_A_ROUND = 4  # In measuring. Their spread is a check on the error.
_EXPECTING = 256
# In standard errors.
_HOPELESS, _SETTLED = 2, 5

# The least loss for each grade, as a share of what is at stake in a deal.
_GRADES = {"blunder": 0.3, "mistake": 0.1, "inaccuracy": 0.0}


class Stopped(Exception):
    """The budget was spent before there was an answer."""


@dataclass(frozen=True)
class RatedMove:
    deal: int
    move: int
    """Counted from 1, among the moves of all seats in the deal."""
    played: int
    best: int
    """The move that was played, unless there is a loss."""
    loss: float = 0.0
    """In chips. None is counted within the noise."""
    error: float = 0.0
    """The loss's standard error, with the doubt about which move is best."""
    grade: str = "best"
    """`best`, `close` (another move may be better), `inaccuracy`, `mistake` or `blunder`."""
    reason: str = ""
    samples: int = 0


@dataclass(frozen=True)
class Judge:
    search: Search
    observation: Mapping[str, Array]
    budget: Budget

    def rate(self, unrated: RatedMove, group: Array, at_stake: float) -> RatedMove:
        """`group` gives each move the one that stands for it and its equivalents."""
        deal, number, played = unrated.deal, unrated.move, unrated.played
        own = int(group[played])
        rival, doubt, samples = self._rival(own, sorted(set(group[group >= 0].tolist())))
        if rival == own:
            return RatedMove(deal, number, played, played, error=doubt, samples=samples)
        fresh = Evidence(self.search.game)
        for usual in _MEASURING:
            samples += self._try(fresh, [own, rival], usual, usual // _BATCHES_A_ROUND)
            gap = fresh.gap(rival, own)
            if gap.exceeds_noise(_SETTLED) or gap.mean <= 0:
                break
        if not gap.exceeds_noise():
            grade = "close" if gap.mean > 0 else "best"
            error = math.hypot(gap.error, doubt, max(gap.mean, 0.0))  # That is not counted.
            return RatedMove(deal, number, played, played, 0.0, error, grade, "", samples)
        grade = next(name for name, least in _GRADES.items() if gap.mean >= least * at_stake)
        reason = _reason(self.search.game, rival, gap.mean, fresh.changes(own, rival))
        error = math.hypot(gap.error, doubt)
        return RatedMove(deal, number, played, rival, gap.mean, error, grade, reason, samples)

    def expected_chips(self, move: int) -> float:
        evidence = Evidence(self.search.game)
        self._try(evidence, [move], _EXPECTING)
        return float(evidence.chips(move).mean())

    def _rival(self, own: int, moves: list[int]) -> tuple[int, float, int]:
        """With how much better another move may be, and the number of samples."""
        evidence, samples, doubts = Evidence(self.search.game), 0, {moves[0]: 0.0}
        for usual in _CHOOSING:
            if len(moves) == 1:
                break
            samples += self._try(evidence, moves, usual)
            leader = evidence.best_of(sorted(moves, key=lambda move: move != own))
            gaps = {move: evidence.gap(leader, move) for move in moves}
            doubts |= {move: gap.shortfall for move, gap in gaps.items()}
            hopeful = [move for move in moves if not gaps[move].exceeds_noise(_HOPELESS)]
            moves = [leader, *(move for move in hopeful if move != leader)]
        return moves[0], math.hypot(*doubts.values()), samples

    def _try(
        self, evidence: Evidence, moves: list[int], usual: int, most: int = MOST_AT_ONCE
    ) -> int:
        batches = self.budget.batches(usual, most)
        for samples in batches:
            if self.budget.is_spent:
                raise Stopped
            evidence.add(self.search.trials(self.observation, samples, moves))
        return sum(batches)


def _reason(game: Game, better: int, chips: float, changes: list[tuple[Outcome, Outcome]]) -> str:
    effects = " and ".join(_effects(changes[:2])) or f"gains {chips:.2g} chips on average"
    return f"{game.move_label(better)} {effects}."


def _effects(changes: list[tuple[Outcome, Outcome]]) -> Iterator[str]:
    for old, new in changes:
        what = f"the chance of {old.label}" if old.is_chance else f"the expected {old.label}"
        verb = "raises" if new.value > old.value else "lowers"
        yield f"{verb} {what} from {old.text} to {new.text}"
