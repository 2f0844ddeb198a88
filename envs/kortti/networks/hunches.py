"""The belief head of the general network: who holds each card, from the layout and the events.

It reads one row for each other seat and suit, and gives a weight for each of the suit's cards,
beside 0 for the card's being in no hand. Nothing here knows a game: a view is a row of integers.
"""

import math
from collections.abc import Mapping

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, extended, kernel, record_type
from kortti.engine.bitsets import (
    below,
    count,
    holds,
    lowest,
    only,
    ranks_in,
    suit_of,
    whole_suit,
    without_lowest,
)
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS, TWOS
from kortti.engine.log import SEAT_BITS, TURN_UP
from kortti.engine.table import MAX_PLAYERS
from kortti.networks.dense import LINEAR, RELU, dense, packed, padded_width
from kortti.networks.layout_features import put_ranks

# Where the common fields lie in a view.
HAND, UNSEEN, PLAYED = range(3)
LACKS, SIZES, PLAYERS = (PLAYED + n * MAX_PLAYERS for n in (1, 2, 3))
# What else a row is told of: a seat's own number, a suit's share of a set, a suit, a choice,
# or that an action is the seat's latest.
OF_SEAT, OF_SUIT, IS_SUIT, IS_CHOICE, IS_LATEST = range(5)

NOWHERE, CLOSED = 0, -1e4
"""The holder of a card that is in no other hand; and the weight of a holder that cannot be."""
_SEATS, _PLANES, _NUMBERS, _WIDTH = SEAT_BITS + 1, 9, 14, 32
_ACES = TWOS << NUM_RANKS - 1
_SETS = ("known", "doubted", "open", "waited", "waited_long", "under", "switched", "ducked")
HUNCH = extended(
    record_type(
        {"played": 1, "hidden": 1, "nowhere": 1}
        | dict.fromkeys(("actions", "latest_action", *_SETS), _SEATS)
    ),
    ("prior", "f4", (_SEATS,)),
    ("chances", "f4", (_SEATS, NUM_CARDS)),
)


def belief_layers(plan: Array) -> dict[str, tuple[int, int]]:
    return {
        "row": (_WIDTH, _PLANES * NUM_RANKS + _NUMBERS + len(plan)),
        "card": (NUM_RANKS, _WIDTH),
    }


def belief_layers_of(weights: Mapping[str, Array]) -> list[tuple[Array, Array]]:
    return [(weights[f"belief.{n}.weight"], weights[f"belief.{n}.bias"]) for n in ("row", "card")]


@compiled
def _note_card(card: int, seat: int, best: int, hunch: Record) -> None:
    """`best` is the highest of the cards of one suit that were played just before."""
    hunch.under[seat] = hunch.under[seat] & ~whole_suit(suit_of(card)) | below(card)
    is_same = best >= 0 and suit_of(best) == suit_of(card)
    hunch.switched[seat] |= only(card) * (not is_same)
    hunch.ducked[seat] |= only(card) * (is_same and card < best)
    hunch.played |= only(card)


