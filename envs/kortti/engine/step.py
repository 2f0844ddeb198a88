"""One move of a game, as scenes, guides and records tell of it."""

from typing import NamedTuple

from kortti.compiling.compiled import Record
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.history import plain_table
from kortti.engine.kernels import engine_for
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
        if resumed["legal"] and resumed["deal"] == before["deal"]:
            return cls(before, move, resumed, resumed)
        if move not in range(game.num_actions) or not int(before["legal"]) >> move & 1:
            raise IllegalMoveError(f"the move {move} is not legal at this table")
        # The engine has replaced the table at the end of the deal with the next deal.
        closing = plain_table(game, before)
        engine_for(game).play_only(closing, move)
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
    def is_public(self) -> bool:
        """False for a card that was not laid face up."""
        return self.move >= NUM_CARDS or bool(self.after["all_played"] >> self.move & 1)
