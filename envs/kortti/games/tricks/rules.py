"""Deals 1 to 5 of Davoserjazz: tricks without trumps, in which the taker pays."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, highest, whole_suit
from kortti.engine.cards import CLUBS, KING, QUEENS
from kortti.kit.tricks import begin_trick, play_to_trick

NO_TRICKS, NO_CLUBS, NO_QUEENS, NO_KING_OF_CLUBS, NO_LAST_TRICK = range(5)

# By kind of deal.
PENALTY_CARDS = (0, CLUBS, QUEENS, 1 << KING, 0)
CHIPS_A_CARD = (0, 1, 5, 15, 0)
CHIPS_A_TRICK = (1, 0, 0, 0, 0)
CHIPS_FOR_LAST_TRICK = (0, 0, 0, 0, 20)


@compiled
def best_card(trick: int, suit_led: int) -> int:
    return highest(trick & whole_suit(suit_led))


@compiled
def play(table: Record, card: int) -> None:
    if play_to_trick(table, card):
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
