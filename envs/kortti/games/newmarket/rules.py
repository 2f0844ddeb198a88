"""Newmarket: runs upward in one suit, four boodle cards, and a race to go out."""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import (
    above,
    below,
    count,
    holds,
    lowest,
    lowest_of_each_suit,
    only,
    suit_of,
    whole_suit,
    without_lowest,
)
from kortti.engine.cards import FULL_PACK, NO_CARD, NO_SUIT
from kortti.engine.table import MAX_PLAYERS, NOBODY, lay_down, left_of, table_with

NUM_BOODLE = 4

TABLE = table_with(
    run_card=1,  # The last card of the run in progress; NO_CARD when a lead is due.
    stopped_suit=1,  # NO_SUIT unless a lead is due after a stop.
    last_player=1,
    boodle=1,
    boodle_chips=NUM_BOODLE,  # In the order of the cards' ids.
    false_leads=1,
    unexplained_leads=1,  # False leads whose player has shown no lower card since.
    fouls=1,
    lead_goes_around=1,
)


@compiled
def boodle_index(boodle: int, card: int) -> int:
    return min(count(boodle & (only(card) - 1)), NUM_BOODLE - 1)  # A made-up view may have more.


@compiled
def chips_on(cards: int, boodle: int, boodle_chips: Array) -> int:
    chips, twins = 0, cards & boodle
    while twins:
        chips += boodle_chips[boodle_index(boodle, lowest(twins))]
        twins = without_lowest(twins)
    return chips


@compiled
def begin_episode(table: Record) -> None:
    for index in range(NUM_BOODLE):
        table.boodle_chips[index] = 0


@compiled
def begin_deal(table: Record) -> None:
    for seat in range(table.players):
        table.chips[seat] -= NUM_BOODLE
    for index in range(NUM_BOODLE):
        table.boodle_chips[index] += table.players
    table.false_leads = table.unexplained_leads = 0
    table.run_card = NO_CARD
    table.stopped_suit = NO_SUIT
    table.last_player = NOBODY


@compiled
def legal_moves(table: Record) -> int:
    if table.run_card != NO_CARD:
        return only(table.run_card + 1)
    hand = table.hands[table.turn]
    other_suits = hand if table.stopped_suit == NO_SUIT else hand & ~whole_suit(table.stopped_suit)
    permitted = other_suits if other_suits else hand
    return permitted if table.fouls else lowest_of_each_suit(permitted)


@compiled
def play(table: Record, card: int) -> None:
    seat = table.turn
    table.unexplained_leads &= ~(table.played[seat] & above(card))
    if table.run_card == NO_CARD:
        _judge_lead(table, seat, card)
    lay_down(table, card)
    table.last_player = seat
    table.run_card = card
    table.stopped_suit = NO_SUIT
    if holds(table.boodle, card) and not table.played[seat] & table.false_leads:
        index = boodle_index(table.boodle, card)
        table.chips[seat] += table.boodle_chips[index]
        table.boodle_chips[index] = 0
    if table.hands[seat]:
        _continue_run(table, card)
    else:
        _go_out(table, seat)


@compiled
def end_episode(table: Record) -> None:
    for index in range(NUM_BOODLE):
        for seat in range(table.players):
            table.chips[seat] += table.boodle_chips[index] // table.players
        table.boodle_chips[index] = 0


@compiled
def _judge_lead(table: Record, leader: int, card: int) -> None:
    if not table.hands[leader] & below(card):
        table.lacks[leader] |= below(card)
        return
    table.false_leads |= only(card)
    table.unexplained_leads |= only(card)
    for seat in range(table.players):
        table.chips[seat] += 1
    table.chips[leader] -= table.players


@compiled
def _continue_run(table: Record, card: int) -> None:
    next_card = only(card + 1) & above(card)  # None after an ace.
    holder = NOBODY
    for seat in range(MAX_PLAYERS):  # A fixed length compiles without branches.
        if table.hands[seat] & next_card:
            holder = seat
    if holder != NOBODY:
        table.turn = holder
        return
    for seat in range(table.players):
        table.lacks[seat] |= next_card
    table.run_card = NO_CARD
    table.stopped_suit = suit_of(card)
    table.turn = _next_leader(table, table.last_player)


@compiled
def _next_leader(table: Record, stopper: int) -> int:
    other_suits = FULL_PACK & ~whole_suit(table.stopped_suit)
    seat = stopper
    for _ in range(table.players if table.lead_goes_around else 2):
        if table.hands[seat] & other_suits:
            return seat
        table.lacks[seat] |= other_suits
        seat = left_of(table, seat)
    return stopper


@compiled
def _go_out(table: Record, winner: int) -> None:
    for seat in range(table.players):
        cards_held = count(table.hands[seat])
        table.chips[seat] -= cards_held
        table.chips[winner] += cards_held
    table.deal_over = True
