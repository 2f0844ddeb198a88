"""Sevens: play in the longest suit."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, lowest, whole_suit
from kortti.engine.cards import NUM_SUITS, PASS


@compiled
def choose(view: Record, legal: int) -> int:
    choice, longest = PASS, 0
    for suit in range(NUM_SUITS):
        length = count(view.hand & whole_suit(suit))
        if legal & whole_suit(suit) and length > longest:
            choice, longest = lowest(legal & whole_suit(suit)), length
    return choice
