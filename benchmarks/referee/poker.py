"""Kuhn and Leduc poker."""

from typing import Any

from benchmarks.referee.match import Referee

_JACK = 9


class Kuhn(Referee):
    game, actions = "kuhn_poker", (0, 1, 2)

    @staticmethod
    def card(card: int) -> int:
        return card % 13 - _JACK

    def dealt(self) -> Any:
        return self.started(self.game)

    def points(self) -> list[float]:
        self.seen["folds"] += bool(self.table["_out"][0])
        self.seen["shared pots"] += not any(self.state.returns())
        return super().points()


class Leduc(Kuhn):
    game = "leduc_poker"

    @staticmethod
    def card(card: int) -> int:
        return 2 * (card % 13 - _JACK) + card // 39
