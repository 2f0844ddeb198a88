"""Features for any game, from its layout alone: what the `cards` network reads.

A set of cards is cut into suits, and for a move is seen from that move's card: what lies above
and below it. Sets by seat are only counted. Everything else goes into the context.
"""

import math
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, compiled, kernel, words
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
from kortti.networks.encoding import Encoder, Reading

# What an integer of a view is. The legal moves are read as one more set of cards.
_SET, _CARD, _LEGAL, _COUNTED, _SUIT, _NUMBER, _CHOICE, _BITS = range(8)
_OF_A_SUIT, _OF_A_MOVE = NUM_RANKS + 2, 7  # Features for each set.


def _kind_of(field: Field) -> int:
    if field.encoding == "cards":
        return _SET if field.repeats == 1 else _COUNTED
    if field.encoding == "one-hot":
        return {"a card": _CARD, "a suit": _SUIT}.get(field.names or "", _CHOICE)
    return _NUMBER if field.encoding.endswith("binary") else _BITS


@compiled
def _cards(kind: int, word: int, legal: int) -> int:
    if kind == _CARD:
        return only(word) if word >= 0 else 0
    return legal & FULL_PACK if kind == _LEGAL else word


@compiled
def _describe(plan: Array, view: Array, out: Array) -> None:
    at = 0
    for step in range(len(plan)):
        kind, word, width = plan[step, 0], view[plan[step, 1]], plan[step, 2]
        if kind == _NUMBER:
            size = word & (only(width) - 1)
            out[at], out[at + 1] = min(size, 16) * 0.125, math.sqrt(min(size, 10_000)) * 0.1
            at += 2
        else:
            for index in range(width):
                out[at + index] = index == word if kind == _CHOICE else holds(word, index)
            at += width


@compiled
def _describe_suit(plan: Array, view: Array, legal: int, suit: int, out: Array) -> None:
    for other in range(NUM_SUITS):  # Rules may single out a suit.
        out[other] = other == suit
    at = NUM_SUITS
    for step in range(len(plan)):
        kind, word = plan[step, 0], view[plan[step, 1]]
        if kind <= _LEGAL:
            ranks = ranks_in(_cards(kind, word, legal), suit)
            for rank in range(NUM_RANKS):
                out[at + rank] = ranks >> rank & 1
            out[at + NUM_RANKS], out[at + NUM_RANKS + 1] = count(ranks) * 0.25, ranks != 0
            at += _OF_A_SUIT
        else:
            out[at] = word == suit if kind == _SUIT else min(count(ranks_in(word, suit)), 4) * 0.3
            at += 1


@compiled
def _describe_card(plan: Array, view: Array, legal: int, card: int, out: Array) -> None:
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
    plans: tuple[Array, Array, Array],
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
        _describe(plans[0], view, context[index])
        for suit in range(NUM_SUITS):
            _describe_suit(plans[1], view, legal, suit, suits[NUM_SUITS * index + suit])
        while has_any(options):
            move, options, out = first(options), rest(options), moves[position]
            for column in range(len(out)):
                out[column] = 0
            if move < NUM_CARDS:
                _describe_card(plans[2], view, legal, move, out)
                of_suit = suits[NUM_SUITS * index + suit_of(move)]
                for column in range(len(of_suit)):
                    out[own_size + column] = of_suit[column]
            else:
                out[own_size - 1 - (move - NUM_CARDS)] = 1
            position += 1


@cache
def by_layout(game: Game) -> Reading:
    fields = [field for field in game.layout.fields for _ in range(field.repeats)]
    steps = [(_kind_of(f), word, f.width) for word, f in enumerate(fields) if f.name != "padding"]
    plan = np.array([*steps, (_LEGAL, 0, NUM_CARDS)])
    general, by_suit, sets = (
        plan[plan[:, 0] > _SUIT],
        *(plan[plan[:, 0] <= k] for k in (_SUIT, _LEGAL)),
    )
    context_size = int(np.where(general[:, 0] == _NUMBER, 2, general[:, 2]).sum())
    suit_size = NUM_SUITS + len(by_suit) + (_OF_A_SUIT - 1) * len(sets)
    move_size = NUM_RANKS + 1 + _OF_A_MOVE * len(sets) + len(game.actions) + suit_size

    def fill(views: Array, *rest: Array) -> None:
        _encode((general, by_suit, sets), words(views), *rest)

    return Reading(game, (Encoder(game, "cards", (context_size, suit_size, move_size), fill),))
