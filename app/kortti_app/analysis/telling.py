"""A hand and a list of moves, as people type them."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kortti.core.cards import NUM_CARDS
from kortti.core.errors import KorttiError
from kortti.core.game import Game
from kortti.core.options import Rules, is_list, refuse
from kortti.core.typed import typed_move
from kortti.core.words import card_label, counted

Typed = str | Sequence[str]

MAX_TEXT = 10_000
_MOST_WORDS = 4  # As in "the queen of spades".
_MOVE = re.compile(r"(?:(?:(?:player_?|seat)?([0-9]{1,3})|(you|me)):)?([^:!]+)(!?)", re.IGNORECASE)


class Told(NamedTuple):
    seat: int | None
    move: int
    is_false_lead: bool


def told_moves(game: Game, typed: Typed, what: str = "the moves") -> Iterator[Told]:
    """Names with spaces or commas between, each perhaps with its seat, as in `2:5H`."""
    if is_list(typed) and all(isinstance(name, str) for name in typed):
        typed = ",".join(typed)
    if not isinstance(typed, str):
        raise refuse(what, typed, "text, or a list of names")
    if len(typed) > MAX_TEXT:
        raise KorttiError(f"{what} may have up to {MAX_TEXT} characters, not {len(typed)}")
    for phrase in re.split(r"[,;|]", typed.replace("\ufeff", "")):
        words = ":".join(part.strip() for part in phrase.split(":")).split()
        while words:
            for length in range(min(len(words), _MOST_WORDS), 0, -1):
                if told := _told(game, " ".join(words[:length])):
                    yield told
                    del words[:length]
                    break
            else:
                others = "".join(f" or {name}" for name in game.actions[:1] if what == "the moves")
                raise KorttiError(
                    f"cannot read {reprlib.repr(words[0])} in {what}: "
                    f"give names such as QS, 10h{others}, with spaces between"
                )


def _told(game: Game, text: str) -> Told | None:
    if not (match := _MOVE.fullmatch(text)) or (move := typed_move(game, match[3])) is None:
        return None
    return Told(0 if match[2] else int(match[1]) if match[1] else None, move, bool(match[4]))


def told_hand(game: Game, rules: Rules, typed: Typed) -> int:
    hand, table = 0, f"{rules.num_players} players"
    for seat, card, is_marked in told_moves(game, typed, "the hand"):
        if seat is not None or is_marked or card >= NUM_CARDS:
            raise KorttiError("the hand is a list of cards, without seats or other moves")
        if hand >> card & 1:
            raise KorttiError(f"{card_label(card)} is in the hand twice")
        if not rules.pack >> card & 1:
            raise KorttiError(f"{card_label(card)} in the hand is not in the pack for {table}")
        hand |= 1 << card
    if (size := hand.bit_count()) != rules.hand_size:
        played = "; give it as dealt, with the cards that you have played"
        raise KorttiError(
            f"the hand has {counted(size, 'card')}, but {table} get {rules.hand_size} each"
            + played * (size < rules.hand_size)
        )
    return hand
