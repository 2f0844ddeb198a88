"""The course of one game, whoever plays it: making moves, looking back and going back."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.options import Rules, as_integer, whole_number
from kortti.engine.tables import Tables
from kortti.records import Deal, GameRecord, Step
from kortti.records.capture import hands_as_dealt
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
        self._tables = Tables(game, rules, 1)
        self._tables.reset(seed, script)
        self._cursor = Cursor(self._tables)
        self.table = self._cursor.table
        """A view, which changes with every move."""
        self.moves: list[list[int]] = [[]]
        """By deal."""
        self.steps: list[Step] = []
        """Those of the current deal."""
        self.closings: list[Step] = []
        """The last step of each deal that is over."""
        self._opening = self.table.copy()
        self._hands = [hands_as_dealt(self._tables, 0)]

    @property
    def position(self) -> Position:
        return Position(len(self.moves), len(self.steps) + 1)

    def play(self, given: Any) -> Step:
        move = as_integer(given)
        if move is None or move not in range(self._tables.game.num_actions):
            raise self._tables.illegal_move(0, given)
        step = self._step(self._cursor, move)
        self.moves[-1].append(move)
        self.steps.append(step)
        if step.ends_deal:
            self.closings.append(step)
            if self.table["legal"]:
                self._hands.append(hands_as_dealt(self._tables, len(self.moves)))
                self.moves.append([])
                self.steps = []
        return step

    def _step(self, cursor: Cursor, move: int) -> Step:
        before = cursor.table.copy()
        cursor.play(move)
        return Step.between(self._tables.game, before, move, cursor.table.copy())

    def _opening_of(self, deal: int) -> Record:
        return self.closings[deal - 2].resumed if deal > 1 else self._opening

    def steps_in(self, deal: int | None) -> list[Step]:
        if deal is None or whole_number("deal", deal, 1, len(self.moves)) == len(self.moves):
            return self.steps
        aside = copy.copy(self._tables)
        aside.array[0] = self._opening_of(deal)
        cursor = Cursor(aside)
        return [self._step(cursor, move) for move in self.moves[deal - 1]]

    def go_back(self, deal: int, move: int) -> None:
        whole_number("deal", deal, 1, len(self.moves))
        is_over = deal <= len(self.closings)
        whole_number("move", move, 1, len(self.moves[deal - 1]) + (not is_over))
        kept = self.moves[deal - 1][: move - 1]
        self._tables.array[0] = self._opening_of(deal)
        del self._hands[deal:], self.closings[deal - 1 :]
        self.moves[deal - 1 :], self.steps = [[]], []
        for each in kept:
            self.play(each)

    def observation(self, seat: int) -> dict[str, Array]:
        """As an env with `history=True` gives it. The steps spare compiling rules that log."""
        game, seats = self._tables.game, self._tables.rules.num_players
        flat, mask = np.empty(game.layout.size, np.int8), np.empty(game.num_actions, np.int8)
        self._tables.engine.observe_one(self._tables.array, seat, flat, mask)
        history = np.full((game.longest_deal, 2), -1, np.int8)
        for row, step in zip(history, self.steps, strict=False):
            move = move_seen(step, seat)
            row[:] = (step.seat - seat) % seats, -1 if move is None else move
        return {"observation": flat, "action_mask": mask, "history": history}

    def record(self) -> GameRecord:
        tables = self._tables
        later = range(len(self.moves), len(tables.script.hands))
        return GameRecord(
            tables.game,
            tables.rules,
            int(self._opening["dealer"]),
            tuple(map(Deal, self._hands, map(tuple, self.moves))),
            self._cursor.chips,
            finished=not self.table["legal"],
            later_hands=tuple(hands_as_dealt(tables, deal) for deal in later),
        )


def move_seen(step: Step, viewer: int | None) -> int | None:
    return step.move if step.is_public or viewer in (None, step.seat) else None


def closing_table(step: Step) -> Record:
    """The table after a step: without the next deal's ante, but with a game's final settling."""
    return step.after if step.resumed["legal"] else step.resumed
