"""Tells of sevens. Players hurry to lay a card that leads to their own, and sit on one that blocks.

A missing rival is seat 0, whose chances are all zero.
"""

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import above, below, count, highest, holds, lowest, only, rank_of
from kortti.engine.cards import ACES, NUM_RANKS, NUM_SUITS, SEVEN
from kortti.engine.observation import all_played
from kortti.games.sevens.arms import RIVALS, rival_at, rivals_of, up_is_needier
from kortti.games.sevens.rules import playable
from kortti.kit.features import feature_type, put_tally
from kortti.kit.tells import holding, move_at, shift

# Cards that were playable on so many of a seat's turns, and that it did not lay then.
_WAITED_ONCE, _WAITED_TWICE, _WAITED_THRICE = range(3)
(
    _OUTLASTED,  # Playable when it gave up a card that it had sat on.
    _PASSED_FOR_AN_END,  # Playable when it laid a card that leads nowhere.
    _PASSED_LAST,  # Playable on its last turn.
    _LAID_LAST,
    _PREFERRED,  # Laid before another playable card that it has since shown.
    _FORCED,  # Laid when it cannot have had another.
    _HARDLY_CHOSEN,  # Laid when it can have had at most one other.
    _PAST_PROMPT,  # Unseen cards beyond one that it laid at once.
    _PAST_LATE,
) = range(3, 12)

_HELD_ON_ARM = feature_type(
    next_card=1, before_mine=1, none_before_mine=1, past_mine=1, none_past_mine=1, last=1, depth=1
)
_SEAT = feature_type(depth=1, blocks_me=1, i_block=1, not_blocked=1, playable=1, stuck=1)
_ARM = feature_type(waited=3, i_was_late=1, next_card=RIVALS, depth=RIVALS, past_mine=RIVALS)
CONTEXT = np.dtype([("rival", _SEAT, (RIVALS,)), ("gave_up", "f4", (RIVALS,))])
SUIT = feature_type(needier=_ARM, other=_ARM, seven_waited=3)
MOVE = np.dtype(
    [
        ("rival", _HELD_ON_ARM, (RIVALS,)),
        ("seat", _SEAT, (RIVALS,)),
        ("waited", "f4", (3,)),
        ("longest_wait_elsewhere", "f4"),
    ]
)


@compiled
def _beyond(view: Record, card: int, upward: bool) -> int:
    """A low ace is left out, so that every arm is in the order of its cards."""
    return above(card) & ~(ACES * view.ace_low) if upward else below(card)


@compiled
def _freed_by(view: Record, card: int) -> int:
    over, under = _beyond(view, card, True), _beyond(view, card, False)
    return over * (rank_of(card) >= SEVEN) | under * (rank_of(card) <= SEVEN)


@compiled
def _open(view: Record, rows: int) -> int:
    return playable(rows, view.hand | view.unseen | all_played(view), view.ace_low != 0)


@compiled
def recall(view: Record, hunch: Record) -> None:
    rows = 0
    for step in range(len(view.history)):
        seat, card = move_at(view, step)
        if seat < 0:
            break
        if card < 0:
            continue
        tells, laid, others = hunch.tells[seat], only(card), _open(view, rows) & ~only(card)
        freed, is_late = _freed_by(view, card), holds(tells[_WAITED_ONCE], card)
        tells[_PAST_LATE if is_late else _PAST_PROMPT] |= freed & view.unseen
        tells[_OUTLASTED] |= others & view.unseen * (is_late and freed != 0)
        tells[_PASSED_FOR_AN_END] |= others & view.unseen * (freed == 0)
        tells[_PASSED_LAST], tells[_LAID_LAST] = others, laid
        choices = count(others & (view.played[seat] | view.unseen & ~view.lacks[seat]))
        tells[_PREFERRED] |= laid * (others & view.played[seat] != 0)
        tells[_FORCED] |= laid * (choices == 0)
        tells[_HARDLY_CHOSEN] |= laid * (choices <= 1)
        tells[_WAITED_THRICE] |= others & tells[_WAITED_TWICE]
        tells[_WAITED_TWICE] |= others & tells[_WAITED_ONCE]
        tells[_WAITED_ONCE] |= others
        rows |= laid


@compiled
def _waits(hunch: Record, cards: int) -> int:
    """On how many of my turns, up to three, one of some cards was playable and not laid."""
    tells = hunch.tells[0]
    return (
        (tells[_WAITED_ONCE] & cards != 0)
        + (tells[_WAITED_TWICE] & cards != 0)
        + (tells[_WAITED_THRICE] & cards != 0)
    )


@compiled
def _past(cards: int, mark: int, upward: bool) -> int:
    """The cards of an arm that are farther out than a card of it."""
    return cards & (above(mark) if upward else below(mark))


