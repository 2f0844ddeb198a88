"""Rules of thumb for tricks, from a view with `TRICK_VIEW`. They rank cards as printed."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import (
    above,
    count,
    highest,
    highest_rank,
    lowest_rank,
    preferring,
    whole_suit,
)
from kortti.engine.cards import NUM_SUITS


@compiled
def top_cards(view: Record, cards: int) -> int:
    """Those above which no card of their suit is unseen."""
    for suit in range(NUM_SUITS):
        if view.unseen & whole_suit(suit):
            cards &= ~whole_suit(suit) | above(highest(view.unseen & whole_suit(suit)))
    return cards


@compiled
def play_low(view: Record, legal: int) -> int:
    return lowest_rank(preferring(legal, ~view.trumps))


@compiled
def play_to_win(view: Record, legal: int) -> int:
    """The cheapest card that is likely to take the trick, or else a low one."""
    taking = legal & view.winners
    is_ruff = view.trick != 0 and not legal & whole_suit(view.suit_led)
    if taking and (is_ruff or count(view.trick) == view.players - 1):
        return lowest_rank(taking)
    if top_cards(view, taking):
        return play_low(view, top_cards(view, taking))
    return highest_rank(taking) if taking and view.trick else play_low(view, legal)


@compiled
def play_to_lose(view: Record, legal: int) -> int:
    """The highest card that cannot take the trick, or else the least likely to."""
    if legal & ~view.winners:
        return highest_rank(preferring(legal & ~view.winners, view.trumps))
    return highest_rank(legal) if count(view.trick) == view.players - 1 else play_low(view, legal)
