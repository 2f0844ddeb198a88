"""Sets of moves, of which a game may have more than an integer has bits.

In compiled code a set is a pair: a set of ids, and a set of the actions counted from 52. A game of
up to 64 actions leaves the second empty, and its arrays of sets are plain integers, so it pays
nothing. A *wide* game has only cards in the first, and arrays of [rows, 2].
"""

from typing import Any, TypeAlias

import numpy as np
from numba import typeof
from numba.core import types

from kortti.compiling.compiled import Array, Record, compiled, instruction, kernel
from kortti.engine.bitsets import count, holds, lowest, nth, several, without_lowest
from kortti.engine.cards import NUM_CARDS, SET_BITS, members

Moves: TypeAlias = tuple[int, int]


@instruction
def as_pair(typing_context: Any, given: Any) -> Any:
    """What `legal_moves` returned, which may be one integer."""
    pair, word = typeof((0, 0)), types.int64
    is_pair = hasattr(given, "types")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return args[0] if is_pair else context.make_tuple(builder, pair, [args[0], args[0].type(0)])

    return pair(pair if is_pair else word), generate


@compiled
def legal_of(table: Record) -> Moves:
    return table.legal, table._legal_actions[0] if len(table._legal_actions) > 1 else 0


@compiled
def get(sets: Array, row: int) -> Moves:
    if sets.ndim == 1:
        return sets[row], 0
    return sets[row, 0], sets[row, 1]


@compiled
def put(sets: Array, row: int, moves: Moves) -> None:
    if sets.ndim == 1:
        sets[row] = moves[0]
    else:
        sets[row, 0], sets[row, 1] = moves


@compiled
def size(moves: Moves) -> int:
    return count(moves[0]) + count(moves[1])


@compiled
def has_any(moves: Moves) -> bool:
    return moves[0] | moves[1] != 0


@compiled
def has_choice(moves: Moves) -> bool:
    return several(moves[0]) | several(moves[1]) | (moves[0] != 0) & (moves[1] != 0)


@compiled
def has(moves: Moves, move: int) -> bool:
    if 0 <= move < SET_BITS and holds(moves[0], move):
        return True
    return 0 <= move - NUM_CARDS < SET_BITS and holds(moves[1], move - NUM_CARDS)


@compiled
def first(moves: Moves) -> int:
    return lowest(moves[0]) if moves[0] or not moves[1] else NUM_CARDS + lowest(moves[1])


@compiled
def rest(moves: Moves) -> Moves:
    return without_lowest(moves[0]), moves[1] if moves[0] else without_lowest(moves[1])


@compiled
def pick(moves: Moves, index: int) -> int:
    if index < count(moves[0]) or not moves[1]:
        return nth(moves[0], index)
    return NUM_CARDS + nth(moves[1], index - count(moves[0]))


@kernel()
def first_illegal(legal: Array, moves: Array) -> int:
    """The index of the first move that is not in its set of legal moves, or -1."""
    for index in range(len(moves)):
        if not has(get(legal, index), moves[index]):
            return index
    return -1


def ids_of(moves: Any) -> list[int]:
    """The moves of one set, plain or wide, rising."""
    if np.ndim(moves) == 0:
        return members(moves)
    return members(moves[0]) + [NUM_CARDS + action for action in members(moves[1])]


def legal_ids(table: Record) -> list[int]:
    return ids_of((table["legal"], table["_legal_actions"][0]))


def legal_at(tables: Array, rows: Any = ...) -> Array:
    """The sets of legal moves at some tables. Those of all the tables may be a view."""
    actions = tables["_legal_actions"]
    if actions.shape[1] == 1:
        return tables["legal"][rows]
    return np.column_stack([tables["legal"][rows], actions[rows, 0]])


def as_mask(sets: Array, length: int = NUM_CARDS) -> Array:
    """Sets of cards or moves as bool [rows, length]."""
    if sets.ndim == 2:
        return np.hstack([as_mask(sets[:, 0]), as_mask(sets[:, 1], length - NUM_CARDS)])
    # Bytes of a known order, so that the bits come out by action on any processor.
    packed = sets.astype("<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(packed, axis=1, count=length, bitorder="little").view(np.bool_)
