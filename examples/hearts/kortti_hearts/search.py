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
    return view.players == PLAYERS and view.leader >= 0 and view.taker >= 0 and has_suit


@compiled
def is_settled(view: Record) -> bool:
    return not view.penalty_cards
