"""Search in Davoserjazz."""

from kortti.bitsets import holds
from kortti.cards import NO_CARD
from kortti.compiled import Array, Record, compiled
from kortti.games.davoserjazz import SEVENS_DEAL
from kortti.games.tricks import PENALTY_CARDS, best_card
from kortti.policies.search import fan_tan
from kortti.policies.tips.davoserjazz import in_tricks


def unexplained_leads(views: Array) -> int:
    return 0


@compiled
def restore(view: Record, table: Record) -> bool:
    possible = fan_tan.restore(view, table)
    if view.stage == SEVENS_DEAL:
        return possible
    table.stage = view.stage
    table.trick = view.trick
    table.suit_led = view.suit_led
    table.leader = view.leader
    for seat in range(view.players):
        if view.trick and holds(view.played[seat], best_card(view.trick, view.suit_led)):
            table.taker = seat
    return view.stage >= 0 and 0 <= view.leader < view.players


@compiled
def follow_tips(table: Record, stream: int) -> tuple[int, int]:
    if table.stage == SEVENS_DEAL:
        return fan_tan.follow_tips(table, stream)
    penalty_cards = PENALTY_CARDS[table.stage] & table.pack
    if penalty_cards and not penalty_cards & (~table.all_played | table.trick):
        return stream, NO_CARD  # The remaining tricks cost nothing.
    return stream, in_tricks(table.legal, table.stage, table.trick, table.suit_led, table.players)
