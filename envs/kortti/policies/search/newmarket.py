"""Search in Newmarket."""

from kortti.bitsets import count, lowest, several
from kortti.compiled import Array, Record, compiled
from kortti.games.newmarket import NUM_BOODLE
from kortti.policies.search import common
from kortti.policies.tips.newmarket import toward_boodle


def unexplained_leads(views: Array) -> Array:
    return views["played"] & views["unexplained_leads"][:, None]


@compiled
def restore(view: Record, table: Record) -> bool:
    common.restore(view, table)
    table.run_card = view.run_card
    table.stopped_suit = view.stopped_suit
    table.boodle = view.boodle
    for index in range(NUM_BOODLE):
        table.boodle_chips[index] = view.boodle_chips[index]
    table.false_leads = view.false_leads
    table.fouls = view.fouls
    table.lead_goes_around = view.lead_goes_around
    return count(view.boodle) == NUM_BOODLE


@compiled
def follow_tips(table: Record, stream: int) -> tuple[int, int]:
    if not several(table.legal):
        return stream, lowest(table.legal)
    hand = table.hands[table.turn]
    return stream, toward_boodle(hand, table.legal, table.boodle, table.boodle_chips)
