"""Moves as people type them."""

from contextlib import suppress

from kortti.core.cards import PASS, RANK_LETTERS, SUIT_LETTERS, SUIT_NAMES, parse_card
from kortti.core.errors import KorttiError

_RANK_NAMES = "two three four five six seven eight nine ten jack queen king ace"
_WORDS = {
    "of": "",
    "the": "",
    "play": "",
    **dict(zip(_RANK_NAMES.split(), RANK_LETTERS, strict=True)),
    **dict(zip(SUIT_NAMES, SUIT_LETTERS, strict=True)),
    **{name[:-1]: letter for name, letter in zip(SUIT_NAMES, SUIT_LETTERS, strict=True)},
}


def typed_move(text: str) -> int | None:
    """The move in `qs`, `10h`, `Q♠`, `♠Q`, `queen of spades` or `pass`, if there is one."""
    name = "".join(_WORDS.get(word, word) for word in text.lower().split())
    if name in ("pass", "p"):
        return PASS
    for spelling in (name, name[1:] + name[:1]):
        with suppress(KorttiError):
            return parse_card(spelling)
    return None
