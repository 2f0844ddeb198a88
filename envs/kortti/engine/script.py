"""Reading the options of `reset`: a chosen dealer, and scripted hands and draws."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import card_name, members
from kortti.engine.game import Game
from kortti.engine.options import Rules, hand_size_in, is_list, refuse, whole_number
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.support.errors import KorttiError, nearest
from kortti.text.typed import read_cards, read_moves
from kortti.text.words import counted

_KEYS = ("dealer", "hands", "draws")


class Script(NamedTuple):
    dealer: int
    cards: Array
    """By deal: a set of cards for each seat, all empty if it is shuffled; then draws, and -1."""
    has_draws: bool = False


UNSCRIPTED = Script(NOBODY, np.zeros((0, MAX_PLAYERS), np.int64))


def read_script(options: Mapping[str, Any] | None, game: Game, rules: Rules) -> Script:
    if options is None:
        return UNSCRIPTED
    if not isinstance(options, Mapping):
        raise refuse("options", options, "a dict with the keys 'dealer', 'hands' and 'draws'")
    for key in options:
        # Other keys are tolerated because test suites and wrappers pass their own.
        if key not in _KEYS and (meant := nearest(str(key), _KEYS)):
            warnings.warn(
                f"reset ignores the option {key!r}; did you mean {meant!r}? "
                "The options are dealer, hands and draws",
                stacklevel=4,
            )
    dealer = options.get("dealer")
    dealer = NOBODY if dealer is None else whole_number("dealer", dealer, 0, rules.num_players - 1)
    all_hands = _by_deal("hands", options.get("hands"), rules, "hands by seat")
    all_draws = _by_deal("draws", options.get("draws"), rules, "cards")
    rows = []
    for deal, (hands, draws) in enumerate(zip_longest(all_hands, all_draws)):
        try:
            size = hand_size_in(rules, deal)
            dealt = [] if hands is None else _read_deal(hands, rules, size)
            drawn = [] if draws is None else _read_draws(draws, game, rules, dealt, size)
        except KorttiError as error:
            raise KorttiError(f"deal {deal + 1}: {error}") from None
        rows.append([*dealt, *[0] * (MAX_PLAYERS - len(dealt)), *drawn])
    cards = np.full((len(rows), max(map(len, rows), default=MAX_PLAYERS)), -1, np.int64)
    for own, row in zip(cards, rows, strict=True):
        own[: len(row)] = row
    return Script(dealer, cards, cards.shape[1] > MAX_PLAYERS)


def _by_deal(name: str, deals: Any, rules: Rules, each: str) -> Sequence[Any]:
    shape = f"a list of deals, each a list of {each}"
    if deals is not None and not is_list(deals):
        raise refuse(name, deals, shape)
    if deals is not None and len(deals) > rules.deals_total:
        raise KorttiError(
            f"{name} gives {len(deals)} deals, but an episode has {rules.deals_total}; "
            f"it is {shape}"
        )
    return () if deals is None else deals


def _read_draws(given: Any, game: Game, rules: Rules, hands: list[int], size: int) -> list[int]:
    cards, most = [told.move for told in read_moves(given, ())], game.rules.TABLE["_draws"].shape[0]
    if cards and not game.has_draws:
        raise KorttiError(f"there are draws, and {game.id} draws no cards")
    if len(cards) > most:
        raise refuse("the draws", given, f"at most {most} cards")
    for index, card in enumerate(cards):
        if not rules.pack >> card & 1:
            raise KorttiError(f"the draw {card_name(card)} is not in the pack")
        if game.reshuffles or not game.has_events:  # Its stock may be refilled.
            continue
        if sum(hands) >> card & 1:
            raise KorttiError(f"{card_name(card)} is both dealt and drawn")
        if card in cards[:index]:
            raise KorttiError(f"{card_name(card)} is drawn twice")
    if not hands and rules.pack.bit_count() - len({*cards}) < rules.num_players * size:
        raise KorttiError("the draws leave too few cards for the hands: give those too")
    return cards


def _read_deal(deal: Any, rules: Rules, size: int) -> list[int]:
    if not is_list(deal) or len(deal) != rules.num_players:
        raise refuse("a deal", deal, f"a list of {rules.num_players} hands")
    hands: list[int] = []
    for seat, given in enumerate(deal):
        hand = read_hand(given, rules, size, seat, f"the hand of player_{seat}")
        for holder, other in enumerate(hands):
            if twice := members(hand & other):
                raise KorttiError(
                    f"{card_name(twice[0])} is dealt twice, to player_{holder} and player_{seat}"
                )
        hands.append(hand)
    return hands


def read_hand(given: object, rules: Rules, dealt: int, seat: int, owner: str) -> int:
    """A seat's whole hand as it was dealt, as a set of cards."""
    hand, pack, players = 0, rules.pack, f"{rules.num_players} players"
    try:
        for card in read_cards(given, seat):
            if hand >> card & 1:
                raise KorttiError(f"{card_name(card)} is dealt twice")
            if not pack >> card & 1:
                raise KorttiError(f"{card_name(card)} is not in the pack for {players}")
            hand |= 1 << card
    except KorttiError as error:
        raise KorttiError(f"in {owner}, {error}") from None
    if (size := hand.bit_count()) != dealt:
        raise KorttiError(
            f"{owner} has {counted(size, 'card')}, but {players} get {dealt} each"
            + "; give it as dealt, with the cards that have been played" * (size < dealt)
            + f" (it reads as {' '.join(map(card_name, members(hand)))})" * bool(hand)
        )
    return hand
