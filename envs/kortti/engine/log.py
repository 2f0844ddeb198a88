"""The events of the current deal: who acted, what they did, and who could see it.

An event is a row of a table's `_log`. A seat's *history* is the same rows as it saw them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from kortti.compiling.compiled import Array, Record, compiled, instruction, kernel
from kortti.engine.bitsets import holds
from kortti.engine.table import MAX_PLAYERS

# The columns. The actor is a seat plus one of the kinds below, and the last is a set of seats.
ACTOR, VALUE, SEEN_BY = range(3)
MOVE, TURN_UP, DRAW, RECEIVE, SHOW = range(0, 40, 8)
SEAT_BITS = 7
EVERYONE = (1 << MAX_PLAYERS) - 1
UNSEEN = -1
_BLOCK = 16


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


@instruction
def _write_block(
    typing_context: Any, log: Any, history: Any, start: Any, used: Any, observer: Any, players: Any
) -> Any:
    """`as_seen` for a block of rows at once, and -1 for all but the first `used` of them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def vector(numbers: Any, bits: int = 8) -> Any:
            return ir.VectorType(ir.IntType(bits), len(numbers))(list(numbers))

        def block(argument: int, columns: int) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, args[argument])
            address = builder.gep(array.data, [builder.mul(args[2], args[2].type(columns))])
            return builder.bitcast(address, vector([0] * _BLOCK * columns).type.as_pointer())

        def everywhere(number: Any) -> Any:
            lane = builder.insert_element(
                zeros, builder.trunc(number, ir.IntType(8)), args[2].type(0)
            )
            return builder.shuffle_vector(lane, lane, vector([0] * _BLOCK, 32))

        zeros, unseen, seat_bits = (vector([n] * _BLOCK) for n in (0, UNSEEN, SEAT_BITS))
        with builder.if_else(builder.icmp_signed(">", args[3], args[3].type(0))) as (some, none):
            with none:
                builder.store(vector([UNSEEN] * 2 * _BLOCK), block(1, 2), align=1)
            with some:
                rows = builder.load(block(0, 3), align=1)
                actors, values, seen_by = (
                    builder.shuffle_vector(rows, rows, vector(range(column, 3 * _BLOCK, 3), 32))
                    for column in (ACTOR, VALUE, SEEN_BY)
                )
                own, own_bit = (
                    everywhere(args[4]),
                    everywhere(builder.shl(args[4].type(1), args[4])),
                )
                wraps = builder.icmp_signed("<", builder.and_(actors, seat_bits), own)
                actors = builder.add(actors, builder.select(wraps, everywhere(args[5]), zeros))
                is_seen = builder.icmp_signed("!=", builder.and_(seen_by, own_bit), zeros)
                is_used = builder.icmp_signed("<", vector(range(_BLOCK)), everywhere(args[3]))
                pairs = builder.shuffle_vector(
                    builder.select(is_used, builder.sub(actors, own), unseen),
                    builder.select(builder.and_(is_used, is_seen), values, unseen),
                    vector([n // 2 + n % 2 * _BLOCK for n in range(2 * _BLOCK)], 32),
                )
                builder.store(pairs, block(1, 2), align=1)

    return types.none(log, history, *[types.int64] * 4), generate


@compiled
def write_history(table: Record, observer: int, history: Array) -> None:
    """`history` is contiguous, and no longer than the log."""
    length, events, players = len(history), table._events, table.players
    if length < _BLOCK:
        for row in range(length):
            seen = as_seen(table._log, row, observer, players) if row < events else (-1, -1)
            history[row, 0], history[row, 1] = seen
        return
    for block in range(0, length, _BLOCK):
        start = block if block + _BLOCK < length else length - _BLOCK
        used = events - start if events - start < _BLOCK else _BLOCK
        _write_block(table._log, history, start, used, observer, players)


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
