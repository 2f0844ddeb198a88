"""Search in sevens."""

from kortti.compiled import Array, Record, compiled
from kortti.games.davoserjazz import SEVENS_DEAL
from kortti.games.sevens import MAX_PLACES
from kortti.policies.search import common
from kortti.policies.tips.fan_tan import in_longest_suit


def unexplained_leads(views: Array) -> int:
    return 0


@compiled
def restore(view: Record, table: Record) -> bool:
    common.restore(view, table)
    table.stage = SEVENS_DEAL
    table.pot = view.pot
    table.ace_low = view.ace_low
    for place in range(MAX_PLACES):
        table.payout[place] = view.payout[place]
        table.places_paid += view.payout[place] > 0
    still_in = int(view.hand != 0)
    for seat in range(1, view.players):
        table.place[seat] = view.places[seat]
        table.places_filled += view.places[seat] > 0
        still_in += view.hand_sizes[seat] > 0
    return 0 < table.places_paid - table.places_filled < still_in


@compiled
def follow_tips(table: Record, stream: int) -> tuple[int, int]:
    return stream, in_longest_suit(table.hands[table.turn], table.legal)
