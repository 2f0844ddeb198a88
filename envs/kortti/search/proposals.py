"""Dealing the *bound* cards, which not everyone can hold, with nearly even chances.

Each card goes to one of the holders that can take it, in proportion to the holder's room and its
*pull*. A hand that has few cards open to it needs a strong pull, or it would seldom be filled.
"""

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, record_type
from kortti.engine.bitsets import count, holds, lowest, nth, only, without_lowest
from kortti.engine.shuffle import draw, substream
from kortti.engine.table import MAX_PLAYERS

# A deal of the bound cards, and the room that it leaves for the free ones.
PARTIAL = record_type({"hands": MAX_PLAYERS, "room": MAX_PLAYERS})
BY_HOLDER = np.dtype([("values", "f8", (MAX_PLAYERS,))])

_BALANCING_ROUNDS = 16
_FRACTION_BITS = 52


@compiled
def fraction(stream: int, number: int) -> float:
    """The random number of the given index under `stream`, from 0 up to 1."""
    return (substream(stream, number) & only(_FRACTION_BITS) - 1) / only(_FRACTION_BITS)


@compiled
def _demand(places: Record, room: Array, pull: Array, card: int, holder: int) -> float:
    return room[holder] * holds(places.open_to[holder], card) * pull[holder]


@compiled
def _alike(places: Record, cards: int) -> int:
    """Those of some cards that are open to just the same holders as the lowest of them."""
    card = lowest(cards)
    for holder in range(places.players):
        open_to = places.open_to[holder]
        cards &= open_to if holds(open_to, card) else ~open_to
    return cards


@compiled
def balance(places: Record, unseen: int, pull: Array) -> None:
    """Find pulls under which each holder can expect as many cards as it has room for.

    This is Sinkhorn's scaling. It need not converge: any pulls give valid proposals.
    """
    expected = blank(BY_HOLDER).values
    for holder in range(places.players):
        pull[holder] = 1.0
    for _ in range(_BALANCING_ROUNDS):
        cards = unseen
        while cards:
            card, group = lowest(cards), _alike(places, cards)
            cards &= ~group
            total = 0.0
            for holder in range(places.players):
                total += _demand(places, places.room, pull, card, holder)
            if total:
                for holder in range(places.players):
                    demand = _demand(places, places.room, pull, card, holder)
                    expected[holder] += count(group) * demand / total
        for holder in range(places.players):
            if expected[holder]:
                pull[holder] *= places.room[holder] / expected[holder]
            expected[holder] = 0.0


@compiled
def propose(places: Record, cards: int, pull: Array, stream: int, deal: Record) -> float:
    """Deal the bound `cards`. Returns how much too rarely this deal comes up; 0 at a dead end."""
    for holder in range(MAX_PLAYERS):
        deal.hands[holder], deal.room[holder] = 0, places.room[holder]
    weight, reserved = 1.0, places.reserved
    while reserved:
        place, reserved = lowest(reserved), without_lowest(reserved)
        choices = places.takes[place] & cards
        if not choices:
            return 0.0
        stream, index = draw(stream, count(choices))
        card = nth(choices, index)
        deal.hands[places.holder[place]] |= only(card)
        cards &= ~only(card)
        weight *= count(choices)

    running = blank(BY_HOLDER).values
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        total = 0.0
        for holder in range(places.players):
            total += _demand(places, deal.room, pull, card, holder)
            running[holder] = total
        if not total:
            return 0.0
        taker, point = 0, total * fraction(stream, card)
        for holder in range(places.players - 1):
            taker += running[holder] <= point
        deal.hands[taker] |= only(card)
        deal.room[taker] -= 1
        weight *= total / pull[taker]

    reserved = places.reserved
    while reserved:  # Any of a hand's lower cards could have been the one in the reserved place.
        place, reserved = lowest(reserved), without_lowest(reserved)
        weight /= count(deal.hands[places.holder[place]] & places.takes[place])
    return weight
