"""The one reader of cards and moves, as card players write them. It never guesses."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, NamedTuple

from kortti.engine.cards import NUM_CARDS, NUM_RANKS, RANK_LETTERS, SUIT_LETTERS, SUIT_SYMBOLS
from kortti.engine.registry import plain
from kortti.support.errors import KorttiError
from kortti.text.spellings import Token, tokens_in

MAX_TEXT = 10_000

_SHORT_NAMES = {
    spelt + symbols[suit]: NUM_RANKS * suit + rank
    for symbols in (SUIT_LETTERS, SUIT_SYMBOLS, "♧♢♡♤")
    for suit in range(len(symbols))
    for rank, letter in enumerate(RANK_LETTERS)
    for spelt in (letter, letter.replace("T", "10"))
}
# Byte-order marks, and what phones and chat programs put around a suit symbol.
_INVISIBLE = dict.fromkeys([0xFEFF, 0xFE0E, 0xFE0F, *range(0x200B, 0x2010)])
_PBN = re.compile("(?:[NESW]:)?" + r"\.".join(["((?:10|[2-9TJQKA ])*|[ –—-]+)"] * 4), re.I)
# It reads the kinds of a text's tokens. A suit takes the ranks after it, unless ranks are waiting
# for one, but never those that plainly have their own, as in "♠A 7H" or "pata A, 7 herttaa".
_PHRASE = re.compile(
    r"""(?P<void> s [ ]*-+ (?=[ ,]*(?:s|$)) )
      | (?P<suit_first> s (?:r++ | [ -]+r++(?!s|[ ]+o))
            (?:[ -]+r++(?!s|[ ]+o) | [ ,-]+r++(?!s|[ ]+o|[ ]+s[ ]*(?:[,.]|$)))* )
      | (?P<rank_first> r (?:[ ,-]*r)*+ (?:s | [ -]*o | [ -]+s(?!r)) )
      | (?P<no_suit> [r?]+ )
      | (?P<gap> [ ,.]+ | (?<=[rsom])-(?=[rsm]) | (?<=@[ ])- )
      | .""",
    re.VERBOSE,
)
_FAULTS = {
    "no_suit": "has no suit: write AS KS, or in a hand ♠AK, or all four suits as AKQ.J32.T98.7654",
    **dict.fromkeys("so", "has no rank: ranks are 2 to 10, J, Q, K and A, and - is none"),
    **dict.fromkeys(("void", "-"), "may be a pass or a gap: name the move, or leave it out"),
    "!": "follows no move",
}
_NUMBER_FAULT = (
    "may be a rank or an id: a rank is 2 to 10, J, Q, K or A with its suit, "
    "and ids go in brackets without names, as in [5, 18]"
)


class Told(NamedTuple):
    move: int
    seat: int | None = None
    is_marked: bool = False
    """With a !, as a false lead."""


def parse_card(card: object) -> int:
    """The id of a card given by id or by name: `49`, `"QS"`, `"10h"`, `"♠Q"` or `"patarouva"`."""
    return parse_move(card, ())


def parse_move(move: object, actions: tuple[str, ...]) -> int:
    """One card, or one of the `actions` that follow the cards."""
    found = _read(move, actions, False)
    if len(found) != 1 or found[0] != Told(found[0].move):
        raise KorttiError(f"{reprlib.repr(move)} is not one {'move' if actions else 'card'} alone")
    return found[0].move


def card_set(cards: Iterable[object]) -> int:
    return sum({1 << parse_card(card) for card in cards})


def read_moves(given: object, actions: tuple[str, ...]) -> Iterator[Told]:
    """Those in a text, or in a list of texts and ids."""
    for item in _items(given, "moves"):
        yield from _read(item, actions, False)


def read_cards(given: object, seat: int) -> Iterator[int]:
    """Those of a seat's hand, which may also be written by suits."""
    for item in given if isinstance(given, Set) else _items(given, "cards"):
        for told in _read(item, (), True):
            if told.is_marked:
                raise KorttiError("a ! marks a false lead, and belongs among the moves")
            if told.seat not in (None, seat):
                raise KorttiError(f"the cards are labelled as seat {told.seat}'s, not {seat}'s")
            yield told.move


def _items(given: Any, what: str) -> Iterable[object]:
    if isinstance(given, str):
        return [given]
    is_array = getattr(given, "ndim", 0)
    if isinstance(given, bytes) or not (isinstance(given, Sequence) or is_array):
        raise KorttiError(f"{what} must be text or a list, not {reprlib.repr(given)}")
    return given


def _read(item: object, actions: tuple[str, ...], is_hand: bool) -> tuple[Told, ...]:
    if isinstance(item, str):
        if len(item) > MAX_TEXT:
            raise KorttiError(f"a text may have up to {MAX_TEXT} characters, not {len(item)}")
        return _read_text(item, actions, is_hand)
    last = NUM_CARDS + len(actions) - 1
    if isinstance(item, Integral) and not isinstance(item, bool) and 0 <= int(item) <= last:
        return (Told(int(item)),)
    raise KorttiError(f"{reprlib.repr(item)} {_is_no_card(actions)}, or an id 0 to {last}")


def _is_no_card(actions: tuple[str, ...]) -> str:
    kind, example = (" or a move", f", {actions[0]}") if actions else ("", "")
    return f"is not a card{kind}: give a name such as QS, 10h, pata A{example}"


