"""Features of trick play. Cards count by their order among those still in play, not by rank."""

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import (
    above,
    below,
    count,
    highest,
    holds,
    lowest,
    only,
    suit_of,
    whole_suit,
    without_lowest,
)
from kortti.engine.cards import NUM_RANKS
from kortti.games.tricks.rules import best_card
from kortti.kit.features import chance_to_hold, feature_type, put_choice, put_players, put_tally

NAME = "tricks"

NEIGHBOURS = 3  # The two seats after mine, and the one before.

CONTEXT = feature_type(
    deal=5,
    players=5,
    hand_size=1,
    hand_tally=7,
    leading=1,
    discarding=1,
    yet_to_play=1,
    yet_to_play_tally=3,
    penalties_in_trick=1,
    trick_costs=1,
    penalties_held=1,
    holds_penalty=1,
    penalties_unseen=1,
    any_penalty_unseen=1,
    unseen_over_best=1,
    taker_is_next=1,
    share_lacked=NEIGHBOURS,  # Of the unseen cards.
)
SUIT = feature_type(
    deal=5,
    opponents=1,
    length=1,
    length_tally=5,
    unseen=1,
    unseen_tally=3,
    rounds_left=1,
    unseen_under_lowest=5,  # For each of my five lowest cards.
    unseen_over_highest=2,
    exposure=1,  # How far my low cards fall short of ducking every round.
    lead_takes=1,
    void_opponents=1,
    void=NEIGHBOURS,
    expected_length=NEIGHBOURS,
    played=NEIGHBOURS,
    # Players shed their high cards first, so what they have played hints at what is left.
    unseen_over_lowest_played=NEIGHBOURS,
    unseen_over_highest_played=NEIGHBOURS,
    is_led=1,
    penalties_held=1,
    penalties_unseen=1,
    held_under_penalty=1,
    held_under_penalty_tally=3,
    held_over_penalty=2,
    unseen_under_penalty=1,
)
MOVE = feature_type(
    unseen_under=1,
    unseen_under_tally=4,
    unseen_over=1,
    unseen_over_tally=3,
    held_under=1,
    held_under_tally=2,
    held_over=1,
    held_over_tally=2,
    height=1,
    is_penalty=1,
    penalties_unseen_under=1,
    penalties_unseen_over=1,
    leading=1,
    discarding=1,
    ahead=1,  # It would be the best card of the trick so far.
    ahead_and_last=1,
    takes=1,
    cannot_be_beaten=1,
    takes_penalties=1,
    voids_to_come=1,
    known_voids_to_come=1,
    played_lower=1,  # The share of the followers who have played a lower card of the suit.
    unseen_under_next_lower=1,
    gap_to_next_lower=1,
    gap_to_next_higher=1,
)

_STEPS = 32
# [how likely a seat is to hold a given card, in steps][cards]: the chance that it holds none.
_HOLDS_NONE = ((1 - np.arange(_STEPS + 1) / _STEPS)[:, None] ** np.arange(NUM_RANKS + 1)).astype(
    np.float32
)


@compiled
def is_settled(view: Record) -> bool:
    """Whether the remaining tricks cost nothing."""
    in_play = view.hand | view.unseen | view.trick
    return view.penalty_cards != 0 and not view.penalty_cards & in_play


@compiled
def candidates(view: Record, legal: int) -> int:
    """One of each group of cards that no card in play separates; one in all if none can cost."""
    if is_settled(view):
        return legal & -legal
    separators = view.unseen | (only(best_card(view.trick, view.suit_led)) if view.trick else 0)
    distinct, rest = 0, legal
    while rest:
        card, rest = lowest(rest), without_lowest(rest)
        under = highest((legal | separators) & below(card))
        has_twin = (
            under >= 0
            and holds(legal, under)
            and holds(view.penalty_cards, under) == holds(view.penalty_cards, card)
        )
        distinct |= 0 if has_twin else only(card)
    return distinct


@compiled
def yet_to_play(view: Record) -> int:
    return view.players - 1 - count(view.trick)


@compiled
def neighbour(view: Record, index: int) -> int:
    return index + 1 if index < NEIGHBOURS - 1 else view.players - 1


@compiled
def _share_of_suit(view: Record, seat: int, suit: int) -> np.float32:
    """A seat lacks whole suits, so one unseen card stands for all of its suit."""
    unseen = view.unseen & whole_suit(suit)
    return chance_to_hold(view, seat, lowest(unseen)) if unseen else np.float32(0)


@compiled
def _odds(view: Record, card: int, followers: int) -> tuple[float, float, float]:
    """Roughly: the chance that no follower is forced over a card, the chance that none can
    beat it, and the number of followers who are void."""
    survives, unbeatable, voids = 1.0, 1.0, 0.0
    for seat in range(1, followers + 1):
        possible = view.unseen & ~view.lacks[seat]
        step = int(_STEPS * _share_of_suit(view, seat, suit_of(card)) + 0.5)
        none_under = _HOLDS_NONE[step, count(possible & below(card))]
        none_over = _HOLDS_NONE[step, count(possible & above(card))]
        survives *= 1 - none_under * (1 - none_over)
        unbeatable *= none_over
        voids += none_under * none_over
    return survives, unbeatable, voids


@compiled
def _known_voids(view: Record, suit: int, seats: int) -> int:
    voids = 0
    for seat in range(1, seats + 1):
        voids += not view.unseen & ~view.lacks[seat] & whole_suit(suit)
    return voids


