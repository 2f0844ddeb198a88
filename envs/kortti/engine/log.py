"""The events of the current deal: who acted, what they did, and who could see it.

An event is a row of a table's `_log`. A seat's *history* is the same rows as it saw them.
"""

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled, kernel
from kortti.engine.bitsets import holds
from kortti.engine.table import MAX_PLAYERS

# The columns. The actor is a seat plus one of the kinds below, and the last is a set of seats.
ACTOR, VALUE, SEEN_BY = range(3)
MOVE, TURN_UP, DRAW, RECEIVE, SHOW = range(0, 40, 8)
SEAT_BITS = 7
EVERYONE = (1 << MAX_PLAYERS) - 1
UNSEEN = -1


@compiled
def note(table: Record, actor: int, value: int, seen_by: int) -> None:
    """Events that find no room are still counted, so that whoever needs them all can tell."""
    row = table._events
    if row < len(table._log):
        table._log[row, ACTOR], table._log[row, VALUE] = actor, value
        table._log[row, SEEN_BY] = seen_by
    table._events += 1


@compiled
def as_seen(log: Array, row: int, observer: int, players: int) -> tuple[int, int]:
    """An event's actor, counted clockwise from the observer, and its value or UNSEEN."""
    actor = int(np.int64(log[row, ACTOR]))
    is_seen = holds(log[row, SEEN_BY], observer)
    actor += players * (actor & SEAT_BITS < observer) - observer
    return actor, int(np.int64(log[row, VALUE])) if is_seen else UNSEEN


@compiled
def write_history(table: Record, observer: int, history: Array) -> None:
    entries = history.reshape(history.size)
    for entry in range(len(entries)):  # Whole and flat, which compiles to vector stores.
        entries[entry] = -1
    for row in range(min(table._events, len(history))):
        history[row, 0], history[row, 1] = as_seen(table._log, row, observer, table.players)


@kernel()
def write_histories(tables: Array, rows: Array, observers: Array, histories: Array) -> None:
    for index, row in enumerate(rows):
        write_history(tables[row], observers[index], histories[index])


def events_at(table: Record) -> Array:
    return table["_log"][: table["_events"]]


def moves_at(table: Record) -> list[int]:
    """The moves of the current deal, hidden ones too."""
    events = events_at(table)
    return events[events[:, ACTOR] < TURN_UP, VALUE].tolist()


def draws_at(table: Record) -> list[int]:
    return table["_draws"][: table["_drawn"]].tolist()
