"""The course of one game, whoever plays it: making moves, looking back and going back."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.options import Rules, as_integer, whole_number
from kortti.engine.tables import Tables
from kortti.engine.views import observation_at
from kortti.records import GameRecord, Step
from kortti.records.steps import Cursor


class Position(NamedTuple):
    """The moment before a move. Both count from 1, and forced moves count."""

    deal: int
    move: int


class Played(NamedTuple):
    seat: int
    move: int | None
    """None for a card that the viewer saw only face down."""
    events: list[str]
    """What came of it, such as who took the trick."""


class DealScore(NamedTuple):
    goal: str
    chips: list[int]
    """By seat, won or lost in this deal."""
    totals: list[int]
    """By seat, before the next deal's ante."""


class Course:
    def __init__(
        self, game: Game, rules: Rules, seed: int, script: Mapping[str, Any] | None = None
    ) -> None:
        tables = Tables(game, rules, 1)
        tables.reset(seed, script)
        self._cursor = cursor = Cursor(tables)
        self.table, self.moves = cursor.table, cursor.moves
        """Views, which change with every move. The moves are by deal."""
        self.steps: list[Step] = []
        """Those of the current deal."""
        self.closings: list[Step] = []
        """The last step of each deal that is over."""
        self._opening = self.table.copy()

    @property
    def position(self) -> Position:
        return Position(len(self.moves), len(self.steps) + 1)

    def play(self, given: Any) -> Step:
        if (move := as_integer(given)) is None:
            raise self._cursor.tables.illegal_move(0, given)
        self.steps.append(step := self._cursor.step(move))
        if step.ends_deal:
            self.closings.append(step)
            self.steps = [] if self.table["_in_play"] else self.steps
        return step

    def _opening_of(self, deal: int) -> Record:
        return self.closings[deal - 2].resumed if deal > 1 else self._opening

    def steps_in(self, deal: int | None) -> list[Step]:
        if deal is None or whole_number("deal", deal, 1, len(self.moves)) == len(self.moves):
            return self.steps
        aside = copy.copy(self._cursor.tables)
        aside.array[0] = self._opening_of(deal)
        return list(map(Cursor(aside).step, self.moves[deal - 1]))

    def go_back(self, deal: int, move: int) -> None:
        whole_number("deal", deal, 1, len(self.moves))
        is_over = deal <= len(self.closings)
        whole_number("move", move, 1, len(self.moves[deal - 1]) + (not is_over))
        kept = self.moves[deal - 1][: move - 1]
        self._cursor.go_back(self._opening_of(deal))
        self.closings[deal - 1 :], self.steps = [], []
        for each in kept:
            self.play(each)

    def observation(self, seat: int) -> dict[str, Array]:
        """As an env with `history=True` gives it."""
        return observation_at(self._cursor.tables.game, self._cursor.tables.array, seat)

    def record(self) -> GameRecord:
        return replace(self._cursor.record(), later_hands=self._cursor.later_hands())


def move_seen(step: Step, viewer: int | None) -> int | None:
    return step.move if step.is_public or viewer in (None, step.seat) else None
