"""Features of sevens. Each suit has two *arms*, read outward from the row's ends."""

import numpy as np

from kortti.bitsets import count, highest, holds, lowest, only, rank_of, ranks_in, suit_of
from kortti.cards import ACE, NUM_RANKS, NUM_SUITS, SEVEN, TWO
from kortti.compiled import Record, compiled
from kortti.features.common import feature_type, put_bits, put_choice, put_tally
from kortti.games.sevens import MAX_PLACES, playable
from kortti.games.table import MAX_PLAYERS, MIN_PLAYERS
from kortti.observations.common import all_played

NAME = "sevens"

_ARM = feature_type(
    held=7,
    unseen=7,
    cards_held=1,
    awaited=1,  # Unseen cards that must fall before my last can.
    blocked=1,  # Unseen cards beyond my first.
    released=1,  # Unseen cards beyond my last.
    possible_holders=1,  # Of the next card.
    leader_may_hold=1,
)
CONTEXT = feature_type(
    players=5,
    hand_size=1,
    hand_tally=6,
    lead_over=MAX_PLAYERS - 1,  # By opponent, from the left.
    in_play=MAX_PLAYERS - 1,
    openings=MAX_PLAYERS - 1,  # Playable cards that the opponent may hold.
    stuck=MAX_PLAYERS - 1,
    opponents_ahead=4,
    lead_over_leader=5,
    playable_held=5,
    playable_unseen=1,
    awaited=1,
    longest_wait=4,
    pot=1,
    small_pot=1,
    prizes=3,  # The next three places, in chips and as shares.
    shares=3,
)
SUIT = feature_type(
    needier_arm=_ARM,
    other_arm=_ARM,
    seven_held=1,
    seven_unseen=1,
    seven_holders=1,
    hand_size=1,
    playable_held=1,
    cards_held=1,
    awaited=1,
    opponents=1,
)
MOVE = feature_type(
    arm=_ARM,  # Beyond the card; for a seven, the needier arm.
    is_seven=1,
    opens_for_me=1,
    opens_for_others=1,
    ends_arm=1,
    awaited=1,
    released=1,
    blocked=1,
    playable_after=5,
)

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
def _arm(view: Record, suit: int, upward: bool) -> tuple[int, int, int]:
    """My cards and the unseen ones, counted from the row's end, and where that end is."""
    held = _outward(view, view.hand, suit, upward)
    unseen = _outward(view, view.unseen, suit, upward)
    laid = lowest(held | unseen | only(NUM_RANKS))
    return held >> laid, unseen >> laid, laid


@compiled
def _awaited(held: int, unseen: int) -> int:
    return count(unseen & (only(highest(held) + 1) - 1))


@compiled
def _up_is_needier(view: Record, suit: int) -> bool:
    up_held, up_unseen, _ = _arm(view, suit, True)
    down_held, down_unseen, _ = _arm(view, suit, False)
    up = (_awaited(up_held, up_unseen), up_held, up_unseen)
    return up > (_awaited(down_held, down_unseen), down_held, down_unseen)


@compiled
def _leader(view: Record) -> int:
    """The opponent who would be out first if nobody passed."""
    leader, fewest = 1, 99
    for seat in range(1, view.players):
        if 0 < view.hand_sizes[seat] < fewest:
            leader, fewest = seat, view.hand_sizes[seat]
    return leader


@compiled
def _share_who_may_hold(view: Record, card: int) -> float:
    holders = 0
    for seat in range(1, view.players):
        holders += (view.hand_sizes[seat] > 0) & (not holds(view.lacks[seat], card))
    return holders / (view.players - 1)


@compiled
def _describe_cards(held: int, unseen: int, out: Record) -> None:
    put_bits(out.held, held)
    put_bits(out.unseen, unseen)
    out.cards_held = count(held) * 0.5
    out.awaited = _awaited(held, unseen) * 0.5
    if held:
        out.blocked = count(unseen >> lowest(held)) * 0.4
        out.released = count(unseen >> highest(held)) * 0.4


@compiled
def _describe_arm(view: Record, suit: int, upward: bool, out: Record) -> None:
    held, unseen, laid = _arm(view, suit, upward)
    _describe_cards(held, unseen, out)
    if unseen & 1:
        rank = SEVEN + 1 + laid if upward else SEVEN - 1 - laid
        if rank < TWO or not holds(view.unseen, NUM_RANKS * suit + rank):
            rank = ACE
        card = NUM_RANKS * suit + rank
        out.possible_holders = _share_who_may_hold(view, card)
        out.leader_may_hold = not holds(view.lacks[_leader(view)], card)


