"""From a view back to a table, so that search can play the deal out."""

from kortti.kit import Record, compiled
from kortti_hearts.rules import PLAYERS


@compiled
def restore(view: Record, table: Record) -> bool:
    table.trick, table.suit_led = view.trick, view.suit_led
    table.leader, table.taker = view.leader, view.taker
    for seat in range(PLAYERS):
        table.points[seat] = view.points[seat]
    has_suit = view.suit_led >= 0 or not view.trick
    has_seats = 0 <= view.leader < PLAYERS and 0 <= view.taker < PLAYERS
    return view.players == PLAYERS and has_seats and has_suit


@compiled
def is_settled(view: Record) -> bool:
    return not view.penalty_cards
