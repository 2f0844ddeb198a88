"""Features of a lead in Newmarket."""

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import above, below, count, highest, holds, lowest, ranks_in, whole_suit
from kortti.engine.cards import ACES, NO_SUIT, NUM_RANKS, TWOS
from kortti.engine.table import MAX_PLAYERS
from kortti.games.newmarket.rules import chips_on
from kortti.kit.features import feature_type, put_bits, put_players, put_tally

NAME = "runs"

# What a run is expected to bring.
_RUN = feature_type(
    my_cards=1, their_cards=1, my_chips=1, their_chips=1, i_stop=1, i_go_out=1, clears_suit=1
)
CONTEXT = feature_type(
    players=5,
    hand_size=1,
    hand_tally=7,
    opponent_sizes=MAX_PLAYERS - 1,
    shortest_hand=1,
    shortest_hand_tally=5,
    lead_over_shortest=1,
    short_hands=1,
    their_cards=1,
    unknown_aside=1,
    my_chips=1,
    their_chips=1,
    stranded_chips=1,
    stranded_cards=1,  # Mine that no run can reach.
    stoppers=1,
    opening=1,
    barred=1,
    fouls=1,
    suits_held=3,
)
SUIT = feature_type(
    held=NUM_RANKS,
    live=NUM_RANKS,
    run=_RUN,  # From my lowest card.
    length=1,
    length_tally=3,
    permitted=1,
    opponents=1,
    hand_size=1,
    live_cards=1,
    live_under=1,
    live_under_tally=2,
    lowest_stranded=1,
    stranded=1,
    stoppers=1,
    chains=1,
    possible_leaders=1,
    my_chips=1,
    their_chips=1,
    held_under_boodle=1,
    live_under_boodle=1,
    feeders_of_boodle=1,  # Live cards from which a run could reach it.
    boodle_stranded=1,
    shortest_hand=1,
    holds_highest=1,
    leads_to_clear=1,
    live_over_highest=1,
    last_is_stopper=1,
    their_boodle_over_me=1,
)
MOVE = feature_type(run=_RUN, held_next=7, live_next=7, is_false=1, skipped=1, forfeited=1)


@compiled
def _live(view: Record) -> int:
    """The unseen cards that are not known to lie aside."""
    live = 0
    for seat in range(1, view.players):
        live |= view.unseen & ~view.lacks[seat]
    return live


@compiled
def _their_cards(view: Record) -> int:
    cards = 0
    for seat in range(1, view.players):
        cards += view.hand_sizes[seat]
    return cards


@compiled
def _shortest_hand(view: Record) -> int:
    shortest = view.hand_sizes[1]
    for seat in range(2, view.players):
        shortest = min(shortest, view.hand_sizes[seat])
    return shortest


@compiled
def _room_for(view: Record, cards: int) -> int:
    """The cards in the hands of the opponents who may hold any of these."""
    room = 0
    for seat in range(1, view.players):
        room += view.hand_sizes[seat] * (cards & view.unseen & ~view.lacks[seat] != 0)
    return room


@compiled
def _chips(view: Record, cards: int) -> float:
    if not cards & view.boodle:
        return 0.0
    return min(chips_on(cards, view.boodle, view.boodle_chips), 100) * 0.1


@compiled
def _stranded(held: int, in_play: int) -> int:
    return held & ~(in_play << 1 & ~TWOS)


@compiled
def _stoppers(held: int, in_play: int) -> int:
    return held & ~(in_play >> 1 & ~ACES)


@compiled
def _describe_run(view: Record, lead: int, out: Record) -> None:
    live = _live(view)
    aside = max(count(live) - _their_cards(view), 0)
    barred = view.played[0] & view.false_leads or view.hand & below(lead)
    card, chance, shed = lead, 1.0, 0
    while True:
        chips = chance * _chips(view, 1 << card)
        mine = holds(view.hand, card)
        if mine:
            shed += 1
            out.my_cards += chance * 0.5
            out.my_chips += 0.0 if barred else chips
            out.clears_suit = 0.0 if view.hand & above(card) else chance
            if shed == count(view.hand):
                out.i_go_out = chance
                return
        else:
            out.their_cards += chance * 0.3
            out.their_chips += chips
        next_card = 2 << card & above(card)
        room = _room_for(view, next_card)
        goes_on = 1.0 if next_card & view.hand else room / max(room + aside, 1)
        if mine:
            out.i_stop += chance * (1 - goes_on)
        if goes_on == 0:
            return
        card, chance = card + 1, chance * goes_on


