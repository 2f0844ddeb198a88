"""Kuhn and Leduc poker."""

from benchmarks.referee.match import Referee


class Kuhn(Referee):
    game = "kuhn_poker"

    def points(self) -> list[float]:
        self.seen["folds"] += bool(self.table["_out"][0])
        self.seen["shared pots"] += not any(self.state.returns())
        return super().points()


class Leduc(Kuhn):
    game = "leduc_poker"
