"""Deals 1 to 5 of Davoserjazz: tricks without trumps, in which the taker pays."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, highest, only, suit_of, whole_suit
from kortti.engine.cards import CLUBS, KING, NO_SUIT, QUEENS
from kortti.engine.table import lay_down, left_of

NO_TRICKS, NO_CLUBS, NO_QUEENS, NO_KING_OF_CLUBS, NO_LAST_TRICK = range(5)

# By kind of deal.
PENALTY_CARDS = (0, CLUBS, QUEENS, 1 << KING, 0)
CHIPS_A_CARD = (0, 1, 5, 15, 0)
CHIPS_A_TRICK = (1, 0, 0, 0, 0)
CHIPS_FOR_LAST_TRICK = (0, 0, 0, 0, 20)

FIELDS = {"trick": 1, "suit_led": 1, "leader": 1, "taker": 1}


@compiled
def begin_trick(table: Record, leader: int) -> None:
    table.trick = 0
    table.suit_led = NO_SUIT
    table.turn = table.leader = leader


@compiled
def best_card(trick: int, suit_led: int) -> int:
    return highest(trick & whole_suit(suit_led))


@compiled
def legal_moves(table: Record) -> int:
    hand = table.hands[table.turn]
    following = hand & whole_suit(table.suit_led) if table.trick else 0
    return following if following else hand


@compiled
def play(table: Record, card: int) -> None:
    if not table.trick:
        table.suit_led = suit_of(card)
    if suit_of(card) != table.suit_led:
        table.lacks[table.turn] |= whole_suit(table.suit_led)
    lay_down(table, card)
    table.trick |= only(card)
    if card == best_card(table.trick, table.suit_led):
        table.taker = table.turn
    table.turn = left_of(table, table.turn)
    if table.turn == table.leader:
        _take_trick(table)


@compiled
def _take_trick(table: Record) -> None:
    kind = table.stage
    penalty = CHIPS_A_TRICK[kind] + CHIPS_A_CARD[kind] * count(table.trick & PENALTY_CARDS[kind])
    if not table.hands[table.taker]:
        penalty += CHIPS_FOR_LAST_TRICK[kind]
        table.deal_over = True
    table.chips[table.taker] -= penalty
    table.pot += penalty
    begin_trick(table, table.taker)
