"""Chance within a deal. A draw comes from the deal's own stream, unless it is planned.

Scripts, records, replays and OpenSpiel's chance nodes all work by planning the draws.
"""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import count, holds, nth
from kortti.engine.cards import NO_CARD
from kortti.engine.shuffle import deal_stream, draw, substream

HASHED = -1
"""In place of the number of planned draws: `card_aside` goes by the hands, as old records need."""


@compiled
def plan_draws(table: Record, draws: Array) -> None:
    """`draws` has cards, then -1; or HASHED - 1 first."""
    table._planned = HASHED if len(draws) and draws[0] == HASHED - 1 else 0
    for index in range(min(len(draws), len(table._draws))):
        if draws[index] < 0:
            break
        table._draws[index], table._planned = draws[index], index + 1


@compiled
def held_or_played(table: Record) -> int:
    cards = table.all_played
    for seat in range(table.players):
        cards |= table.hands[seat]
    return cards


@compiled
def take_stock(table: Record) -> int:
    """The cards that can be drawn. None that has left a hand face down is among them.

    A game that uses nothing of the kit but `card_aside` refills it by clearing the cards played.
    """
    out = held_or_played(table)
    table._stock &= ~(out if len(table._seen) > 1 else table._held & ~out)
    table._held = out & ~table.all_played
    return table._stock & ~out


@compiled
def keep_draw(table: Record, card: int) -> int:
    if table._drawn < len(table._draws):
        table._draws[table._drawn] = card
    table._drawn += 1
    return card


@compiled
def next_card(table: Record, also_if_planned: int) -> int:
    """A card of the stock, which stays in it, or NO_CARD if there is none."""
    index, stock = table._drawn, take_stock(table)
    if index < table._planned:
        if holds(stock | also_if_planned, table._draws[index]):
            return keep_draw(table, table._draws[index])
        if stock:  # From an empty one nothing is drawn, and the plan waits for a refill.
            table._misdrawn = table._misdrawn or index + 1
    elif index == table._planned:
        table._first_offered = stock
    if not stock:
        return NO_CARD
    stream = substream(deal_stream(table, table.deal + 1), index + 1)
    return keep_draw(table, nth(stock, draw(stream, count(stock))[1]))