@compiled
def _farthest(cards: int, upward: bool) -> int:
    return highest(cards) if upward else lowest(cards)


@compiled
def _blocked(view: Record, arm: int, upward: bool) -> int:
    """The unseen cards of an arm that lie past one of mine."""
    held = view.hand & arm
    return _past(view.unseen & arm, _farthest(held, not upward), upward) if held else 0


@compiled
def _depth(hunch: Record, seat: int, unseen: int, upward: bool) -> float:
    """The shift in the unseen cards of an arm that a seat needs laid, its own among them."""
    depth, even, told = 0.0, 1.0, 1.0
    while unseen:
        card = _farthest(unseen, upward)
        even, told = even * (1 - hunch.even[seat, card]), told * (1 - hunch.told[seat, card])
        depth, unseen = depth - shift(even, told), unseen & ~only(card)
    return depth


@compiled
def _holds(hunch: Record, seat: int, card: int) -> float:
    return shift(hunch.even[seat, card], hunch.told[seat, card])


@compiled
def describe(view: Record, hunch: Record, out: Record) -> None:
    rivals, openings = rivals_of(view), view.unseen & _open(view, all_played(view))
    blocked = awaited = 0
    for suit in range(NUM_SUITS):
        for upward in (False, True):
            arm = _beyond(view, NUM_RANKS * suit + SEVEN, upward)
            blocked |= _blocked(view, arm, upward)
            awaited |= _blocked(view, arm, not upward)
            for index in range(RIVALS):
                depth = _depth(hunch, rival_at(rivals, index), view.unseen & arm, upward)
                out.rival[index].depth += depth * 0.3
    for index in range(RIVALS):
        seat, own = rival_at(rivals, index), out.rival[index]
        more, even, told = holding(hunch, seat, blocked)
        own.i_block, own.not_blocked = more * 0.6, shift(even, told)
        own.blocks_me = holding(hunch, seat, awaited)[0] * 0.6
        more, even, told = holding(hunch, seat, openings)
        own.playable, own.stuck = more, shift(even, told)
        if seat:
            outlasted = hunch.tells[seat, _OUTLASTED] & openings
            out.gave_up[index] = count(outlasted) / max(count(openings), 1)


@compiled
def _describe_arm(view: Record, hunch: Record, seven: int, upward: bool, out: Record) -> None:
    arm, rivals = _beyond(view, seven, upward), rivals_of(view)
    unseen = view.unseen & arm
    if not unseen:
        return
    put_tally(out.waited, _waits(hunch, unseen))
    out.i_was_late = hunch.tells[0, _PAST_LATE] & unseen != 0
    for index in range(RIVALS):
        seat = rival_at(rivals, index)
        out.next_card[index] = _holds(hunch, seat, _farthest(unseen, not upward))
        out.depth[index] = _depth(hunch, seat, unseen, upward) * 0.4
        out.past_mine[index] = holding(hunch, seat, _blocked(view, arm, upward))[0] * 0.6


@compiled
def describe_suit(view: Record, hunch: Record, suit: int, out: Record) -> None:
    seven, upward = NUM_RANKS * suit + SEVEN, up_is_needier(view, suit)
    _describe_arm(view, hunch, seven, upward, out.needier)
    _describe_arm(view, hunch, seven, not upward, out.other)
    put_tally(out.seven_waited, _waits(hunch, view.unseen & only(seven)))


@compiled
def _add_arm(view: Record, hunch: Record, seat: int, arm: int, upward: bool, out: Record) -> None:
    unseen, blocked = view.unseen & arm, _blocked(view, arm, upward)
    out.next_card += _holds(hunch, seat, _farthest(view.hand & arm | unseen, not upward))
    more, even, told = holding(hunch, seat, unseen & ~blocked)
    out.before_mine += more * 0.6
    out.none_before_mine += shift(even, told)
    more, even, told = holding(hunch, seat, blocked)
    out.past_mine += more * 0.6
    out.none_past_mine += shift(even, told)
    out.last += _holds(hunch, seat, _farthest(unseen, upward))
    out.depth += _depth(hunch, seat, unseen, upward) * 0.4


@compiled
def describe_move(view: Record, hunch: Record, context: Record, card: int, out: Record) -> None:
    rivals = rivals_of(view)
    put_tally(out.waited, _waits(hunch, only(card)))
    out.longest_wait_elsewhere = _waits(hunch, view.hand & ~only(card)) * 0.4
    for index in range(RIVALS):
        out.seat[index] = context.rival[index]
    for upward in (False, True):
        arm = _freed_by(view, card) & _beyond(view, card, upward)
        if view.unseen & arm:
            for index in range(RIVALS):
                _add_arm(view, hunch, rival_at(rivals, index), arm, upward, out.rival[index])
