"""Moves as people type them."""

from contextlib import suppress

from kortti.core.cards import RANK_LETTERS, SUIT_LETTERS, SUIT_NAMES, parse_card
from kortti.core.errors import KorttiError
from kortti.core.game import Game

_RANK_NAMES = "two three four five six seven eight nine ten jack queen king ace"
_WORDS = {
    "of": "",
    "the": "",
    "play": "",
    **dict(zip(_RANK_NAMES.split(), RANK_LETTERS, strict=True)),
    **dict(zip(SUIT_NAMES, SUIT_LETTERS, strict=True)),
    **{name[:-1]: letter for name, letter in zip(SUIT_NAMES, SUIT_LETTERS, strict=True)},
}


def typed_move(game: Game, text: str) -> int | None:
    """The move in `qs`, `10h`, `Q♠`, `♠Q`, `queen of spades` or an action's name, if any."""
    name = "".join(_WORDS.get(word, word) for word in text.lower().split())
    for spelling in (text, "pass" if name == "p" else name):
        with suppress(KorttiError):
            return game.parse_move(spelling)
    with suppress(KorttiError):
        return parse_card(name[1:] + name[:1])
    return None
