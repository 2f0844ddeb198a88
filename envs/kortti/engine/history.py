"""The order of the moves in the current deal.

A table that keeps its history has two more fields, and rules that are the game's own wrapped in
a note-taker. Tables without it therefore run the same code as if there were no such thing.
"""

from functools import cache
from types import ModuleType

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled, kernel
from kortti.engine.bitsets import holds
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game, completed
from kortti.engine.observation import seat_from

# Added to a card that was not laid face up, which only its player may see.
FACE_DOWN = 64


def _extended(record: np.dtype[np.void], *fields: tuple[object, ...]) -> np.dtype[np.void]:
    return np.dtype([*record.descr, *fields], align=True)


@cache
def view_type(game: Game, history: bool) -> np.dtype[np.void]:
    plain = game.layout.view_type
    return _extended(plain, ("history", "i1", (game.longest_deal, 2))) if history else plain


@cache
def rules_for(game: Game, history: bool) -> ModuleType:
    rules = game.rules
    if not history:
        return rules

    @compiled
    def begin_deal(table: Record) -> None:
        table.moves_made = 0
        rules.begin_deal(table)

    @compiled
    def play(table: Record, move: int) -> None:
        seat, row = table.turn, table.moves_made
        rules.play(table, move)
        if row < len(table.log):
            is_hidden = move < NUM_CARDS and not holds(table.all_played, move)
            table.log[row, 0], table.log[row, 1] = seat, move + FACE_DOWN * is_hidden
            table.moves_made += 1

    table = _extended(rules.TABLE, ("moves_made", "i8"), ("log", "i1", (game.longest_deal, 2)))
    noting = completed(rules, keeps_history=True)
    vars(noting).update(TABLE=table, begin_deal=begin_deal, play=play)
    return noting


@compiled
def write_history(table: Record, observer: int, history: Array) -> None:
    """Rows of (seat, action) as the observer saw them, and -1 for what it did not see."""
    for move in range(table.moves_made):
        seat, action = int(np.int64(table.log[move, 0])), table.log[move, 1]
        history[move, 0] = seat_from(table, observer, seat)
        is_seen = action < FACE_DOWN or seat == observer
        history[move, 1] = action & FACE_DOWN - 1 if is_seen else -1
    rest = history.reshape(history.size)[2 * table.moves_made :]
    for entry in range(len(rest)):  # From zero and flat, which compiles to vector stores.
        rest[entry] = -1


@kernel()
def write_histories(tables: Array, rows: Array, observers: Array, histories: Array) -> None:
    for index, row in enumerate(rows):
        write_history(tables[row], observers[index], histories[index])


def words(records: Array) -> Array:
    """Records as rows of integers, which NumPy copies whole rather than field by field."""
    return np.ascontiguousarray(records).view(np.int64).reshape(len(records), records.itemsize // 8)


def without_history(game: Game, views: Array) -> Array:
    plain = game.layout.view_type
    return words(views)[:, : plain.itemsize // 8].copy().view(plain).ravel()


def plain_table(game: Game, table: Record) -> Array:
    """A copy in an array of its own, without any history."""
    return np.array([table[list(game.rules.TABLE.names)]], game.rules.TABLE)


def widened(records: Array, longer: np.dtype[np.void]) -> Array:
    """Copies of some tables or views, in a type that may go on with a history, which is zeroed."""
    copies = np.zeros(len(records), longer)
    words(copies)[:, : records.itemsize // 8] = words(records)
    return copies


def with_empty_history(game: Game, views: Array) -> Array:
    seen = widened(views, view_type(game, True))
    seen["history"] = -1
    return seen


def with_history_at(game: Game, views: Array, tables: Array, rows: Array) -> Array:
    """The plain views of the seats on turn at some tables, with what each has seen of the moves."""
    seen = widened(views, view_type(game, True))
    histories = np.empty(seen["history"].shape, np.int8)
    write_histories(tables, rows, tables["turn"][rows], histories)
    seen["history"] = histories
    return seen
