"""A game unlike the built-in ones: two seats, 64 actions, no tips, and cards that are not shown.

The dealer takes an extra card. Each seat bids, or folds and so ends the deal. Each then puts one
card away face down and plays one face up, and the higher of those wins the last bid.
"""

import dataclasses
from types import SimpleNamespace

from kortti import Game, kit

FOLD, HIGHEST_BID = 52, 63


@dataclasses.dataclass(frozen=True)
class Rules(kit.Rules):
    seats = (2,)
    deals: int = 1

    hand_size = 3

    @property
    def deals_total(self):
        return self.deals


@kit.compiled
def begin_deal(table):
    table.hands[table.dealer] |= kit.only(kit.card_aside(table))
    table.made = 0


@kit.compiled
def legal_moves(table):
    if table.made == 1:
        return -1 << table.bid  # No lower bid, so that after the highest there is no choice.
    return table.hands[table.turn] if table.made else -1 << FOLD


@kit.compiled
def play(table, move):
    if table.made < 2:
        table.bid = move
    elif table.made < 4:
        table.hands[table.turn] &= ~kit.only(move)
    else:
        kit.lay_down(table, move)
    table.made += 1
    table.turn = kit.left_of(table, table.turn)
    if move == FOLD or table.made == 6:
        winner = table.turn if move == FOLD else int(table.played[1] > table.played[0])
        table.chips[winner] += table.bid - 51
        table.chips[1 - winner] -= table.bid - 51
        table.deal_over = True


@kit.compiled
def observe(table, seat, view):
    kit.observe_common(table, seat, view)


GAME = Game(
    name="duel",
    options=Rules,
    actions=("fold", *(f"bid {chips}" for chips in range(2, 13))),
    longest_deal=6,
    rules=SimpleNamespace(
        TABLE=kit.table_with(made=1, bid=1),
        begin_deal=begin_deal,
        legal_moves=legal_moves,
        play=play,
    ),
    observation=SimpleNamespace(LAYOUT=kit.layout_with(), observe=observe),
)
