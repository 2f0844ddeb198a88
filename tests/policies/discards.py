"""A game with hidden moves: two seats lay a card face down, and then the rest face up."""

import sys

import kortti
from kortti import kit
from kortti.kit import compiled

TABLE, LAYOUT = kit.table_with(), kit.layout_with()


class DiscardRules(kit.Rules):
    seats = (2,)
    hand_size = 3
    pack = 0b11111111


@compiled
def begin_deal(table):
    pass


@compiled
def legal_moves(table):
    return table.hands[table.turn]


@compiled
def play(table, card):
    if kit.count(table.hands[table.turn]) == 3:
        table.hands[table.turn] &= ~kit.only(card)
    else:
        kit.lay_down(table, card)
        table.chips[table.turn] += card
    table.turn = 1 - table.turn
    table.deal_over = not table.hands[table.turn]


@compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)


@compiled
def restore(view, table):
    return True


_here = sys.modules[__name__]
GAME = kortti.Game(
    name="discards",
    rules=_here,
    options=DiscardRules,
    observation=_here,
    search=_here,
    longest_deal=6,
)
