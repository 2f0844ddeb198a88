"""Newmarket: lead, truly, toward the most boodle chips, or else in the longest suit."""

from kortti.bitsets import count, lowest, whole_suit
from kortti.cards import NO_CARD, NUM_SUITS
from kortti.compiled import Array, Record, compiled
from kortti.games.newmarket import chips_on


@compiled
def toward_boodle(hand: int, legal: int, boodle: int, boodle_chips: Array) -> int:
    choice, best = NO_CARD, (-1, 0)
    for suit in range(NUM_SUITS):
        if legal & whole_suit(suit):
            held = hand & whole_suit(suit)
            worth = (chips_on(held, boodle, boodle_chips), count(held))
            if worth > best:
                choice, best = lowest(legal & whole_suit(suit)), worth
    return choice


@compiled
def choose(view: Record, legal: int) -> int:
    return toward_boodle(view.hand, legal, view.boodle, view.boodle_chips)
