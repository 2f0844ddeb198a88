"""Davoserjazz: five deals of tricks fill a pot, and a deal of sevens pays it out."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import lowest, only
from kortti.engine.table import eldest, table_with
from kortti.games.sevens import rules as sevens
from kortti.games.sevens.rules import SEVENS_DEAL
from kortti.games.tricks import rules as tricks
from kortti.kit.tricks import TRICK_FIELDS, begin_trick, follow_suit

NUM_DEALS = 6

TABLE = table_with(**sevens.FIELDS, **TRICK_FIELDS)

begin_episode = sevens.begin_episode


@compiled
def begin_deal(table: Record) -> None:
    still_to_come = table.stages & -only(table.stage + 1)
    table.stage = lowest(still_to_come if still_to_come else table.stages)
    sevens.begin_deal(table)
    begin_trick(table, eldest(table))


@compiled
def legal_moves(table: Record) -> int:
    if table.stage == SEVENS_DEAL:
        return sevens.legal_moves(table)
    return follow_suit(table)


@compiled
def play(table: Record, move: int) -> None:
    if table.stage == SEVENS_DEAL:
        sevens.play(table, move)
    else:
        tricks.play(table, move)