@lru_cache(1024)
def _read_text(text: str, actions: tuple[str, ...], is_hand: bool) -> tuple[Told, ...]:
    text = text.translate(_INVISIBLE)
    if (card := _SHORT_NAMES.get("".join(text.upper().split()))) is not None:
        return (Told(card),)
    if plain(text) in (names := [plain(name) for name in actions]):
        return (Told(NUM_CARDS + names.index(plain(text))),)
    text = unicodedata.normalize("NFKC", text).strip()
    if is_hand and (suits := _PBN.fullmatch(text.strip("\"'"))):
        named = zip(SUIT_SYMBOLS[::-1], suits.groups(), strict=True)
        text = ", ".join(suit + ranks for suit, ranks in named if ranks.strip(" –—-"))
    # "pataA" is the ace of spades, and "pataa" only spades.
    text = re.sub(r"(?<=[A-Za-z][a-z]{3})(?=[AT]\b)", " ", text)
    return tuple(_Text(text, actions, is_hand).read())


class _Text:
    def __init__(self, text: str, actions: tuple[str, ...], is_hand: bool) -> None:
        self._text, self._actions, self._is_hand = text, actions, is_hand
        self._tokens = list(tokens_in(text, actions))
        self._kinds = "".join(token.kind for token in self._tokens)
        self._phrases = list(_PHRASE.finditer(self._kinds))
        spelt = [self._spelt(p) for p in self._phrases if p.lastgroup == "no_suit"]
        # Small numbers may be ranks, as Finns count up to the ace, 14.
        is_plain = len(spelt) > 1 and any(re.fullmatch("1[5-9]|[2-6][0-9]", n) for n in spelt)
        self._has_ids = (is_plain or text.startswith("[")) and not {*"so.-"} & {*self._kinds}

    def read(self) -> list[Told]:
        for token in self._tokens:
            if token.kind == "?" and not (self._has_ids and self._text[token.start] in "01"):
                raise self._unknown(token)
        found: list[Told] = []
        seat = number = label = None
        for phrase in self._phrases:
            kind, value = phrase[0], self._tokens[phrase.start()].value
            if label and (kind == "#" or (kind == "@" and seat is not None)):
                break
            if kind == "#":
                if number not in (None, value - 1):
                    raise self._fault(phrase, f"follows number {number}: is a move missing?")
                number, label = value, phrase
            elif kind == "@":
                seat, label = value, phrase
            elif kind == "!" and found and not label:
                found[-1] = found[-1]._replace(is_marked=True)
            elif moves := self._moves_in(phrase):
                found += [Told(move, seat) for move in moves]
                seat = label = None
        if label:
            raise self._fault(label, "has no move after it")
        return found

    def _moves_in(self, phrase: re.Match[str]) -> list[int]:
        kind, tokens = phrase.lastgroup or phrase[0], self._tokens[slice(*phrase.span())]
        if kind == "gap" or (self._is_hand and kind in ("void", "-")):
            return []
        if kind == "m":
            return [tokens[0].value]
        if kind == "no_suit" and self._has_ids and re.fullmatch("[0-9]{1,9}", self._spelt(phrase)):
            return [parse_move(int(self._spelt(phrase)), self._actions)]
        if kind not in ("suit_first", "rank_first"):
            raise self._fault(phrase, _FAULTS[kind])
        suit, ranks = self._suit(phrase), [token.value for token in tokens if token.kind == "r"]
        if len(ranks) > 1 and not self._is_hand:
            raise self._fault(
                phrase, "may be several moves, each of which needs a suit, or a seat as in 2:5H"
            )
        if re.search("r[ ,-]+r", phrase[0]) and not self._is_by_suits:
            raise self._fault(
                phrase, "has a rank whose suit is unclear: give it one, or name each suit once"
            )
        return [NUM_RANKS * suit + rank for rank in ranks]

    def _suit(self, phrase: re.Match[str]) -> int:
        return self._tokens[phrase.start() if phrase["suit_first"] else phrase.end() - 1].value

    @cached_property
    def _is_by_suits(self) -> bool:
        """Otherwise the A of "2C 5C A 3D" would pass for a diamond."""
        groups = [p for p in self._phrases if p.lastgroup in ("suit_first", "rank_first")]
        suits, orders = {*map(self._suit, groups)}, {group.lastgroup for group in groups}
        return len(suits) == len(groups) and len(orders) == 1

    def _spelt(self, phrase: re.Match[str]) -> str:
        return self._text[self._tokens[phrase.start()].start : self._tokens[phrase.end() - 1].end]

    def _fault(self, phrase: re.Match[str], why: str) -> KorttiError:
        spelt = self._spelt(phrase)
        return KorttiError(f"{reprlib.repr(spelt)} {_NUMBER_FAULT if spelt.isdigit() else why}")

    def _unknown(self, token: Token) -> KorttiError:
        words = re.finditer(r"[^\s,;|\"']+", self._text)
        word = next(word[0] for word in words if word.end() > token.start)
        why = _NUMBER_FAULT if word.isdigit() else _is_no_card(self._actions)
        if re.fullmatch("(p|r[iu]?)[0-9tjqka]*|[0-9tjqka]+(p|r[iu]?)|[hp]r", word.lower()):
            why = "is unclear, as P may be pata or passi, R ruutu or risti: write the word"
        return KorttiError(f"{reprlib.repr(word)} {why}")