@compiled
def recall(view: Array, history: Array, hunch: Record) -> None:
    """Fill in a blank hunch but for its chances. `history` is flat."""
    best, played = -1, 0
    for seat in range(MAX_PLAYERS):
        played |= view[PLAYED + seat]
    for row in range(0, len(history), 2):
        actor, card = int(np.int64(history[row])), int(np.int64(history[row + 1]))
        if actor < 0:
            break
        seat, is_card = actor & SEAT_BITS, 0 <= card < NUM_CARDS
        if actor < TURN_UP:  # Cards next to played ones wait, in many games, to be played.
            waiting = (hunch.played & ~_ACES) << 1 | (hunch.played & ~TWOS) >> 1
            hunch.waited_long[seat] |= hunch.waited[seat] & waiting
            hunch.waited[seat] |= waiting
            hunch.actions[seat] += card >= NUM_CARDS
            hunch.latest_action[seat] = card if card >= NUM_CARDS else hunch.latest_action[seat]
            hunch.doubted[seat] |= hunch.known[seat] * (card < 0)
        if is_card:
            for other in range(_SEATS):
                hunch.known[other] &= ~only(card)
            hunch.known[seat] |= only(card) * (actor >= 2 * TURN_UP)
        if is_card and actor < TURN_UP and holds(played, card):
            _note_card(card, seat, best, hunch)
            best = card if best < 0 or suit_of(best) != suit_of(card) else max(best, card)
    hunch.played, hunch.hidden = played, view[UNSEEN]
    for seat in range(1, view[PLAYERS]):
        hunch.known[seat] &= ~played & ~view[HAND] & ~view[LACKS + seat]
        hunch.doubted[seat] &= hunch.known[seat]  # It has since made a hidden move.
        hunch.known[seat] &= ~hunch.doubted[seat]
        hunch.hidden |= hunch.doubted[seat]
    hunch.nowhere = count(hunch.hidden)
    for seat in range(1, view[PLAYERS]):
        room = max(view[SIZES + seat] - count(hunch.known[seat]), 0)
        hunch.open[seat] = hunch.hidden & ~view[LACKS + seat] if room else 0
        hunch.prior[seat] = math.log(max(room, 1) / max(count(hunch.open[seat]), 1))
        hunch.nowhere -= room
    hunch.open[NOWHERE] = hunch.hidden if hunch.nowhere > 0 else 0
    hunch.prior[NOWHERE] = math.log(max(hunch.nowhere, 1) / max(count(hunch.hidden), 1))


@compiled
def _describe_row(
    plan: Array, view: Array, hunch: Record, seat: int, suit: int, out: Array
) -> None:
    own, players = view[PLAYED + seat], view[PLAYERS]
    planes = (
        hunch.open[seat],
        view[HAND],
        hunch.played,
        own | hunch.known[seat] | hunch.doubted[seat],
        hunch.waited[seat] & hunch.hidden,
        hunch.waited_long[seat] & hunch.hidden,
        hunch.under[seat] & hunch.hidden,
        hunch.switched[seat],
        hunch.ducked[seat],
    )
    for plane in range(_PLANES):
        put_ranks(ranks_in(planes[plane], suit), out, NUM_RANKS * plane)
    at, lacking = _PLANES * NUM_RANKS, 0
    for other in range(NUM_SUITS):
        out[at + other] = other == suit
        lacking += not ranks_in(hunch.open[seat], other)
    out[at + 4], out[at + 5], out[at + 6] = seat == 1, seat == players - 1, players * 0.2
    out[at + 7], out[at + 8] = view[SIZES + seat] * 0.1, hunch.prior[seat]
    out[at + 9], out[at + 10] = min(hunch.actions[seat], 8) * 0.25, lacking * 0.5
    out[at + 11], out[at + 12] = count(ranks_in(own, suit)) * 0.3, count(own) * 0.1
    out[at + 13] = count(ranks_in(hunch.open[seat], suit)) * 0.2
    at += _NUMBERS
    for step in range(len(plan)):
        kind, word, detail = plan[step, 0], plan[step, 1], plan[step, 2]
        if kind == OF_SEAT:
            out[at + step] = min(max(view[word + min(seat, detail)], -1), 16) * 0.25
        elif kind == IS_LATEST:
            out[at + step] = hunch.latest_action[seat] == detail
        elif kind == OF_SUIT:
            out[at + step] = min(count(ranks_in(view[word], suit)), 4) * 0.3
        else:
            out[at + step] = view[word] == (suit if kind == IS_SUIT else detail)