@compiled
def _playable(view: Record, rows: int) -> int:
    return playable(rows, view.hand | view.unseen | rows, view.ace_low != 0)


@compiled
def describe(view: Record, legal: int, out: Record) -> None:
    size = count(view.hand)
    openings = _playable(view, all_played(view)) & view.unseen
    put_choice(out.players, view.players - MIN_PLAYERS)
    out.hand_size = size * 0.125
    put_tally(out.hand_tally, size - 2)
    ahead, gone = 0, 0
    for seat in range(1, view.players):
        if view.hand_sizes[seat]:
            out.lead_over[seat - 1] = (view.hand_sizes[seat] - size + 0.5) * 0.5
            out.in_play[seat - 1] = True
            out.openings[seat - 1] = count(openings & ~view.lacks[seat]) * 0.3
            out.stuck[seat - 1] = not openings & ~view.lacks[seat]
            ahead += view.hand_sizes[seat] < size
        else:
            gone += 1
    put_tally(out.opponents_ahead, ahead)
    put_tally(out.lead_over_leader, view.hand_sizes[_leader(view)] - size + 3)
    put_tally(out.playable_held, count(legal) - 2)
    out.playable_unseen = count(openings) * 0.3

    awaited, longest = 0, 0
    for suit in range(NUM_SUITS):
        for upward in (False, True):
            held, unseen, _ = _arm(view, suit, upward)
            seven_unseen = holds(view.unseen, NUM_RANKS * suit + SEVEN)
            awaited += _awaited(held, unseen)
            longest = max(longest, _awaited(held, unseen) + (seven_unseen and held != 0))
    out.awaited = awaited * 0.15
    put_tally(out.longest_wait, longest - 1)

    weights = 0
    for place in range(MAX_PLACES):
        weights += view.payout[place]
    out.pot = min(view.pot, 300) * 0.01
    out.small_pot = min(view.pot, 24) * 0.1
    for index in range(min(len(out.shares), MAX_PLACES - gone)):
        out.shares[index] = view.payout[gone + index] / max(weights, 1)
        out.prizes[index] = out.shares[index] * out.pot


@compiled
def describe_suit(view: Record, legal: int, suit: int, out: Record) -> None:
    upward, seven = _up_is_needier(view, suit), NUM_RANKS * suit + SEVEN
    _describe_arm(view, suit, upward, out.needier_arm)
    _describe_arm(view, suit, not upward, out.other_arm)
    out.seven_held = holds(view.hand, seven)
    if holds(view.unseen, seven):
        out.seven_unseen = True
        out.seven_holders = _share_who_may_hold(view, seven)
    out.hand_size = count(view.hand) * 0.125
    out.playable_held = count(ranks_in(legal, suit))
    out.cards_held = count(ranks_in(view.hand, suit)) * 0.3
    out.awaited = (out.needier_arm.awaited + out.other_arm.awaited) * 0.5
    out.opponents = (view.players - 4) * 0.5


@compiled
def describe_move(view: Record, card: int, out: Record) -> None:
    suit, rank = suit_of(card), rank_of(card)
    other_held, other_unseen = 0, 0
    if rank == SEVEN:
        upward = _up_is_needier(view, suit)
        held, unseen, _ = _arm(view, suit, upward)
        other_held, other_unseen, _ = _arm(view, suit, not upward)
    else:
        held, unseen, _ = _arm(view, suit, rank > SEVEN and not (rank == ACE and view.ace_low))
        held, unseen = held >> 1, unseen >> 1
    _describe_cards(held, unseen, out.arm)
    awaited = _awaited(held, unseen) + _awaited(other_held, other_unseen)
    out.is_seven = rank == SEVEN
    out.opens_for_me = (held & 1) + (other_held & 1)
    out.opens_for_others = (unseen & 1) + (other_unseen & 1)
    out.ends_arm = not held | unseen
    out.awaited = awaited * 0.4
    out.blocked = (count(unseen) + count(other_unseen)) * 0.3
    out.released = (count(unseen) + count(other_unseen) - awaited) * 0.3
    after = _playable(view, all_played(view) | only(card))
    put_tally(out.playable_after, count(after & view.hand) - 1)
