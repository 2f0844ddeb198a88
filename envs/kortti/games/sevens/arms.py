"""Each suit in sevens has two *arms*, the cards above and below its seven, read outward.

The *rivals* are the opponents who would be out first if nobody passed.
"""

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, highest, holds, lowest, only, ranks_in
from kortti.engine.cards import ACE, NUM_RANKS, SEVEN, TWO
from kortti.engine.observation import all_played

RIVALS = 3
_REVERSED = np.array([int(f"{bits:05b}"[::-1], 2) for bits in range(1 << SEVEN)])


@compiled
def _outward(view: Record, cards: int, suit: int, upward: bool) -> int:
    """The given cards of an arm, by their distance from the seven."""
    ranks = ranks_in(cards, suit)
    low_ace = ranks >> ACE & view.ace_low
    if upward:
        return (ranks & ~(low_ace << ACE)) >> SEVEN + 1
    downward = _REVERSED[ranks & (only(SEVEN) - 1)]
    if low_ace:
        has_two = holds(view.hand | view.unseen | all_played(view), NUM_RANKS * suit + TWO)
        downward |= only(SEVEN - 1 + has_two)
    return downward


@compiled
def arm_of(view: Record, suit: int, upward: bool) -> tuple[int, int, int]:
    """My cards and the unseen ones, counted from the row's end, and where that end is."""
    held = _outward(view, view.hand, suit, upward)
    unseen = _outward(view, view.unseen, suit, upward)
    laid = lowest(held | unseen | only(NUM_RANKS))
    return held >> laid, unseen >> laid, laid


@compiled
def awaited_by(held: int, unseen: int) -> int:
    """The unseen cards that must fall before my last one on the arm can."""
    return count(unseen & (only(highest(held) + 1) - 1))


@compiled
def up_is_needier(view: Record, suit: int) -> bool:
    up_held, up_unseen, _ = arm_of(view, suit, True)
    down_held, down_unseen, _ = arm_of(view, suit, False)
    up = (awaited_by(up_held, up_unseen), up_held, up_unseen)
    return up > (awaited_by(down_held, down_unseen), down_held, down_unseen)


@compiled
def laid_by(view: Record, seat: int, suit: int, upward: bool) -> int:
    """A seat's cards on an arm, by their distance from the seven, which counts as 0."""
    played = view.played[seat]
    return _outward(view, played, suit, upward) << 1 | holds(played, NUM_RANKS * suit + SEVEN)


@compiled
def rivals_of(view: Record) -> int:
    """The rivals' seats, packed for `rival_at`: compiled code cannot allocate a list."""
    rivals, previous = 0, 0
    for index in range(RIVALS):
        soonest = only(20)
        for seat in range(1, view.players):
            last_turn = view.hand_sizes[seat] << 3 | seat
            if view.hand_sizes[seat] and previous < last_turn < soonest:
                soonest = last_turn
        rivals |= (soonest & 7) << 3 * index
        previous = soonest
    return rivals


@compiled
def rival_at(rivals: int, index: int) -> int:
    """A rival's seat, or 0 if fewer opponents are left."""
    return rivals >> 3 * index & 7