@compiled
def describe(view: Record, legal: int, out: Record) -> None:
    put_choice(out.deal, view.stage)
    put_players(out.players, view)
    out.hand_size = count(view.hand) * 0.125
    put_tally(out.hand_tally, count(view.hand) - 2)
    out.leading = not view.trick
    out.yet_to_play = yet_to_play(view) * 0.25
    put_tally(out.yet_to_play_tally, yet_to_play(view))
    out.penalties_in_trick = count(view.trick & view.penalty_cards) * 0.5
    out.trick_costs = view.trick & view.penalty_cards != 0
    out.penalties_held = count(view.hand & view.penalty_cards) * 0.25
    out.holds_penalty = view.hand & view.penalty_cards != 0
    out.penalties_unseen = count(view.unseen & view.penalty_cards) * 0.25
    out.any_penalty_unseen = view.unseen & view.penalty_cards != 0
    for index in range(NEIGHBOURS):
        lacked = view.unseen & view.lacks[neighbour(view, index)]
        out.share_lacked[index] = count(lacked) / max(count(view.unseen), 1)
    if view.trick:
        best = best_card(view.trick, view.suit_led)
        out.discarding = not view.hand & whole_suit(view.suit_led)
        out.unseen_over_best = count(view.unseen & above(best)) * 0.25
        out.taker_is_next = holds(view.played[1], best)


@compiled
def _describe_neighbours(view: Record, suit: int, out: Record) -> None:
    unseen = view.unseen & whole_suit(suit)
    for index in range(NEIGHBOURS):
        seat = neighbour(view, index)
        share, played = _share_of_suit(view, seat, suit), view.played[seat] & whole_suit(suit)
        out.void[index] = share == 0
        out.expected_length[index] = share * count(unseen) * 0.4
        if played and share:
            over_lowest = count(unseen & above(lowest(played)))
            over_highest = count(unseen & above(highest(played)))
            out.played[index] = count(played) * 0.4
            out.unseen_over_lowest_played[index] = over_lowest / count(unseen)
            out.unseen_over_highest_played[index] = over_highest / count(unseen)


@compiled
def describe_suit(view: Record, legal: int, suit: int, out: Record) -> None:
    held, unseen = view.hand & whole_suit(suit), view.unseen & whole_suit(suit)
    opponents = view.players - 1
    put_choice(out.deal, view.stage)
    out.opponents = (opponents - 3) * 0.5
    out.length = count(held) * 0.25
    put_tally(out.length_tally, count(held))
    out.unseen = count(unseen) * 0.2
    put_tally(out.unseen_tally, count(unseen))
    out.rounds_left = count(unseen) * 0.5 / opponents
    out.is_led = suit == view.suit_led
    out.void_opponents = _known_voids(view, suit, opponents) * 0.5
    if unseen:
        _describe_neighbours(view, suit, out)

    rest, exposure = held, 0
    for index in range(min(count(held), len(out.unseen_under_lowest))):
        under = count(unseen & below(lowest(rest)))
        out.unseen_under_lowest[index] = under * 0.2
        exposure = max(exposure, under - index * opponents)
        rest = without_lowest(rest)
    out.exposure = exposure * 0.25
    rest = held
    for index in range(min(count(held), len(out.unseen_over_highest))):
        out.unseen_over_highest[index] = 1 / (1 + count(unseen & above(highest(rest))))
        rest &= ~only(highest(rest))
    if held:
        out.lead_takes = _odds(view, lowest(held), opponents)[0]

    penalties = (held | unseen) & view.penalty_cards
    if penalties:
        penalty = highest(penalties)
        out.penalties_held = np.sqrt(count(held & penalties))
        out.penalties_unseen = np.sqrt(count(unseen & penalties))
        out.held_under_penalty = count(held & below(penalty)) * 0.25
        put_tally(out.held_under_penalty_tally, count(held & below(penalty)))
        put_tally(out.held_over_penalty, count(held & above(penalty)))
        out.unseen_under_penalty = count(unseen & below(penalty)) * 0.2


@compiled
def describe_move(view: Record, card: int, out: Record) -> None:
    under, over = view.unseen & below(card), view.unseen & above(card)
    held_under, held_over = view.hand & below(card), view.hand & above(card)
    out.unseen_under = count(under) * 0.2
    put_tally(out.unseen_under_tally, count(under))
    out.unseen_over = count(over) * 0.2
    put_tally(out.unseen_over_tally, count(over))
    out.held_under = count(held_under) * 0.3
    put_tally(out.held_under_tally, count(held_under))
    out.held_over = count(held_over) * 0.3
    put_tally(out.held_over_tally, count(held_over))
    out.height = count(under) / max(count(under | over), 1)
    out.is_penalty = holds(view.penalty_cards, card)
    out.penalties_unseen_under = np.sqrt(count(under & view.penalty_cards))
    out.penalties_unseen_over = np.sqrt(count(over & view.penalty_cards))
    if held_under:
        out.unseen_under_next_lower = count(under & below(highest(held_under))) * 0.2
        out.gap_to_next_lower = count(under & above(highest(held_under))) * 0.3
    if held_over:
        out.gap_to_next_higher = count(over & below(lowest(held_over))) * 0.3

    follows = suit_of(card) == view.suit_led
    out.leading = not view.trick
    out.discarding = view.trick != 0 and not follows
    if not view.trick or (follows and card > best_card(view.trick, view.suit_led)):
        followers = yet_to_play(view)
        survives, unbeatable, voids = _odds(view, card, followers)
        out.ahead = True
        out.ahead_and_last = followers == 0
        out.takes = survives
        out.cannot_be_beaten = unbeatable
        out.takes_penalties = survives * count((view.trick | only(card)) & view.penalty_cards)
        out.voids_to_come = voids
        for seat in range(1, followers + 1):
            out.played_lower += (view.played[seat] & below(card) != 0) / followers
        out.known_voids_to_come = _known_voids(view, suit_of(card), followers) * 0.5
