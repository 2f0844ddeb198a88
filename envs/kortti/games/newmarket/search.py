"""From a view of Newmarket back to a table."""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import count
from kortti.games.newmarket.rules import NUM_BOODLE


def known_lower_cards(views: Array) -> Array:
    return views["played"] & views["unexplained_leads"][:, None]


@compiled
def restore(view: Record, table: Record) -> bool:
    table.deals_total = view.rounds * view.players
    table.deal = table.deals_total - view.deals_left - 1
    table.run_card = view.run_card
    table.stopped_suit = view.stopped_suit
    table.last_player = view.last_player
    table.boodle = view.boodle
    for index in range(NUM_BOODLE):
        table.boodle_chips[index] = view.boodle_chips[index]
    table.false_leads = view.false_leads
    table.unexplained_leads = view.unexplained_leads
    table.fouls = view.fouls
    table.lead_goes_around = view.lead_goes_around
    return count(view.boodle) == NUM_BOODLE


def rewind(table: Record, moves: Array) -> None:
    """Take the antes back. A pile that has been won is taken to have held no more."""
    table["boodle_chips"] = (table["boodle_chips"] - table["players"]).clip(0)
