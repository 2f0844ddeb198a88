"""From a view of sevens back to a table."""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.cards import PASS
from kortti.games.sevens.rules import CHIPS_A_PASS, MAX_PLACES, SEVENS_DEAL


@compiled
def restore_games(view: Record, table: Record, deals_a_game: int) -> None:
    table.deals_total = view.games * deals_a_game
    table.deal = table.deals_total - view.deals_left - 1


@compiled
def restore(view: Record, table: Record) -> bool:
    restore_games(view, table, 1)
    table.stage, table.stages = SEVENS_DEAL, 1 << SEVENS_DEAL
    table.pot = view.pot
    table.ace_low = view.ace_low
    for place in range(MAX_PLACES):
        table.payout[place] = view.payout[place]
        table.places_paid += view.payout[place] > 0
    still_in = int(view.hand != 0)
    for seat in range(1, view.players):
        if view.places[seat] > MAX_PLACES:
            return False
        table.place[seat] = view.places[seat]
        table.places_filled += view.places[seat] > 0
        still_in += view.hand_sizes[seat] > 0
    return 0 < table.places_paid - table.places_filled < still_in


def rewind(table: Record, moves: Array) -> None:
    table["pot"] = max(table["pot"] - CHIPS_A_PASS * (moves[:, 1] == PASS).sum(), 0)
