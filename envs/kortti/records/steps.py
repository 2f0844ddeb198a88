"""Going through a game move by move."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kortti import flow
from kortti.compiled import Record
from kortti.engine import ILLEGAL
from kortti.game import Game
from kortti.games.options import whole_number
from kortti.records.closing import closing_table
from kortti.records.record import GameRecord
from kortti.tables import Tables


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
        goes_on = resumed["legal"] and resumed["deal"] == before["deal"]
        return cls(before, move, resumed if goes_on else closing_table(game, before, move), resumed)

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


class Cursor:
    """A single table that makes one move at a time, and skips none."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._rewards = np.zeros(tables.rules.num_players, np.int64)
        self.table: Record = tables.array[0]
        """A view, which changes with every move."""

    @classmethod
    def at_start(cls, record: GameRecord) -> "Cursor":
        tables = Tables(record.game, record.rules, 1)
        tables.reset(0, record.reset_options)
        return cls(tables)

    @property
    def chips(self) -> tuple[int, ...]:
        return tuple(self.table["chips"][: len(self._rewards)].tolist())

    def play(self, move: int) -> None:
        tables = self._tables
        step_one, script = tables.engine.step_one, tables.script.hands
        if step_one(tables.array, script, move, flow.SKIP_NONE, self._rewards) == ILLEGAL:
            raise tables.illegal_move(0, move)


def steps_of(record: GameRecord) -> Iterator[Step]:
    for _, steps in deals_of(record):
        yield from steps


def checked_deal(record: GameRecord, deal: object, name: str = "deal") -> int | None:
    return None if deal is None else whole_number(name, deal, 1, len(record.deals))


def deals_of(record: GameRecord, only: int | None = None) -> Iterator[tuple[Record, list[Step]]]:
    """The opening table and the steps of every deal, or of the `only` one, counted from 1."""
    cursor = Cursor.at_start(record)
    for number, deal in enumerate(record.deals[:only], 1):
        tables = [cursor.table.copy()]
        for move in deal.moves:
            cursor.play(move)
            tables.append(cursor.table.copy())
        if only in (None, number):
            around = zip(tables, deal.moves, tables[1:], strict=False)
            yield tables[0], [Step.between(record.game, *parts) for parts in around]
