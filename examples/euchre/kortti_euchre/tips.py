"""Rules of thumb."""

from kortti import kit
from kortti.kit import Record, compiled

from .rules import ALONE, BIDDING, CALL, CHOOSING, DISCARDING, PASS, TOGETHER, bowers

ACES = kit.card_set(["AC", "AD", "AH", "AS"])
PARTNER, ENOUGH_TO_CALL, ENOUGH_ALONE = 2, 8, 12


@compiled
def strength(hand: int, suit: int) -> int:
    """With that suit as trumps, 4 for a bower and 2 for another trump or an ace."""
    left, right = bowers(suit)
    jacks = kit.only(left) | kit.only(right)
    return 4 * kit.count(hand & jacks) + 2 * kit.count(
        hand & ~jacks & (kit.whole_suit(suit) | ACES)
    )


@compiled
def choose(view: Record, legal: int) -> int:
    if view.phase == BIDDING:
        choice, most = PASS, ENOUGH_TO_CALL - 1 if kit.holds(legal, PASS) else -1
        for suit in range(4):
            if kit.holds(legal, CALL + suit) and strength(view.hand, suit) > most:
                choice, most = CALL + suit, strength(view.hand, suit)
        return choice
    if view.phase == CHOOSING:
        return ALONE if strength(view.hand, view.trump_suit) >= ENOUGH_ALONE else TOGETHER
    if view.phase == DISCARDING or (view.trick and view.taker == PARTNER):
        return kit.play_low(view, legal)
    if view.trick:
        return kit.play_low(view, kit.preferring(legal, view.winners))
    right_bower = bowers(view.trump_suit)[1]
    if kit.holds(legal, right_bower):
        return right_bower
    return kit.highest_rank(kit.preferring(legal, ~view.trumps))
