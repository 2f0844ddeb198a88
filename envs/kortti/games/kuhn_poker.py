"""Kuhn poker: three cards, an ante of 1 and one bet of 1."""

import sys

from kortti import Game, kit
from kortti.kit import Record, compiled

PASS, BET = 52, 53
TABLE = kit.table_with(**kit.BETTING_FIELDS)
LAYOUT = kit.layout_with(*kit.betting_view(most=2, seats=2))


class KuhnRules(kit.Rules):
    seats, hand_size, pack = (2,), 1, kit.card_set(["JS", "QS", "KS"])
    zero_sum = fixed_seats = True


@compiled
def begin_deal(table: Record) -> None:
    kit.ante(table, 1)


@compiled
def legal_moves(table: Record) -> int:
    return kit.only(PASS) | kit.only(BET)


@compiled
def play(table: Record, move: int) -> None:
    if move == PASS and table.raises:
        kit.fold(table)
    elif kit.bet(table, int(move == BET and not table.raises)):
        kit.show_hands(table)
        kit.award_pot(table, kit.only(0 if table.hands[0] > table.hands[1] else 1))


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_betting(table, observer, view)


def middle(rules: KuhnRules, table: Record, latest: object, previous: object) -> kit.Middle:
    return kit.betting_middle("The higher card wins", table)


def rules_text(rules: KuhnRules) -> str:
    return (
        "Kuhn poker: each player antes a chip, and gets one of J♠, Q♠ and K♠.\n"
        "- Pass, or bet one chip. After a bet, to bet is to call it, and to pass is to fold.\n"
        "- Unless someone folds, the higher card takes the pot."
    )


_here = sys.modules[__name__]
GAME = Game(
    name="kuhn_poker",
    title="Kuhn poker",
    aliases=("kuhn",),
    options=KuhnRules,
    actions=("pass", "bet"),
    synonyms={"check": "pass", "fold": "pass", "call": "bet"},
    longest_deal=3,
    rules=_here,
    observation=_here,
    scene=_here,
    guide=_here,
)
