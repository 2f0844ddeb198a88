"""What card players call ranks, suits and passes in English and Finnish, and a text's tokens."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kortti.engine.cards import NUM_CARDS, RANK_LETTERS, SUIT_LETTERS
from kortti.engine.registry import plain

_RANKS = (
    "two deuce kaksi kakkonen kakkosen kakkosta",
    "three kolme kolmonen kolmosen kolmosta",
    "four neljä nelonen nelosen nelosta",
    "five viisi vii?tonen vii?tosen vii?tosta",
    "six kuusi kuu?tonen kuu?tosen kuu?tosta",
    "seven seitsemän seiska[na]?",
    "eight kahdeksan kasi[na]?",
    "nine yhdeksän ysi[na]? ysiä",
    "ten kymmenen kymppi kympin kymppiä",
    "jack knave jätkä jätkän jätkää sotilas sotilaan sotilasta sotamies",
    "queen rouva[na]? akkaa? akan kuningatar kuningattaren kuningatarta",
    "king kuningas kuninkaan kuningasta kunkkua? kunkun kurkoa? kurkon",
    "ace ässä ässän ässää",
)
_SUITS = (
    "clubs? risti[nt] ristiä ristejä ristissä rististä",
    "diamonds? ruutua ruutuja ruudu[nt] ruudussa ruudusta",
    "hearts? herttaa herttoja herta[nt] hertassa hertasta",
    "spades? pataa patoja pada[nt] padassa padasta",
)
# These need not end a word: Finnish writes "pataässä" as one.
_SUIT_PREFIXES = ("risti|[♣♧]", "ruutu|[♦♢]", "hertta|[♥♡❤]", "pata|[♠♤]")
_PASS = "p passe[sd] ohi ohitan ohittaa ohitti passi[nt]? passaan? passasin?"
_FILLERS = "the play plays played pelaa pelaan pelasi pelasin"
_SEAT = "seat player pelaaja paikka"
_SELF = "you me minä sinä"
_NUMBER = "[0-9]{1,5}[.)]"


class Token(NamedTuple):
    kind: str
    """r: a rank. s: a suit. o: "of" and a suit. m: another move. @: a seat. #: a move's number.
    ?: anything unknown. Spaces, commas and other marks stand for their like."""
    value: int
    start: int
    end: int


def _words(spellings: str) -> str:
    """Any of them, up to the end of a word. Keyboards may lack the ä."""
    return rf"(?:{spellings.replace(' ', '|').replace('ä', '[aä]')})(?![^\W\d_])"


def _action(name: str) -> str:
    spelt = r"[ _-]*".join(map(re.escape, plain(name)))
    others = "|" + _words(_PASS) if plain(name) == "pass" else ""
    return rf"\b(?:{spelt}{others})(?![\w:♣♦♥♠♧♢♡♤])"


@cache
def _patterns(
    actions: tuple[str, ...], numbered: bool
) -> tuple[re.Pattern[str], list[tuple[str, int]]]:
    """A group for each kind and value of token. The first that matches counts."""
    suits = [
        rf"(?:{_words(words)}|{prefixes})(?: ?:)?"
        for words, prefixes in zip(_SUITS, _SUIT_PREFIXES, strict=True)
    ]
    longest_first = sorted(enumerate(actions, NUM_CARDS), key=lambda pair: -len(pair[1]))
    rows = [
        *[("#", 0, rf"(?<![^\s,;'\"]){_NUMBER}")] * numbered,  # Otherwise "7." is a rank.
        ("@", 0, rf"\b(?:{_words(_SEAT)}|p)?[ _]?[0-9]{{1,3}} *:"),  # A seat.
        *(("m", move, _action(name)) for move, name in longest_first),
        ("@", 0, rf"\b(?:{_words(_SEAT)}[ _]?[0-9]{{1,3}}\b|{_words(_SELF)}(?: *:)?)"),
        (",", 0, rf"\b{_words('and (?-i:ja)')}|(?m:^ *[-*•] )|[\r\n,;|/&()[\]{{}}\"'“”‘’]"),
        (" ", 0, rf"\b{_words(_FILLERS)}|\s"),
        *(("o", suit, rf"\bof +{spelt}") for suit, spelt in enumerate(suits)),
        *(("s", suit, spelt) for suit, spelt in enumerate(suits)),
        *(("r", rank, _words(words)) for rank, words in enumerate(_RANKS)),
        *(("o", suit, rf"\bof +{letter}\b") for suit, letter in enumerate(SUIT_LETTERS)),
        *(("s", suit, f"{letter}:?") for suit, letter in enumerate(SUIT_LETTERS)),
        *(("r", rank, letter) for rank, letter in enumerate(RANK_LETTERS)),
        ("r", RANK_LETTERS.index("T"), "10"),
        ("r", RANK_LETTERS.index("A"), "ä"),
        ("-", 0, "[-–—]"),
        (".", 0, r"\."),
        ("!", 0, "!"),
        ("?", 0, "."),
    ]
    pattern = re.compile("|".join(f"({spelt})" for _, _, spelt in rows), re.IGNORECASE)
    return pattern, [(kind, value) for kind, value, _ in rows]


def tokens_in(text: str, actions: tuple[str, ...]) -> Iterator[Token]:
    pattern, meanings = _patterns(actions, bool(re.match(rf"[\s'\"[]*{_NUMBER}", text)))
    for match in pattern.finditer(text):
        kind, value = meanings[(match.lastindex or 0) - 1]
        if kind in "@#":
            value = int(re.sub("[^0-9]", "", match[0]) or 0)
        yield Token(kind, value, *match.span())
