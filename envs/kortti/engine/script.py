"""Reading the options of `reset`: a chosen dealer and scripted deals."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import card_name, members
from kortti.engine.options import Rules, is_list, refuse, whole_number
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.support.errors import KorttiError, nearest
from kortti.text.typed import read_cards
from kortti.text.words import counted

_KEYS = ("dealer", "hands")


class Script(NamedTuple):
    dealer: int
    hands: Array
    """Sets of cards by deal and seat; all zero for a deal that is shuffled."""


UNSCRIPTED = Script(NOBODY, np.zeros((0, MAX_PLAYERS), np.int64))


def read_script(options: Mapping[str, Any] | None, rules: Rules) -> Script:
    if options is None:
        return UNSCRIPTED
    if not isinstance(options, Mapping):
        raise refuse("options", options, "a dict with the keys 'dealer' and 'hands'")
    for key in options:
        # Other keys are tolerated because test suites and wrappers pass their own.
        if key not in _KEYS and (meant := nearest(str(key), _KEYS)):
            warnings.warn(
                f"reset ignores the option {key!r}; did you mean {meant!r}? "
                f"The options are {' and '.join(_KEYS)}",
                stacklevel=4,
            )
    dealer, deals = options.get("dealer"), options.get("hands")
    return Script(
        NOBODY if dealer is None else whole_number("dealer", dealer, 0, rules.num_players - 1),
        UNSCRIPTED.hands if deals is None else _read_deals(deals, rules),
    )


def _read_deals(deals: Any, rules: Rules) -> Array:
    if not is_list(deals):
        raise refuse("hands", deals, "a list of deals, each a list of hands by seat")
    if len(deals) > rules.deals_total:
        raise KorttiError(
            f"hands gives {len(deals)} deals, but an episode has {rules.deals_total}; "
            "it is a list of deals, each a list of hands by seat"
        )
    hands = np.zeros((len(deals), MAX_PLAYERS), np.int64)
    for index, deal in enumerate(deals):
        if deal is not None:
            try:
                hands[index, : rules.num_players] = _read_deal(deal, rules)
            except KorttiError as error:
                raise KorttiError(f"deal {index + 1}: {error}") from None
    return hands


def _read_deal(deal: Any, rules: Rules) -> list[int]:
    if not is_list(deal) or len(deal) != rules.num_players:
        raise refuse("a deal", deal, f"a list of {rules.num_players} hands")
    hands: list[int] = []
    for seat, given in enumerate(deal):
        hand = read_hand(given, rules, seat, f"the hand of player_{seat}")
        for holder, other in enumerate(hands):
            if twice := members(hand & other):
                raise KorttiError(
                    f"{card_name(twice[0])} is dealt twice, to player_{holder} and player_{seat}"
                )
        hands.append(hand)
    return hands


def read_hand(given: object, rules: Rules, seat: int, owner: str) -> int:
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
    if (size := hand.bit_count()) != rules.hand_size:
        raise KorttiError(
            f"{owner} has {counted(size, 'card')}, but {players} get {rules.hand_size} each"
            + "; give it as dealt, with the cards that have been played" * (size < rules.hand_size)
            + f" (it reads as {' '.join(map(card_name, members(hand)))})" * bool(hand)
        )
    return hand
