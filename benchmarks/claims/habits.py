"""The rule sheets' advice, as sets of moves. Cards are booleans [rows, suit, rank]."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS, SEVEN
from kortti.games.davoserjazz.rules import SEVENS_DEAL
from kortti.games.tricks.rules import NO_LAST_TRICK

EARLY_TRICKS = 4
_RANKS = np.arange(NUM_RANKS, dtype=np.int8)


def as_cards(sets: Array) -> Array:
    octets = np.ascontiguousarray(sets, "<i8").view(np.uint8).reshape(-1, 8)
    bits = np.unpackbits(octets, axis=1, count=NUM_CARDS, bitorder="little")
    return bits.view(bool).reshape(-1, NUM_SUITS, NUM_RANKS)


def as_sets(cards: Array) -> Array:
    return cards.reshape(-1, NUM_CARDS) @ (1 << np.arange(NUM_CARDS, dtype=np.int64))


class Advice(NamedTuple):
    """The moves that follow a habit, and those that go most against it."""

    follow: Array
    oppose: Array


def _extremes(legal: Array, merit: Array) -> Advice:
    best = np.where(legal, merit, -100).max(axis=(1, 2), keepdims=True)
    worst = np.where(legal, merit, 100).min(axis=(1, 2), keepdims=True)
    return Advice(legal & (merit == best), legal & (merit == worst))


def _lengths(cards: Array) -> Array:
    return cards.sum(axis=2, keepdims=True, dtype=np.int8)


def _shortest_suit(views: Array, legal: Array) -> Advice:
    return _extremes(legal, -_lengths(as_cards(views["hand"])))


def _longest_suit(views: Array, legal: Array) -> Advice:
    return _extremes(legal, _lengths(as_cards(views["hand"])))


def _worst_card(views: Array, legal: Array) -> Advice:
    return _extremes(legal, _RANKS + np.int8(NUM_RANKS) * as_cards(views["penalty_cards"]))


def _low_couple(views: Array, legal: Array) -> Advice:
    played, is_low = as_cards(views["played"][:, 0]), _RANKS < SEVEN
    dealt_low = (as_cards(views["hand"]) | played) & is_low
    couples = (_lengths(dealt_low) >= 2) & (_lengths(played) < 2)
    early = played.sum(axis=(1, 2), keepdims=True) < EARLY_TRICKS
    follow = legal & is_low & couples & early
    return Advice(follow, legal & ~follow)


def _low_couple_led(views: Array, legal: Array) -> Advice:
    follow = _low_couple(views, legal).follow
    return Advice(follow, legal & ~follow.any(axis=2, keepdims=True))


def _leading(views: Array) -> Array:
    return views["trick"] == 0


def _holds_suit_led(views: Array) -> Array:
    ranks = views["hand"] >> NUM_RANKS * np.maximum(views["suit_led"], 0)
    return ranks & (1 << NUM_RANKS) - 1 != 0


def _following(views: Array) -> Array:
    return ~_leading(views) & _holds_suit_led(views)


def _void(views: Array) -> Array:
    return ~_leading(views) & ~_holds_suit_led(views)


def _always(views: Array) -> Array:
    return np.ones(len(views), bool)


@dataclass(frozen=True)
class Habit:
    title: str
    meaning: str
    opposite: str
    game: str
    stages: tuple[int, ...] | None
    """The kinds of deal that it is about, if not all."""
    situation: Callable[[Array], Array]
    advise: Callable[[Array, Array], Advice]
    picks_suit: bool
    """Whether it chooses a suit, and not a card."""

    def in_its_deals(self, views: Array) -> Array:
        return _always(views) if self.stages is None else np.isin(views["stage"], self.stages)

    def advice(self, views: Array, legal: Array) -> tuple[Array, Advice]:
        """The rows in which some legal moves follow the habit and some do not, and their advice."""
        rows = np.flatnonzero(self.in_its_deals(views) & self.situation(views))
        cards = as_cards(legal[rows])
        follow, oppose = self.advise(views.take(rows), cards)
        matters = follow.any(axis=(1, 2)) & (follow != cards).any(axis=(1, 2))
        return rows[matters], Advice(follow[matters], oppose[matters])


# The last-trick deal is left out: there `tips` plays its highest card, whatever the suit.
_PENALTY_DEALS = tuple(range(NO_LAST_TRICK))

SHORTEST_SUIT = Habit(
    "Lead from the shortest suit",
    "In deals 1 to 4, lead a suit of which fewest cards are held.",
    "The longest suit.",
    "davoserjazz",
    _PENALTY_DEALS,
    _leading,
    _shortest_suit,
    picks_suit=True,
)
BAD_CARDS = Habit(
    "Throw bad cards when void",
    "In deals 1 to 4, discard the highest penalty card, or else the highest card.",
    "The lowest card, keeping penalty cards.",
    "davoserjazz",
    _PENALTY_DEALS,
    _void,
    _worst_card,
    picks_suit=False,
)
LOW_COUPLE_LED = Habit(
    "A low couple early, leading",
    f"In the first {EARLY_TRICKS} tricks of deals 1 to 4, lead a card under the seven from a suit "
    "dealt with two or more of them, until two cards of that suit are played.",
    "Another suit.",
    "davoserjazz",
    _PENALTY_DEALS,
    _leading,
    _low_couple_led,
    picks_suit=True,
)
LOW_COUPLE_FOLLOWED = Habit(
    "A low couple early, following",
    "The same cards, played when following suit.",
    "A seven or higher.",
    "davoserjazz",
    _PENALTY_DEALS,
    _following,
    _low_couple,
    picks_suit=False,
)
LONGEST_SUIT_DEAL_6 = Habit(
    "The longest suit in deal 6",
    "In Davoserjazz's sevens, play in the playable suit of which most cards are held.",
    "The shortest playable suit.",
    "davoserjazz",
    (SEVENS_DEAL,),
    _always,
    _longest_suit,
    picks_suit=True,
)
LONGEST_SUIT_FAN_TAN = Habit(
    "The longest suit in Fan-Tan",
    "The same, for a pot of passes alone.",
    "The shortest playable suit.",
    "fan_tan",
    None,
    _always,
    _longest_suit,
    picks_suit=True,
)
HABITS = (
    SHORTEST_SUIT,
    BAD_CARDS,
    LOW_COUPLE_LED,
    LOW_COUPLE_FOLLOWED,
    LONGEST_SUIT_DEAL_6,
    LONGEST_SUIT_FAN_TAN,
)
