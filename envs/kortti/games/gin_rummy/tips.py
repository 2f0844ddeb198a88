"""Rules of thumb: take an upcard that melds, keep what may meld, and knock at once."""

from kortti import kit
from kortti.games.gin_rummy import melds
from kortti.games.gin_rummy.rules import KNOCK, KNOCKING, PASS, STOCK, UPCARD
from kortti.kit import Record, compiled, count, holds, only


@compiled
def best_discard(view: Record, hand: int, cards: int) -> int:
    """While the stock is long, each unseen card that would meld is worth some deadwood."""
    hope = 0 if view.phase == KNOCKING else view.stock // 3
    best, least = kit.lowest(cards), 1 << 20
    while cards:
        card, cards = kit.lowest(cards), kit.without_lowest(cards)
        left = melds.unmelded(hand & ~only(card))
        cost = 4 * melds.value(left) - hope * count(melds.wanted(left) & view.unseen)
        cost += hope * holds(melds.wanted(view.known), card)
        if cost < least:
            best, least = card, cost
    return best


@compiled
def choose(view: Record, legal: int) -> int:
    if holds(legal, KNOCK):
        return KNOCK
    if legal & kit.FULL_PACK:
        return best_discard(view, view.hand, kit.preferring(legal, ~only(view.taken)))
    if holds(legal, UPCARD):
        hand = view.hand | only(view.upcard)
        is_melded = view.upcard_melds and not holds(melds.unmelded(hand), view.upcard)
        if is_melded or melds.knocking_discards(hand, view.knock_card):
            return UPCARD
    return STOCK if holds(legal, STOCK) else PASS
