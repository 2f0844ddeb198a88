"""Sevens: play in the longest suit."""

from kortti.bitsets import count, lowest, whole_suit
from kortti.cards import NUM_SUITS, PASS
from kortti.compiled import Record, compiled


@compiled
def in_longest_suit(hand: int, legal: int) -> int:
    choice, longest = PASS, 0
    for suit in range(NUM_SUITS):
        length = count(hand & whole_suit(suit))
        if legal & whole_suit(suit) and length > longest:
            choice, longest = lowest(legal & whole_suit(suit)), length
    return choice


@compiled
def choose(view: Record, legal: int) -> int:
    return in_longest_suit(view.hand, legal)
