"""Going through a game move by move."""

from collections.abc import Iterator

import numpy as np

from kortti.compiling.compiled import Record
from kortti.engine import flow
from kortti.engine.kernels import ILLEGAL
from kortti.engine.options import whole_number
from kortti.engine.step import Step
from kortti.engine.tables import Tables
from kortti.records.record import GameRecord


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
