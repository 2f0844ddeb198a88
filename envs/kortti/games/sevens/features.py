"""Features of sevens."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import (
    count,
    highest,
    holds,
    lowest,
    only,
    rank_of,
    ranks_in,
    suit_of,
    without_lowest,
)
from kortti.engine.cards import ACE, NUM_RANKS, NUM_SUITS, SEVEN, TWO
from kortti.engine.observation import all_played
from kortti.engine.table import MAX_PLAYERS
from kortti.games.sevens.arms import (
    RIVALS,
    arm_of,
    awaited_by,
    laid_by,
    rival_at,
    rivals_of,
    up_is_needier,
)
from kortti.games.sevens.rules import MAX_PLACES, playable
from kortti.kit.features import (
    chance_to_hold,
    feature_type,
    put_bits,
    put_players,
    put_tally,
)

NAME = "sevens"

_ARM = feature_type(
    held=7,
    unseen=7,
    cards_held=1,
    awaited=1,
    blocked=1,  # Unseen cards beyond my first.
    released=1,  # Unseen cards beyond my last.
)
# A player who lays a card on an arm is likely to hold one farther out.
_LAYERS = feature_type(i_laid_end=1, rival_laid_end=RIVALS, rival_laid=RIVALS)
_HOLDERS = feature_type(possible=1, rival=RIVALS)
_ROW_END = feature_type(arm=_ARM, layers=_LAYERS, next_card=_HOLDERS)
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
    lead_over_rival=RIVALS,
    behind_rival=RIVALS,
    rival_is_close=RIVALS,
    rival_can_play=RIVALS,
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
    needier=_ROW_END,
    other=_ROW_END,
    seven_held=1,
    seven_unseen=1,
    seven_holders=_HOLDERS,
    hand_size=1,
    playable_held=1,
    cards_held=1,
    awaited=1,
    opponents=1,
)
MOVE = feature_type(
    arm=_ARM,  # Beyond the card; for a seven, the needier arm.
    layers=_LAYERS,
    on_needier_arm=1,
    is_seven=1,
    opens_for_me=1,
    opens_for_others=1,
    ends_arm=1,
    awaited=1,
    released=1,
    blocked=1,
    playable_after=5,
)


@compiled
def _describe_holders(view: Record, rivals: int, card: int, out: Record) -> None:
    holders = 0
    for seat in range(1, view.players):
        holders += (view.hand_sizes[seat] > 0) & (not holds(view.lacks[seat], card))
    out.possible = holders / (view.players - 1)
    for index in range(RIVALS):
        if rival_at(rivals, index):
            out.rival[index] = chance_to_hold(view, rival_at(rivals, index), card)


@compiled
def _describe_layers(view: Record, rivals: int, suit: int, upward: bool, out: Record) -> None:
    end = arm_of(view, suit, upward)[2]
    out.i_laid_end = holds(laid_by(view, 0, suit, upward), end)
    for index in range(RIVALS):
        if rival_at(rivals, index):
            laid = laid_by(view, rival_at(rivals, index), suit, upward)
            out.rival_laid_end[index] = holds(laid, end)
            out.rival_laid[index] = count(laid) * 0.5


@compiled
def _describe_cards(held: int, unseen: int, out: Record) -> None:
    put_bits(out.held, held)
    put_bits(out.unseen, unseen)
    out.cards_held = count(held) * 0.5
    out.awaited = awaited_by(held, unseen) * 0.5
    if held:
        out.blocked = count(unseen >> lowest(held)) * 0.4
        out.released = count(unseen >> highest(held)) * 0.4


@compiled
def _describe_row_end(view: Record, rivals: int, suit: int, upward: bool, out: Record) -> None:
    held, unseen, laid = arm_of(view, suit, upward)
    _describe_cards(held, unseen, out.arm)
    if held | unseen:
        _describe_layers(view, rivals, suit, upward, out.layers)
    if unseen & 1:
        rank = SEVEN + 1 + laid if upward else SEVEN - 1 - laid
        if rank < TWO or not holds(view.unseen, NUM_RANKS * suit + rank):
            rank = ACE
        _describe_holders(view, rivals, NUM_RANKS * suit + rank, out.next_card)


@compiled
def _playable(view: Record, rows: int) -> int:
    return playable(rows, view.hand | view.unseen | rows, view.ace_low != 0)


@compiled
def _describe_race(view: Record, openings: int, out: Record) -> None:
    rivals, size = rivals_of(view), count(view.hand)
    put_tally(out.lead_over_leader, view.hand_sizes[rival_at(rivals, 0)] - size + 3)
    for index in range(RIVALS):
        seat = rival_at(rivals, index)
        if seat:
            out.lead_over_rival[index] = (view.hand_sizes[seat] - size + 0.5) * 0.5
            out.behind_rival[index] = view.hand_sizes[seat] < size
            out.rival_is_close[index] = 1 / view.hand_sizes[seat]
            rest, stuck = openings, 1.0
            while rest:
                stuck *= 1 - float(chance_to_hold(view, seat, lowest(rest)))
                rest = without_lowest(rest)
            out.rival_can_play[index] = 1 - stuck


@compiled
def describe(view: Record, legal: int, out: Record) -> None:
    size = count(view.hand)
    openings = _playable(view, all_played(view)) & view.unseen
    put_players(out.players, view)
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
    _describe_race(view, openings, out)
    put_tally(out.playable_held, count(legal) - 2)
    out.playable_unseen = count(openings) * 0.3

    awaited, longest = 0, 0
    for suit in range(NUM_SUITS):
        for upward in (False, True):
            held, unseen, _ = arm_of(view, suit, upward)
            seven_unseen = holds(view.unseen, NUM_RANKS * suit + SEVEN)
            awaited += awaited_by(held, unseen)
            longest = max(longest, awaited_by(held, unseen) + (seven_unseen and held != 0))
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
    upward, seven = up_is_needier(view, suit), NUM_RANKS * suit + SEVEN
    rivals = rivals_of(view)
    _describe_row_end(view, rivals, suit, upward, out.needier)
    _describe_row_end(view, rivals, suit, not upward, out.other)
    out.seven_held = holds(view.hand, seven)
    if holds(view.unseen, seven):
        out.seven_unseen = True
        _describe_holders(view, rivals, seven, out.seven_holders)
    out.hand_size = count(view.hand) * 0.125
    out.playable_held = count(ranks_in(legal, suit))
    out.cards_held = count(ranks_in(view.hand, suit)) * 0.3
    out.awaited = (out.needier.arm.awaited + out.other.arm.awaited) * 0.5
    out.opponents = (view.players - 4) * 0.5


@compiled
def describe_move(view: Record, card: int, out: Record) -> None:
    suit, rank = suit_of(card), rank_of(card)
    other_held, other_unseen = 0, 0
    if rank == SEVEN:
        upward = up_is_needier(view, suit)
        held, unseen, _ = arm_of(view, suit, upward)
        other_held, other_unseen, _ = arm_of(view, suit, not upward)
    else:
        upward = rank > SEVEN and not (rank == ACE and view.ace_low)
        held, unseen, _ = arm_of(view, suit, upward)
        held, unseen = held >> 1, unseen >> 1
        out.on_needier_arm = upward == up_is_needier(view, suit)
        if unseen:
            _describe_layers(view, rivals_of(view), suit, upward, out.layers)
    _describe_cards(held, unseen, out.arm)
    awaited = awaited_by(held, unseen) + awaited_by(other_held, other_unseen)
    out.is_seven = rank == SEVEN
    out.opens_for_me = (held & 1) + (other_held & 1)
    out.opens_for_others = (unseen & 1) + (other_unseen & 1)
    out.ends_arm = not held | unseen
    out.awaited = awaited * 0.4
    out.blocked = (count(unseen) + count(other_unseen)) * 0.3
    out.released = (count(unseen) + count(other_unseen) - awaited) * 0.3
    after = _playable(view, all_played(view) | only(card))
    put_tally(out.playable_after, count(after & view.hand) - 1)
