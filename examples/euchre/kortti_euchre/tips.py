"""Rules of thumb. The kit's tips for tricks do not know the bowers, so these rank cards anew."""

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
def power(view: Record, card: int) -> int:
    """Orders the cards: plain suits, the suit led, trumps, and the bowers."""
    left, right = bowers(view.called)
    if card in (left, right):
        return 39 + (card == right)
    suit = kit.suit_of(card)
    return kit.rank_of(card) + (26 if suit == view.called else 13 if suit == view.suit_led else 0)


@compiled
def weakest_above(view: Record, cards: int, floor: int) -> int:
    """The weakest card with more power than the floor, or else the weakest of all."""
    choice, least = kit.NO_CARD, 1000
    for index in range(kit.count(cards)):
        card = kit.nth(cards, index)
        cost = power(view, card) + 100 * (power(view, card) <= floor)
        if cost < least:
            choice, least = card, cost
    return choice


@compiled
def choose(view: Record, legal: int) -> int:
    if view.phase == BIDDING:
        choice, most = PASS, ENOUGH_TO_CALL - 1 if kit.holds(legal, PASS) else -1
        for suit in range(4):
            if kit.holds(legal, CALL + suit) and strength(view.hand, suit) > most:
                choice, most = CALL + suit, strength(view.hand, suit)
        return choice
    if view.phase == CHOOSING:
        return ALONE if strength(view.hand, view.called) >= ENOUGH_ALONE else TOGETHER
    if view.phase == DISCARDING or (view.trick and view.taker == PARTNER):
        return weakest_above(view, legal, 0)
    if view.trick:
        return weakest_above(view, legal, power(view, view.best_card))
    right_bower = bowers(view.called)[1]
    if kit.holds(legal, right_bower):
        return right_bower
    return kit.highest_rank(kit.preferring(legal, ~view.trumps))
