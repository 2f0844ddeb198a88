"""Davoserjazz: five deals of tricks fill a pot, and a deal of sevens pays it out.

Fan-Tan is the same game with the deal of sevens alone.
"""

from kortti.bitsets import lowest, only
from kortti.compiled import Record, compiled, record_type
from kortti.games import sevens, tricks
from kortti.games.table import COMMON_FIELDS, eldest

SEVENS_DEAL = 5
NUM_DEALS = 6

TABLE = record_type(
    COMMON_FIELDS
    | {"pot": 1, "stages": 1}  # `stages` is the set of deals that make a game.
    | tricks.FIELDS
    | sevens.FIELDS
)


@compiled
def begin_episode(table: Record) -> None:
    table.pot = 0
    table.stage = SEVENS_DEAL  # As if a game had just ended.


@compiled
def begin_deal(table: Record) -> None:
    still_to_come = table.stages & -only(table.stage + 1)
    table.stage = lowest(still_to_come if still_to_come else table.stages)
    table.places_filled = 0
    for seat in range(table.players):
        table.place[seat] = 0
    tricks.begin_trick(table, eldest(table))


@compiled
def legal_moves(table: Record) -> int:
    if table.stage == SEVENS_DEAL:
        return sevens.legal_moves(table)
    return tricks.legal_moves(table)


@compiled
def play(table: Record, move: int) -> None:
    if table.stage == SEVENS_DEAL:
        sevens.play(table, move)
    else:
        tricks.play(table, move)


@compiled
def end_episode(table: Record) -> None:
    """What is left in the pot stays there."""