@compiled
def describe(view: Record, legal: int, out: Record) -> None:
    size, shortest, live = count(view.hand), _shortest_hand(view), _live(view)
    stranded = _stranded(view.hand, view.hand | live)
    put_players(out.players, view)
    out.hand_size = size * 0.15
    put_tally(out.hand_tally, size - 2)
    for seat in range(1, view.players):
        out.opponent_sizes[seat - 1] = view.hand_sizes[seat] * 0.15
        out.short_hands += 1 / max(view.hand_sizes[seat], 1) ** 2
    out.shortest_hand = shortest * 0.15
    put_tally(out.shortest_hand_tally, shortest - 1)
    out.lead_over_shortest = (shortest - size) * 0.3
    out.their_cards = _their_cards(view) * 0.04
    out.unknown_aside = (count(live) - _their_cards(view)) * 0.25
    out.my_chips = _chips(view, view.hand)
    out.their_chips = _chips(view, live)
    out.stranded_chips = _chips(view, stranded)
    out.stranded_cards = count(stranded) * 0.5
    out.stoppers = count(_stoppers(view.hand, view.hand | live)) * 0.5
    out.opening = view.stopped_suit == NO_SUIT
    out.barred = view.played[0] & view.false_leads != 0
    out.fouls = view.fouls
    suits = 0
    for suit in range(4):
        suits += view.hand & whole_suit(suit) != 0
    put_tally(out.suits_held, suits - 1)


@compiled
def describe_suit(view: Record, legal: int, suit: int, out: Record) -> None:
    held, live = view.hand & whole_suit(suit), _live(view) & whole_suit(suit)
    in_play = held | live
    stranded, stoppers = _stranded(held, in_play), _stoppers(held, in_play)
    put_bits(out.held, ranks_in(held, suit))
    put_bits(out.live, ranks_in(live, suit))
    out.length = count(held) * 0.3
    put_tally(out.length_tally, count(held))
    out.permitted = legal & held != 0
    out.opponents = (view.players - 5) * 0.5
    out.hand_size = count(view.hand) * 0.15
    out.shortest_hand = 1 / max(_shortest_hand(view), 1)
    out.live_cards = count(live) * 0.2
    out.stranded = count(stranded)
    out.stoppers = count(stoppers)
    out.chains = count(_stranded(held, held)) * 0.5
    out.possible_leaders = _room_for(view, live) / max(_their_cards(view), 1)
    out.my_chips = _chips(view, held)
    out.their_chips = _chips(view, live)
    if held:
        _describe_run(view, lowest(held), out.run)
        out.live_under = count(live & below(lowest(held))) * 0.3
        put_tally(out.live_under_tally, count(live & below(lowest(held))))
        out.lowest_stranded = holds(stranded, lowest(held))
        out.holds_highest = highest(held) == highest(in_play)
        out.live_over_highest = count(live & above(highest(held))) * 0.3
        out.last_is_stopper = holds(stoppers, highest(held))
        span = above(lowest(held)) & below(highest(held))
        out.leads_to_clear = np.sqrt(count(_stranded(span & ~in_play, span & ~in_play)) + 1)
        out.their_boodle_over_me = _chips(view, live & above(lowest(held)))
    if in_play & view.boodle:
        boodle = lowest(in_play & view.boodle)
        gap = highest(below(boodle) & ~in_play)
        feeders = live & below(boodle) & (above(gap) if gap >= 0 else live)
        out.held_under_boodle = count(held & below(boodle)) * 0.4
        out.live_under_boodle = count(live & below(boodle)) * 0.2
        out.feeders_of_boodle = count(feeders) * 0.3
        out.boodle_stranded = not feeders


@compiled
def describe_move(view: Record, card: int, out: Record) -> None:
    _describe_run(view, card, out.run)
    put_bits(out.held_next, (view.hand & above(card)) >> card + 1)
    put_bits(out.live_next, (_live(view) & above(card)) >> card + 1)
    if view.hand & below(card):
        out.is_false = True
        out.skipped = count(view.hand & below(card)) * 0.5
        out.forfeited = _chips(view, view.hand)
