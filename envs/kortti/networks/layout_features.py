"""Features for any game, from its layout alone: what the `general` and `cards` networks read.

A set of cards is cut into suits, and for a move is seen from that move's card: what lies above
and below it. Sets by seat are only counted. Everything else goes into the context.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from kortti.compiling.compiled import Array, compiled, instruction, kernel, words
from kortti.engine.bitsets import (
    above,
    below,
    count,
    holds,
    only,
    rank_of,
    ranks_in,
    suit_of,
)
from kortti.engine.cards import FULL_PACK, NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.layout import Field
from kortti.engine.moves import first, get, has_any, rest
from kortti.engine.observation import COMMON_VIEW
from kortti.networks.encoding import Encoder, Reading

# What an integer of a view is. The legal moves are read as one more set of cards.
_SET, _CARD, _LEGAL, _COUNTED, _SUIT, _NUMBER, _CHOICE, _BITS, _STEPS = range(9)
_OF_A_SUIT, _OF_A_MOVE = NUM_RANKS + 2, 7  # Features for each set.


def _kind_of(field: Field) -> int:
    if field.encoding == "cards":
        return _SET if field.repeats == 1 else _COUNTED
    if field.encoding == "one-hot":
        return {"a card": _CARD, "a suit": _SUIT}.get(field.names or "", _CHOICE)
    return _NUMBER if field.encoding.endswith("binary") else _BITS


@instruction
def put_ranks(typing_context: Any, ranks: Any, out: Any, at: Any) -> Any:
    """A set of ranks as 13 zeros and ones in a row of float32, in one store."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flags = builder.bitcast(
            builder.trunc(args[0], ir.IntType(16)), ir.VectorType(ir.IntType(1), 16)
        )
        lanes = ir.VectorType(ir.FloatType(), 16)
        floats = builder.select(flags, lanes([1.0] * 16), lanes(None))
        own = builder.shuffle_vector(
            floats, floats, ir.VectorType(ir.IntType(32), NUM_RANKS)([*range(NUM_RANKS)])
        )
        place = builder.gep(context.make_array(out)(context, builder, args[1]).data, [args[2]])
        builder.store(own, builder.bitcast(place, own.type.as_pointer()), align=4)

    return types.none(types.int64, out, types.int64), generate


@compiled
def _cards(kind: int, word: int, legal: int) -> int:
    if kind == _CARD:
        return only(word) if word >= 0 else 0
    return legal & FULL_PACK if kind == _LEGAL else word


@compiled
def describe(plan: Array, view: Array, out: Array) -> None:
    at = 0
    for step in range(len(plan)):
        kind, word, width = plan[step, 0], view[plan[step, 1]], plan[step, 2]
        if kind == _NUMBER:
            size = word & (only(width) - 1)
            out[at], out[at + 1] = min(size, 16) * 0.125, math.sqrt(min(size, 10_000)) * 0.1
            at += 2
        elif kind == _STEPS:
            for index in range(width):
                out[at + index] = word > index
            at += width
        else:
            ones = word if kind == _BITS else only(word) * (0 <= word < width)
            for index in range(width):
                out[at + index] = holds(ones, index)
            at += width


@compiled
def describe_suit(plan: Array, view: Array, legal: int, suit: int, out: Array) -> None:
    for other in range(NUM_SUITS):  # Rules may single out a suit.
        out[other] = other == suit
    at = NUM_SUITS
    for step in range(len(plan)):
        kind, word = plan[step, 0], view[plan[step, 1]]
        if kind <= _LEGAL:
            ranks = ranks_in(_cards(kind, word, legal), suit)
            put_ranks(ranks, out, at)
            out[at + NUM_RANKS], out[at + NUM_RANKS + 1] = count(ranks) * 0.25, ranks != 0
            at += _OF_A_SUIT
        else:
            out[at] = word == suit if kind == _SUIT else min(count(ranks_in(word, suit)), 4) * 0.3
            at += 1


@compiled
def describe_card(plan: Array, view: Array, legal: int, card: int, out: Array) -> None:
    higher, lower = above(card), below(card)
    out[rank_of(card)], out[NUM_RANKS] = 1, rank_of(card) * 0.15
    at = NUM_RANKS + 1
    for step in range(len(plan)):
        cards = _cards(plan[step, 0], view[plan[step, 1]], legal)
        out[at] = holds(cards, card)
        out[at + 1], out[at + 2] = count(cards & higher) * 0.3, count(cards & lower) * 0.3
        out[at + 3], out[at + 4] = cards & higher != 0, cards & lower != 0
        out[at + 5], out[at + 6] = (
            holds((cards & higher) >> 1, card),
            holds((cards & lower) << 1, card),
        )
        at += _OF_A_MOVE


@kernel()
def _encode(
    plans: tuple[Array, ...],
    views: Array,
    candidates: Array,
    rows: Array,
    context: Array,
    suits: Array,
    moves: Array,
) -> None:
    position, own_size = 0, moves.shape[1] - suits.shape[1]
    for index, row in enumerate(rows):
        view, options = views[row], get(candidates, row)
        legal = options[0]
        describe(plans[0], view, context[index])
        for suit in range(NUM_SUITS):
            describe_suit(plans[1], view, legal, suit, suits[NUM_SUITS * index + suit])
        while has_any(options):
            move, options, out = first(options), rest(options), moves[position]
            for column in range(len(out)):
                out[column] = 0
            if move < NUM_CARDS:
                describe_card(plans[2], view, legal, move, out)
                of_suit = suits[NUM_SUITS * index + suit_of(move)]
                for column in range(len(of_suit)):
                    out[own_size + column] = of_suit[column]
            else:
                out[own_size - 1 - (move - NUM_CARDS)] = 1
            position += 1


def plans_of(game: Game, is_general: bool = False) -> tuple[tuple[Array, ...], tuple[int, ...]]:
    """The steps for the context, a suit and a card, and the numbers of their features.

    The general network skips seats that the game never has, and tells small numbers apart.
    """
    steps, word, seats = [], 0, max(game.options.seats)
    for field in game.layout.fields:
        kind, is_by_seat = _kind_of(field), field.is_by_seat or field in COMMON_VIEW
        repeats = min(field.repeats, seats) if is_general and is_by_seat else field.repeats
        for index in range(word, word + repeats * (field.name != "padding")):
            has_seats = is_general and (field.names == "a seat" or field.name == "dealer")
            steps.append((kind, index, seats if has_seats else field.width))
            if is_general and kind == _NUMBER and field.name != "hand_sizes":
                steps.append((_STEPS, index, min(field.width, 3) if field.width < 8 else 1))
        word += field.repeats
    plan = np.array([*steps, (_LEGAL, 0, NUM_CARDS)])
    general = plan[plan[:, 0] > _SUIT]
    by_suit, sets = (plan[plan[:, 0] <= kind] for kind in (_SUIT, _LEGAL))
    context_size = int(np.where(general[:, 0] == _NUMBER, 2, general[:, 2]).sum())
    suit_size = NUM_SUITS + len(by_suit) + (_OF_A_SUIT - 1) * len(sets)
    return (general, by_suit, sets), (
        context_size,
        suit_size,
        NUM_RANKS + 1 + _OF_A_MOVE * len(sets),
    )


@cache
def by_layout(game: Game) -> Reading:
    plans, (context_size, suit_size, card_size) = plans_of(game)
    sizes = context_size, suit_size, card_size + len(game.actions) + suit_size

    def fill(views: Array, *rest: Array) -> None:
        _encode(plans, words(views), *rest)

    return Reading(game, (Encoder(game, "cards", sizes, fill, _encode),))
