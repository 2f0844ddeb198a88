"""What the order of the moves gives away, cheaply enough for a network to read at every choice.

A *tell* is a set of cards that says something about a seat, such as those that it passed over. A
tiny network, the *reader*, turns the tells of one seat and suit into odds for the suit's cards.
`scripts/fit_readers.py` made its weights, on which checkpoints depend as on any feature.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from kortti.compiling.compiled import Array, Record, blank, compiled, instruction
from kortti.engine.bitsets import lowest, ranks_in, without_lowest
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.observation import all_played
from kortti.engine.table import MAX_PLAYERS

# A game's own tells come first.
POSSIBLE, _MINE, _LAID, _LAID_BY_OTHERS = range(12, 16)
TELLS, FACTS, UNITS = 16, 4, 32
HUNCH = np.dtype(
    [
        ("kind", "i8"),  # Of deal, below 8.
        ("tells", "i8", (MAX_PLAYERS, TELLS)),
        ("facts", "i8", (MAX_PLAYERS, FACTS)),  # Each is the index of an input that is on.
        ("even", "f4", (MAX_PLAYERS, NUM_CARDS)),  # The chance to hold a card, without the tells.
        ("told", "f4", (MAX_PLAYERS, NUM_CARDS)),
    ],
    align=True,
)
# A reader is one matrix, with a row for each input of each of its three layers.
FIRST_FACT = TELLS * NUM_RANKS
SECOND_LAYER = FIRST_FACT + 48
LAST_LAYER = SECOND_LAYER + UNITS
READER_SHAPE = (LAST_LAYER + UNITS, UNITS)
ROUNDS = 2
_SUMS = np.dtype([("units", "f4", (UNITS,))])
_AT_ONCE = 4  # Tells of one suit that fit into an integer.
_ROW = ir.VectorType(ir.FloatType(), UNITS)
_TINY, _ZERO = np.float32(1e-9), np.float32(0)


@compiled
def move_at(view: Record, step: int) -> tuple[int, int]:
    """A seat and its card. The seat is -1 after the last move, and the card if it laid none."""
    seat, move = int(np.int64(view.history[step, 0])), int(np.int64(view.history[step, 1]))
    return (seat if seat < view.players else -1), (move if 0 <= move < NUM_CARDS else -1)


@compiled
def note_the_rest(view: Record, hunch: Record) -> None:
    """The reader's inputs that are the same in every game."""
    for seat in range(1, view.players):
        tells, facts = hunch.tells[seat], hunch.facts[seat]
        tells[POSSIBLE], tells[_MINE] = view.unseen & ~view.lacks[seat], view.hand
        tells[_LAID] = view.played[seat]
        tells[_LAID_BY_OTHERS] = all_played(view) & ~view.played[seat] & ~view.played[0]
        facts[0], facts[1], facts[2] = hunch.kind & 7, 8 + view.players, 16 + seat
        facts[3] = 24 + min(view.hand_sizes[seat], 23)


@instruction
def _add(typing_context: Any, sums: Any, reader: Any, row: Any, weight: Any) -> tuple[Any, Any]:
    """`sums += weight * reader[row]`. Numba would unroll so short a loop, and not vectorise it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, rows = (
            builder.bitcast(
                context.make_array(kind)(context, builder, array).data, _ROW.as_pointer()
            )
            for kind, array in zip(signature.args[:2], args[:2], strict=True)
        )
        lane = builder.insert_element(_ROW(None), args[3], ir.IntType(32)(0))
        factor = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), UNITS)(None))
        added = builder.fmul(factor, builder.load(builder.gep(rows, [args[2]]), align=4))
        builder.store(builder.fadd(builder.load(target, align=4), added), target, align=4)

    return types.none(sums, reader, types.int64, types.float32), generate


@compiled
def _read_suit(reader: Array, tells: Array, suit: int, of_seat: Array, odds: Array) -> None:
    first, second, last = blank(_SUMS).units, blank(_SUMS).units, blank(_SUMS).units
    for group in range(0, TELLS, _AT_ONCE):
        inputs = 0
        for tell in range(_AT_ONCE):
            inputs |= ranks_in(tells[group + tell], suit) << NUM_RANKS * tell
        while inputs:
            _add(first, reader, NUM_RANKS * group + lowest(inputs), np.float32(1))
            inputs = without_lowest(inputs)
    for unit in range(UNITS):
        _add(second, reader, SECOND_LAYER + unit, max(first[unit] + of_seat[unit], _ZERO))
    for unit in range(UNITS):
        _add(last, reader, LAST_LAYER + unit, max(second[unit], _ZERO))
    ranks = ranks_in(tells[POSSIBLE], suit)
    while ranks:
        odds[NUM_RANKS * suit + lowest(ranks)] = math.exp(last[lowest(ranks)])
        ranks = without_lowest(ranks)


@compiled
def weigh(view: Record, reader: Array, hunch: Record) -> None:
    """Fill in the chances, for games with no cards aside."""
    note_the_rest(view, hunch)
    even, told = hunch.even, hunch.told
    for seat in range(1, view.players):
        sums, rest = blank(_SUMS).units, hunch.tells[seat, POSSIBLE]
        while rest:
            even[seat, lowest(rest)] = told[seat, lowest(rest)] = 1
            rest = without_lowest(rest)
        for fact in range(FACTS):
            _add(sums, reader, FIRST_FACT + hunch.facts[seat, fact], np.float32(1))
        for suit in range(NUM_SUITS):
            if ranks_in(hunch.tells[seat, POSSIBLE], suit):
                _read_suit(reader, hunch.tells[seat], suit, sums, told[seat])
    for _ in range(ROUNDS):
        _balance(view, even, told)


@compiled
def _balance(view: Record, even: Array, told: Array) -> None:
    """A round of Sinkhorn's scaling: each hand to its size, and then each card to one holder."""
    even_scales, told_scales = blank(_SUMS).units, blank(_SUMS).units
    for seat in range(1, view.players):
        even_sum, told_sum, rest = _TINY, _TINY, view.unseen
        while rest:
            card, rest = lowest(rest), without_lowest(rest)
            even_sum, told_sum = even_sum + even[seat, card], told_sum + told[seat, card]
        size = np.float32(view.hand_sizes[seat])
        even_scales[seat], told_scales[seat] = size / even_sum, size / told_sum
    rest = view.unseen
    while rest:
        card, rest, even_sum, told_sum = lowest(rest), without_lowest(rest), _TINY, _TINY
        for seat in range(1, view.players):
            even_sum += even[seat, card] * even_scales[seat]
            told_sum += told[seat, card] * told_scales[seat]
        for seat in range(1, view.players):
            even[seat, card] *= even_scales[seat] / even_sum
            told[seat, card] *= told_scales[seat] / told_sum


@compiled
def shift(even: float, told: float) -> float:
    """A feature: how far the tells move a number, enlarged to the size of the other features."""
    return 3 * (told - even)


@compiled
def holding(hunch: Record, seat: int, cards: int) -> tuple[float, float, float]:
    """The shift in how many of some cards a seat holds, and its two chances to hold none."""
    more, even_none, told_none = 0.0, 1.0, 1.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        even, told = hunch.even[seat, card], hunch.told[seat, card]
        more += told - even
        even_none, told_none = even_none * (1 - even), told_none * (1 - told)
    return shift(0, more), even_none, told_none
