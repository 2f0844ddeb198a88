"""One deal as an immutable value, which the engine plays."""

from typing import NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.views import Observation, observation_at


class Memory(NamedTuple):
    """All that a player knows of one deal. Seats are counted clockwise from that player."""

    hand: int
    observation: bytes
    moves: bytes
    chips: tuple[int, ...]
    """Only once the deal is over."""


class Deal(NamedTuple):
    hands: tuple[int, ...]
    """As they were dealt."""
    moves: bytes
    stored: bytes
    """The table after those moves."""

    def __deepcopy__(self, memo: object) -> "Deal":
        return self

    def table(self, game: Game) -> Array:
        return np.frombuffer(bytearray(self.stored), game.rules.TABLE)

    def seen_by(self, game: Game, seat: int) -> Observation:
        return observation_at(game, self.table(game), seat)

    def memory_of(self, game: Game, seat: int) -> Memory:
        seen, table = self.seen_by(game, seat), self.table(game)[0]
        chips = table["chips"][: len(self.hands) * table["deal_over"]].tolist()
        moves = seen["history"][: table["_events"]].tobytes()
        flat = seen["observation"].tobytes()
        return Memory(self.hands[seat], flat, moves, (*chips[seat:], *chips[:seat]))
