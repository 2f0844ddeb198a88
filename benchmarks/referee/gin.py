"""Gin Rummy. OpenSpiel's players lay their melds themselves, so its tree is searched for that."""

from typing import Any

import numpy as np
import pyspiel

from benchmarks.referee.match import Referee
from kortti.engine.moves import legal_ids

_PASS, _KNOCK, _MELDS = 54, 55, 56
_UTILS = pyspiel.gin_rummy.GinRummyUtils(13, 4, 10)
_PHASES = pyspiel.gin_rummy.Phase


def _melded(state: Any, after: int = 0) -> list[Any]:
    """The states after each way to lay melds, in rising order, and to pass."""
    ways = []
    for move in state.legal_actions():
        if move == _PASS:
            ways.append(state.child(move))
        elif move > after:
            ways += _melded(state.child(move), move)
    return ways


def _defended(state: Any) -> list[Any]:
    if state.finished_layoffs():
        return _melded(state)
    return [end for move in state.legal_actions() for end in _defended(state.child(move))]


class GinRummy(Referee):
    game = "gin_rummy"

    @staticmethod
    def options(random: np.random.Generator) -> dict[str, Any]:
        if random.integers(3):
            return {}
        card, gin, undercut = random.integers([11, 50, 50]).tolist()
        return {"knock_card": card, "gin_bonus": gin, "undercut_bonus": undercut}

    def legal(self) -> set[int]:
        """OpenSpiel melds eleven cards before it discards one, and so misses some knocks."""
        legal, state = super().legal(), self.state
        if state.current_phase() in (_PHASES.DISCARD, _PHASES.WALL) and _KNOCK not in legal:
            hand = state.hands()[state.current_player()]
            hand += [state.upcard()] * (len(hand) == 10)
            if _UTILS.legal_discards(hand, int(self.table["knock_card"])):
                self.seen["knocks that OpenSpiel misses"] += 1
                return legal | {_KNOCK}
        return legal

    def play(self, move: int) -> None:
        self.seen["walls"] += self.state.current_phase() == _PHASES.WALL
        is_missed = self.theirs(move) not in self.state.legal_actions()
        super().play(legal_ids(self.table)[0] if is_missed else move)

    def points(self) -> list[float]:
        if not self.state.is_terminal():
            knocker = self.state.current_player()
            ways = _melded(self.state)
            least = min(way.deadwood()[knocker] for way in ways)

            def score(end: Any) -> float:
                return end.returns()[knocker]

            best = (way for way in ways if way.deadwood()[knocker] == least)
            self.state = max((min(_defended(way), key=score) for way in best), key=score)
            self.seen["undercuts" if score(self.state) < 0 else "knocks" if least else "gins"] += 1
            self.seen["deals with lay-offs"] += bool(self.state.layoffs())
        elif self.state.stock_size() > 2:
            self.seen["deals ended by upcards"] += 1
        return super().points()
