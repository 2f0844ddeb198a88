"""Hearts, Oh Hell and Spades."""

from typing import Any

import numpy as np

from benchmarks.referee.match import Referee
from kortti.engine.cards import members

_WAYS, _SPADES = ("hold", "left", "across", "right"), 8191 << 39


class Hearts(Referee):
    game = "hearts_v1"

    @staticmethod
    def options(random: np.random.Generator) -> dict[str, Any]:
        return {"passing": _WAYS[random.integers(4)]}

    def points(self) -> list[float]:
        points = [each - 26 for each in self.state.returns()]
        self.seen["moon shots"] += sum(points) == -78
        return points


class OhHell(Referee):
    game = "oh_hell"

    @staticmethod
    def options(random: np.random.Generator) -> dict[str, Any]:
        players = int(random.integers(3, 8))
        return {"num_players": players, "hand_sizes": [random.integers(51 // players) + 1]}

    def legal(self) -> set[int]:
        legal = super().legal()
        self.seen["bids barred"] += min(legal) >= 52 and len(legal) == int(self.table["hand_size"])
        return legal


class Spades(Referee):
    game = "spades"

    def legal(self) -> set[int]:
        legal, table = super().legal(), self.table
        if not table["trick"] and table["all_played"] & _SPADES:
            spades = {*map(self.theirs, members(table["hands"][table["turn"]] & _SPADES))}
            self.seen["leads at which OpenSpiel bars broken spades"] += not spades <= legal
            return legal | spades
        return legal

    def points(self) -> list[float]:
        bids, tricks = self.table["bids"][:4], self.table["tricks"][:4]
        self.seen["nils made"] += int(((bids == 0) & (tricks == 0)).sum())
        self.seen["nils lost"] += int(((bids == 0) & (tricks > 0)).sum())
        self.seen["ten bags"] += int(((tricks - bids).reshape(2, 2).sum(axis=0) >= 10).sum())
        return super().points()
