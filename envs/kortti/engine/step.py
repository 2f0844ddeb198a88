"""One move of a game, as scenes, guides and records tell of it."""

from typing import NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.kernels import engine_for
from kortti.engine.log import EVERYONE, SEEN_BY, events_at
from kortti.engine.moves import legal_ids
from kortti.support.errors import IllegalMoveError


class Step(NamedTuple):
    """One move, with copies of the table around it."""

    before: Record
    move: int
    after: Record
    """Still in the same deal, also when the move has ended it."""
    resumed: Record
    """Where play goes on: `after`, the next deal, or the end of the game."""

    @classmethod
    def between(cls, game: Game, before: Record, move: int, resumed: Record) -> "Step":
        if resumed["_in_play"] and resumed["deal"] == before["deal"]:
            return cls(before, move, resumed, resumed)
        if move not in legal_ids(before):
            raise IllegalMoveError(f"the move {move} is not legal at this table")
        # The engine has replaced the table at the end of the deal with the next deal.
        closing = np.array([before], game.rules.TABLE)
        engine_for(game).play(closing, np.arange(1), np.array([move]), True)
        return cls(before, move, closing[0], resumed)

    @property
    def seat(self) -> int:
        return int(self.before["turn"])

    @property
    def ends_deal(self) -> bool:
        return bool(self.after["deal_over"])

    @property
    def chips_moved(self) -> list[int]:
        """By seat, without the next deal's ante."""
        return (self.after["chips"] - self.before["chips"])[: self.before["players"]].tolist()

    @property
    def closing(self) -> Record:
        """The table after it: without the next deal's ante, but with a game's final settling."""
        return self.after if self.resumed["_in_play"] else self.resumed

    @property
    def events(self) -> Array:
        """The rows of the log: the move, and what the kit did in its course."""
        return events_at(self.after)[self.before["_events"] :]

    @property
    def is_public(self) -> bool:
        """False for a secret action, and for a card that was not laid face up."""
        return bool((self.events[:1, SEEN_BY] == EVERYONE).all())
