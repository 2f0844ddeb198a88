"""Two seats get a card each of six, as in Leduc poker, and a board card comes in one of some ways.

Each seat then says `stay` or `save`. Saving costs a chip, and brings four in the next deal.
"""

import sys
from dataclasses import dataclass
from enum import IntEnum

import kortti
from kortti import kit
from kortti.kit import compiled

Way = IntEnum(
    "Way", "TURNED ASIDE HASHED DISCARDS DRAW_LEAKS BID_LEAKS OUT DIRECT BACK WIDOW", start=0
)
STAY, SAVE = 52, 53
TABLE = kit.table_with(way=1, board=1, made=1, saved=2, said=2)
LAYOUT = kit.layout_with(
    kit.one_card("board", "The board card."),
    kit.number("way", 15, "The option."),
    kit.number("extra", 3, "What a flaw shows."),
    kit.number("stock", 6, "The cards in the stock."),
    kit.flag("saved", "Whether the observer has saved."),
)


@dataclass(frozen=True)
class BoardRules(kit.Rules):
    seats, hand_size = (2,), 1
    pack = kit.card_set(["JH", "QH", "KH", "JS", "QS", "KS"])

    way: int = 0
    deals: int = 1

    @property
    def deals_total(self):
        return self.deals


@compiled
def begin_episode(table):
    table.saved[0] = table.saved[1] = 0


@compiled
def begin_deal(table):
    table.made, table.board = 0, kit.NO_CARD
    for seat in range(2):
        table.said[seat] = 0
    if table.way == Way.ASIDE:
        table.board = kit.card_aside(table)
    elif table.way == Way.HASHED:
        loose = table.pack & ~table.hands[0] & ~table.hands[1]
        table.board = kit.nth(loose, kit.lowest(table.hands[0]) % 4)
    elif table.way == Way.DRAW_LEAKS:
        table.said[0] = kit.rank_of(kit.draw_card(table, 0)) % 4
    elif table.way == Way.OUT:
        kit.sit_out(table, table.turn)
    elif table.way == Way.WIDOW:
        kit.take_card(table, table.turn, kit.card_aside(table))
    elif table.way != Way.DISCARDS:
        table.board = kit.turn_up(table)
    if table.way == Way.BACK:
        kit.take_card(table, table.turn, table.board)
    if table.way == Way.DIRECT:
        table.hands[table.turn] |= kit.only(table.board)


@compiled
def legal_moves(table):
    if table.way == Way.DISCARDS or (
        kit.count(table.hands[table.turn]) > 1 and table.way >= Way.DIRECT
    ):
        return table.hands[table.turn] or kit.only(STAY)
    return kit.only(STAY) | kit.only(SAVE)


@compiled
def play(table, move):
    seat = table.turn
    table.made += 1
    table.hands[seat] &= ~kit.only(move)
    table.chips[seat] += 4 * table.saved[seat] - (move == SAVE)
    table.saved[seat], table.turn = move == SAVE, 1 - seat
    if table.way >= Way.BACK and table.made == 1:
        kit.shuffle_in(table, kit.only(move) * (table.way == Way.BACK))
        table.board = kit.turn_up(table) if table.way == Way.WIDOW else table.board
    if table.way == Way.BID_LEAKS:
        kit.keep_secret(table)
        table.said[seat] = move == SAVE
    if table.way == Way.DISCARDS and table.made == 2:
        table.board = kit.card_aside(table)
    table.deal_over = table.made == 2 + (table.way in (Way.DISCARDS, Way.DIRECT))


@compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)
    view.board, view.way, view.extra = table.board, table.way, table.said[1 - observer]
    view.saved, view.stock = table.saved[observer], kit.stock_size(table)


_here = sys.modules[__name__]
GAME = kortti.register(
    kortti.Game(
        name="board",
        rules=_here,
        options=BoardRules,
        observation=_here,
        actions=("stay", "save"),
        longest_deal=3,
    )
)
