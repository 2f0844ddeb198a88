"""Newmarket: lead, truly, toward the most boodle chips, or else in the longest suit."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, lowest, whole_suit
from kortti.engine.cards import NO_CARD, NUM_SUITS
from kortti.games.newmarket.rules import chips_on


@compiled
def choose(view: Record, legal: int) -> int:
    choice, best = NO_CARD, (-1, 0)
    for suit in range(NUM_SUITS):
        if legal & whole_suit(suit):
            held = view.hand & whole_suit(suit)
            worth = (chips_on(held, view.boodle, view.boodle_chips), count(held))
            if worth > best:
                choice, best = lowest(legal & whole_suit(suit)), worth
    return choice
