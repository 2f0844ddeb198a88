"""Tricks: shed short suits, duck, and throw bad cards when void."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import (
    below,
    count,
    highest_rank,
    lowest,
    lowest_rank,
    preferring,
    rank_of,
    whole_suit,
)
from kortti.engine.cards import NO_CARD, NUM_SUITS
from kortti.games.tricks.rules import NO_LAST_TRICK, PENALTY_CARDS, best_card


@compiled
def _lead(hand: int) -> int:
    choice, least = NO_CARD, 0
    for suit in range(NUM_SUITS):
        held = hand & whole_suit(suit)
        if held:
            cost = 2 * count(held) + rank_of(lowest(held))
            if choice == NO_CARD or cost < least:
                choice, least = lowest(held), cost
    return choice


@compiled
def choose(view: Record, legal: int) -> int:
    kind, trick, suit_led = view.stage, view.trick, view.suit_led
    if kind == NO_LAST_TRICK:
        return highest_rank(legal)
    if not trick:
        return _lead(legal)
    penalty_cards = PENALTY_CARDS[kind]
    if not legal & whole_suit(suit_led):
        return highest_rank(preferring(legal, penalty_cards))
    losing = legal & below(best_card(trick, suit_led))
    if losing:
        return highest_rank(preferring(losing, penalty_cards))
    harmless = preferring(legal, ~penalty_cards)
    return highest_rank(harmless) if count(trick) == view.players - 1 else lowest_rank(harmless)
