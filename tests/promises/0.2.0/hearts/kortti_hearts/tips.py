"""Rules of thumb: lead low, duck, and throw the dangerous cards when void."""

from kortti.kit import (
    Record,
    below,
    card_set,
    compiled,
    count,
    highest_rank,
    lowest_rank,
    whole_suit,
)
from kortti_hearts.rules import HEARTS, PLAYERS, QUEEN_OF_SPADES, preferring

HIGH_SPADES = card_set(["QS", "KS", "AS"])


@compiled
def choose(view: Record, legal: int) -> int:
    # The king and the ace are a danger only until the queen is taken.
    dangers = HIGH_SPADES if view.penalty_cards & QUEEN_OF_SPADES else 0
    if not view.trick:
        return lowest_rank(preferring(legal, ~dangers))
    if not legal & whole_suit(view.suit_led):
        worst = preferring(preferring(legal, dangers | HEARTS), dangers)
        return highest_rank(preferring(worst, QUEEN_OF_SPADES))
    losing = legal & below(view.best_card)
    if losing:
        return highest_rank(preferring(losing, QUEEN_OF_SPADES))
    harmless = preferring(legal, ~QUEEN_OF_SPADES)
    return highest_rank(harmless) if count(view.trick) == PLAYERS - 1 else lowest_rank(harmless)
