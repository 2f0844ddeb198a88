"""Going through a game move by move."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from kortti.compiling.compiled import Record
from kortti.engine.cards import members
from kortti.engine.log import draws_at
from kortti.engine.moves import legal_ids
from kortti.engine.options import whole_number
from kortti.engine.step import Step
from kortti.engine.tables import Tables, deal_on, in_last_deal
from kortti.records.record import Deal, GameRecord, Hands

_ROW = np.arange(1)


def hands_of(sets: Record, players: int) -> Hands:
    return tuple(tuple(members(hand)) for hand in sets[:players].tolist())


class Cursor:
    """A single table that makes one move at a time, and skips none."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.table: Record = tables.array[0]
        """A view, which changes with every move."""
        self.moves: list[list[int]] = [[]]
        """By deal."""
        self._dealer = int(self.table["dealer"])
        self._closed: list[tuple[Hands, tuple[int, ...]]] = []

    @classmethod
    def at_start(cls, record: GameRecord) -> "Cursor":
        tables = Tables(record.game, record.rules, 1)
        tables.reset(0, record.reset_options)
        return cls(tables)

    @property
    def chips(self) -> tuple[int, ...]:
        return tuple(self.table["chips"][: self.tables.rules.num_players].tolist())

    def _chance(self) -> tuple[Hands, tuple[int, ...]]:
        table = self.table
        return hands_of(table["_opening"]["hands"], table["players"]), tuple(draws_at(table))

    def play(self, move: int) -> None:
        tables, table = self.tables, self.table
        if move not in legal_ids(table):
            raise tables.illegal_move(0, move)
        tables.engine.play(tables.array, _ROW, np.array([move]), False)
        self.moves[-1].append(move)
        if table["deal_over"] and not in_last_deal(table):
            self._closed.append(self._chance())
            self.moves.append([])
            deal_on(tables.game, tables.array, _ROW, tables.script.cards)

    def step(self, move: int) -> Step:
        before = self.table.copy()
        self.play(move)
        return Step.between(self.tables.game, before, move, self.table.copy())

    def go_back(self, opening: Record) -> None:
        """To an earlier deal's first table."""
        self.tables.array[0], deal = opening, opening["deal"]
        self._closed[deal:], self.moves[deal:] = [], [[]]

    def record(self) -> GameRecord:
        hands, draws = zip(*self._closed, self._chance(), strict=True)
        game, rules, finished = self.tables.game, self.tables.rules, not self.table["_in_play"]
        deals = tuple(map(Deal, hands, map(tuple, self.moves)))
        return GameRecord(
            game, rules, self._dealer, deals, self.chips, finished, draws=draws * any(draws)
        )

    def later_hands(self) -> tuple[Hands, ...]:
        """Those that are scripted for the next deals."""
        rows = takewhile(lambda row: row[0], self.tables.script.cards[len(self.moves) :])
        return tuple(hands_of(row, self.table["players"]) for row in rows)


def steps_of(record: GameRecord) -> Iterator[Step]:
    for _, steps in deals_of(record):
        yield from steps


def checked_deal(record: GameRecord, deal: object, name: str = "deal") -> int | None:
    return None if deal is None else whole_number(name, deal, 1, len(record.deals))


def deals_of(record: GameRecord, only: int | None = None) -> Iterator[tuple[Record, list[Step]]]:
    """The opening table and the steps of every deal, or of the `only` one, counted from 1."""
    cursor = Cursor.at_start(record)
    for number, deal in enumerate(record.deals[:only], 1):
        if only in (None, number):
            yield cursor.table.copy(), list(map(cursor.step, deal.moves))
        else:
            for move in deal.moves:
                cursor.play(move)
