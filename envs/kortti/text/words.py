"""Cards and numbers as people read them."""

from collections.abc import Iterable
from itertools import groupby

from kortti.engine.cards import NUM_RANKS, PASS, RANK_LETTERS, SUIT_SYMBOLS

_ORDINALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")


def rank_label(card: int) -> str:
    return RANK_LETTERS[card % NUM_RANKS].replace("T", "10")


def card_label(move: int) -> str:
    """`"Q♠"` for 49, `"10♥"` for 34 and `"pass"` for 52."""
    return "pass" if move == PASS else rank_label(move) + SUIT_SYMBOLS[move // NUM_RANKS]


def card_labels(moves: Iterable[int]) -> str:
    """Sorted cards, with a wider gap between suits."""
    suits = groupby(moves, key=lambda move: move // NUM_RANKS)
    return "  ".join(" ".join(map(card_label, cards)) for _, cards in suits)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def signed(chips: int) -> str:
    return f"{chips:+}" if chips else "0"


def ordinal(place: int) -> str:
    return _ORDINALS[place - 1]