@compiled
def weigh(plan: Array, view: Array, head: tuple[Array, ...], hunch: Record) -> None:
    """Put the log of each holder's weight into `chances`, for the cards that are open to it."""
    weights, layers, rows, hidden, logits = head
    size = 0
    for seat in range(1, view[PLAYERS]):
        for suit in range(NUM_SUITS):
            if ranks_in(hunch.open[seat], suit):
                _describe_row(plan, view, hunch, seat, suit, rows[size])
                size += 1
    dense(rows, size, weights, layers[0], RELU, hidden)
    dense(hidden, size, weights, layers[1], LINEAR, logits)
    size = 0
    for seat in range(1, view[PLAYERS]):
        for suit in range(NUM_SUITS):
            if ranks_in(hunch.open[seat], suit):
                for rank in range(NUM_RANKS):
                    weight = min(max(logits[size, rank], np.float32(-12)), np.float32(12))
                    hunch.chances[seat, NUM_RANKS * suit + rank] = weight + hunch.prior[seat]
                size += 1


@compiled
def to_chances(view: Array, hunch: Record) -> None:
    """From those logarithms to the chance that each other seat holds each card."""
    total, nowhere = blank(_BY_CARD).values, np.float32(math.exp(hunch.prior[NOWHERE]))
    for card in range(NUM_CARDS):
        total[card] = nowhere if hunch.open[NOWHERE] else np.float32(1e-20)
    for seat in range(1, view[PLAYERS]):
        for card in range(NUM_CARDS):
            # (1 + x/64)^64, which is near the exponential, and is vectorised as that is not.
            power = np.float32(1) + hunch.chances[seat, card] * np.float32(1 / 64)
            for _ in range(6):
                power *= power
            hunch.chances[seat, card] = power * np.float32(hunch.open[seat] >> card & 1)
            total[card] += hunch.chances[seat, card]
    for seat in range(1, view[PLAYERS]):
        for card in range(NUM_CARDS):
            hunch.chances[seat, card] /= total[card]
        cards = hunch.known[seat]
        while cards:
            hunch.chances[seat, lowest(cards)], cards = 1, without_lowest(cards)


_BY_CARD = np.dtype([("values", "f4", (NUM_CARDS,))])


class BeliefHead:
    """The weights as compiled code reads them."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._packed = packed(belief_layers_of(weights))
        self._widths = self._packed[1][0, 1], padded_width(_WIDTH), padded_width(NUM_RANKS)

    def with_buffers(self) -> tuple[Array, ...]:
        rows = NUM_SUITS * MAX_PLAYERS
        return (*self._packed, *(np.empty((rows, width), np.float32) for width in self._widths))


@kernel()
def write_weights(
    plan: Array, head: tuple[Array, ...], views: Array, histories: Array, out: Array, known: Array
) -> None:
    """`out` [view, holder, card] is CLOSED so far. `known` gets the sets that are sure."""
    for row in range(len(views)):
        view, hunch = views[row], blank(HUNCH)
        recall(view, histories[row], hunch)
        weigh(plan, view, head, hunch)
        for seat in range(view[PLAYERS]):
            cards, known[row, seat] = hunch.open[seat], hunch.known[seat]
            while cards:
                card, cards = lowest(cards), without_lowest(cards)
                out[row, seat, card] = hunch.chances[seat, card] if seat else hunch.prior[seat]


@kernel()
def write_lessons(
    plan: Array,
    views: Array,
    histories: Array,
    hands: Array,
    rows: Array,
    priors: Array,
    truth: Array,
) -> None:
    """What the head learns from: zeroed `rows` [view, other seat, suit, feature], CLOSED `priors`
    [view, holder, card], and the true holders [view, card], which stay -1 if not hidden."""
    for row in range(len(views)):
        view, hunch = views[row], blank(HUNCH)
        recall(view, histories[row], hunch)
        for seat in range(view[PLAYERS]):
            for suit in range(NUM_SUITS if seat else 0):
                _describe_row(plan, view, hunch, seat, suit, rows[row, seat - 1, suit])
            cards = hunch.open[seat]
            while cards:
                card, cards = lowest(cards), without_lowest(cards)
                priors[row, seat, card] = hunch.prior[seat]
                truth[row, card] = (
                    seat if not seat or holds(hands[row, seat], card) else truth[row, card]
                )
