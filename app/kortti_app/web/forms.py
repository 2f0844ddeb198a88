"""What each request may hold."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from kortti.engine.cards import MAX_ACTIONS, NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.registry import find_game
from kortti.engine.table import MAX_PLAYERS
from kortti_app.web import limits
from kortti_app.web.evening import Pace
from kortti_app.web.setting import typed_rules

Word = Annotated[str, Field(max_length=200)]
Seat = Annotated[int, Field(ge=0, lt=MAX_PLAYERS)]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Page(Form):
    skip: int = Field(0, ge=0)
    count: int = Field(200, ge=1, le=200)


class Setting(Form):
    game: Word
    players: int
    rules: dict[Word, Word] = {}

    def game_and_rules(self) -> tuple[Game, Rules]:
        game = find_game(self.game)
        return game, typed_rules(game, self.players, self.rules)


class NewGame(Setting):
    seats: list[Word] = Field(max_length=MAX_PLAYERS)
    hints: bool | None = None
    """By default only where no friend plays."""
    pace: Pace = "normal"


class Typed(Form):
    text: str


class RealHand(Setting):
    hand: list[Annotated[int, Field(ge=0, lt=NUM_CARDS)]]
    moves: list[str] = Field([], max_length=400)
    deal: int | None = None
    dealer: Seat
    stakes: dict[Word, int] = {}
    before: int | None = Field(None, ge=0)
    """Tell only so many of the moves."""


class Change(Form):
    version: Word


class Move(Change):
    move: int = Field(ge=0, lt=MAX_ACTIONS)


class TakeBack(Change):
    verb: Literal["undo", "redo"] = "undo"
    sure: bool = False


class Answer(Change):
    agrees: bool


class Name(Form):
    name: Word
    seat: Seat | None = None
    """Which of those at the host's screen."""


class OfSeat(Form):
    seat: Seat


class StandIn(OfSeat):
    agent: Word | None


class Customs(Form):
    hints: bool | None = None
    pace: Pace | None = None
    plays_forced: bool | None = None


class Download(Form):
    whole: bool = False


class Moment(Form):
    """Before a move, or one past the last of a deal. Both count from 1."""

    deal: int = Field(ge=1)
    move: int = Field(ge=1)
    seat: Seat | None = None
    """The only hand to show."""


class Opinion(Moment):
    player: Word


class Retry(Moment):
    seat: Seat
    pace: Pace = "normal"


class ReviewOf(OfSeat):
    effort: float = Field(1, ge=0.05, le=limits.EFFORT)
