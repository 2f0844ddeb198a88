"""What each request may hold."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from kortti.engine.cards import MAX_ACTIONS
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.registry import find_game
from kortti.engine.table import MAX_PLAYERS
from kortti_app.web import limits
from kortti_app.web.setting import typed_rules

Word = Annotated[str, Field(max_length=200)]
Seat = Annotated[int, Field(ge=0, lt=MAX_PLAYERS)]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Setting(Form):
    game: Word
    players: int
    rules: dict[Word, Word] = {}

    def game_and_rules(self) -> tuple[Game, Rules]:
        game = find_game(self.game)
        return game, typed_rules(game, self.players, self.rules)


class NewGame(Setting):
    seats: list[Word] = Field(max_length=MAX_PLAYERS)


class RealHand(Setting):
    hand: str | list[str]
    moves: str | list[str] = ""
    deal: int | None = None
    dealer: Seat | None = None
    stakes: dict[Word, int] | None = None


class Look(Form):
    seat: Seat | None = None
    """Of the person at the screen."""


class Change(Look):
    version: Word


class Advance(Change):
    hurry: bool = False
    """Go on with the moves that no person is asked for, as far as they are quick."""


class Move(Advance):
    move: int = Field(ge=0, lt=MAX_ACTIONS)


class Moment(Look):
    """Before a move, or one past the last of a deal. Both count from 1."""

    deal: int = Field(ge=1)
    move: int = Field(ge=1)


class Opinion(Moment):
    player: Word


class Retry(Moment):
    seat: Seat


class ReviewOf(Form):
    seat: Seat
    effort: float = Field(1, ge=0.05, le=limits.EFFORT)
