"""Leduc poker: six cards, and a round of betting before and after a board card."""

import sys

from kortti import Game, kit
from kortti.kit import NO_CARD, Record, compiled

FOLD, CALL, RAISE = 52, 53, 54
TABLE = kit.table_with(**kit.BETTING_FIELDS, board=1, first_round=1)
LAYOUT = kit.layout_with(
    *kit.betting_view(most=13, seats=2),
    kit.one_card("board", "The board card, in the second round."),
    kit.flag("pair", "Whether it pairs the observer's card."),
    kit.one_hot("first_round", 6, "In the second: twice the first's raises, plus `checked`."),
)


class LeducRules(kit.Rules):
    seats, hand_size, pack = (2,), 1, kit.card_set(["JH", "QH", "KH", "JS", "QS", "KS"])
    zero_sum = fixed_seats = True


@compiled
def strength(table: Record, seat: int) -> int:
    rank = kit.rank_of(kit.lowest(table.hands[seat]))
    return rank + 13 * (table.board != NO_CARD and rank == kit.rank_of(table.board))


@compiled
def begin_deal(table: Record) -> None:
    table.board, table.first_round = NO_CARD, -1
    kit.ante(table, 1)


@compiled
def legal_moves(table: Record) -> int:
    may_fold, may_raise = table.raises > 0, table.raises < 2
    return kit.only(FOLD) * may_fold | kit.only(CALL) | kit.only(RAISE) * may_raise


@compiled
def play(table: Record, move: int) -> None:
    if move == FOLD:
        kit.fold(table)
    elif kit.bet(table, (move == RAISE) * (2 if table.board == NO_CARD else 4)):
        if table.board == NO_CARD:
            table.first_round = 2 * table.raises + (table.checks > 0)
            table.board = kit.turn_up(table)
            kit.begin_betting(table)
        else:
            kit.show_hands(table)
            lead = strength(table, 0) - strength(table, 1)
            kit.award_pot(table, kit.only(0) * (lead >= 0) | kit.only(1) * (lead <= 0))


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_betting(table, observer, view)
    view.board, view.first_round = table.board, table.first_round
    view.pair = strength(table, observer) >= 13


def middle(rules: LeducRules, table: Record, latest: object, previous: object) -> kit.Middle:
    board = 0 if table["board"] == NO_CARD else 1 << int(table["board"])
    return kit.betting_middle("A pair wins, or else the higher card", table, board, int(not board))


def rules_text(rules: LeducRules) -> str:
    return (
        "Leduc poker: each player antes a chip, and gets one of two jacks, queens and kings.\n"
        "- There is a round of betting, a board card, and another round. A call of nothing is a "
        "check. A raise is 2 chips and then 4, and a round has at most two.\n"
        "- A pair with the board takes the pot, or else the higher card. Equal cards share it."
    )


_here = sys.modules[__name__]
GAME = Game(
    name="leduc_poker",
    title="Leduc poker",
    aliases=("leduc",),
    options=LeducRules,
    actions=("fold", "call", "raise"),
    synonyms={"check": "call", "bet": "raise"},
    longest_deal=8,
    rules=_here,
    observation=_here,
    scene=_here,
    guide=_here,
)
