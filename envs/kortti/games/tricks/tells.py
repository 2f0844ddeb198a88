"""Tells of trick play. Players duck with their highest card, and discard their worst."""

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import above, below, highest, holds, lowest, only, suit_of, whole_suit
from kortti.engine.observation import all_played
from kortti.games.tricks.features import NEIGHBOURS, neighbour, yet_to_play
from kortti.games.tricks.rules import best_card
from kortti.kit.features import feature_type
from kortti.kit.tells import holding, move_at, shift

# Most are named for where they lie, beside a card of the seat's or the best of the trick before it.
(
    _LED,
    _DISCARDED,
    _PENALTY_KEPT,  # At the discard of another card.
    _PENALTY,
    _OVER_DUCK,  # But under the best.
    _UNDER_BEST_BEATEN,
    _UNDER_BEST_TAKEN,  # With the trick's last card.
    _BEAT,
    _TOOK,
    _JUST_UNDER,  # The nearest card in play, which would have done as well.
    _JUST_OVER,
    _LAID_FIRST,  # Of its suit.
) = range(12)

_HELD_IN_SUIT = feature_type(length=1, void=1, none_under_lowest=1, penalties=1)
_HELD_BY_CARD = feature_type(under=1, over=1, none_under=1, none_over=1, void=1, penalties=1)
_FOLLOWERS = feature_type(takes=1, cannot_be_beaten=1, voids=1, penalties_thrown=1)
CONTEXT = feature_type(penalties=NEIGHBOURS)
SUIT = np.dtype([("neighbour", _HELD_IN_SUIT, (NEIGHBOURS,))])
MOVE = np.dtype(
    [
        ("neighbour", _HELD_BY_CARD, (NEIGHBOURS,)),
        ("now", _FOLLOWERS),
        ("if_led", _FOLLOWERS),
        ("if_lowest_left_is_led", _FOLLOWERS),
    ]
)


@compiled
def recall(view: Record, hunch: Record) -> None:
    hunch.kind, best, turn = view.stage, 0, 0
    in_play = view.hand | view.unseen | all_played(view)
    for seat in range(1, view.players):
        hunch.tells[seat, _PENALTY] = view.penalty_cards & view.unseen
    for step in range(len(view.history)):
        seat, card = move_at(view, step)
        if seat < 0 or card < 0:
            break
        tells, laid, separators = hunch.tells[seat], only(card), in_play | only(best) * (turn > 0)
        if separators & below(card):
            tells[_JUST_UNDER] |= only(highest(separators & below(card))) & view.unseen
        if separators & above(card):
            tells[_JUST_OVER] |= only(lowest(separators & above(card))) & view.unseen
        if not tells[_LAID_FIRST] & whole_suit(suit_of(card)):
            tells[_LAID_FIRST] |= laid
        if turn == 0:
            tells[_LED] |= laid
            best = card
        elif suit_of(card) != suit_of(best):
            tells[_DISCARDED] |= laid
            if not holds(view.penalty_cards, card):
                tells[_PENALTY_KEPT] |= view.penalty_cards & view.unseen
        elif card < best:
            tells[_OVER_DUCK] |= above(card) & below(best) & view.unseen
        else:
            is_last = turn == view.players - 1
            tells[_UNDER_BEST_TAKEN if is_last else _UNDER_BEST_BEATEN] |= below(best) & view.unseen
            tells[_TOOK if is_last else _BEAT] |= laid
            best = card
        in_play &= ~laid
        turn = turn + 1 if turn + 1 < view.players else 0


@compiled
def describe(view: Record, hunch: Record, out: Record) -> None:
    for index in range(NEIGHBOURS):
        seat = neighbour(view, index)
        out.penalties[index] = holding(hunch, seat, view.unseen & view.penalty_cards)[0]


@compiled
def describe_suit(view: Record, hunch: Record, suit: int, out: Record) -> None:
    held, unseen = view.hand & whole_suit(suit), view.unseen & whole_suit(suit)
    under = unseen & below(lowest(held)) if held else 0
    for index in range(NEIGHBOURS):
        seat, own = neighbour(view, index), out.neighbour[index]
        more, even, told = holding(hunch, seat, unseen)
        own.length, own.void = more * 0.5, shift(even, told)
        _, even, told = holding(hunch, seat, under)
        own.none_under_lowest = shift(even, told)
        own.penalties = holding(hunch, seat, unseen & view.penalty_cards)[0]


@compiled
def _describe_followers(view: Record, hunch: Record, card: int, seats: int, out: Record) -> None:
    """How the next so many seats would answer a card that is the best of its trick."""
    elsewhere = view.unseen & view.penalty_cards & ~whole_suit(suit_of(card))
    even_takes = told_takes = even_unbeatable = told_unbeatable = 1.0
    for seat in range(1, seats + 1):
        _, even_under, told_under = holding(hunch, seat, view.unseen & below(card))
        _, even_over, told_over = holding(hunch, seat, view.unseen & above(card))
        _, even_clean, told_clean = holding(hunch, seat, elsewhere)
        even_void, told_void = even_under * even_over, told_under * told_over
        even_takes *= 1 - even_under + even_void
        told_takes *= 1 - told_under + told_void
        even_unbeatable, told_unbeatable = even_unbeatable * even_over, told_unbeatable * told_over
        out.voids += shift(even_void, told_void)
        out.penalties_thrown += shift(even_void * (1 - even_clean), told_void * (1 - told_clean))
    out.takes = shift(even_takes, told_takes)
    out.cannot_be_beaten = shift(even_unbeatable, told_unbeatable)


@compiled
def describe_move(view: Record, hunch: Record, context: Record, card: int, out: Record) -> None:
    penalties = view.unseen & view.penalty_cards & whole_suit(suit_of(card))
    for index in range(NEIGHBOURS):
        seat, own = neighbour(view, index), out.neighbour[index]
        under, even_under, told_under = holding(hunch, seat, view.unseen & below(card))
        over, even_over, told_over = holding(hunch, seat, view.unseen & above(card))
        own.under, own.none_under = under * 0.5, shift(even_under, told_under)
        own.over, own.none_over = over * 0.5, shift(even_over, told_over)
        own.void = shift(even_under * even_over, told_under * told_over)
        own.penalties = holding(hunch, seat, penalties)[0]
    if not view.trick or holds(above(best_card(view.trick, view.suit_led)), card):
        _describe_followers(view, hunch, card, yet_to_play(view), out.now)
    _describe_followers(view, hunch, card, view.players - 1, out.if_led)
    left = view.hand & (above(card) | below(card))
    if left:
        _describe_followers(view, hunch, lowest(left), view.players - 1, out.if_lowest_left_is_led)
