"""The part of a position that every game has."""

import numpy as np

from kortti.compiling.compiled import Record, compiled, record_type
from kortti.engine.bitsets import only
from kortti.support.errors import KorttiError

MIN_PLAYERS = 2
MAX_PLAYERS = 7
NOBODY = -1

COMMON_FIELDS = {
    "players": 1,
    "turn": 1,
    "legal": 1,  # The moves open to `turn`; none once the episode is over.
    "deal_over": 1,
    "stage": 1,  # The kind of deal, as an index into the game's stages.
    "dealer": 1,
    "deal": 1,  # Counted from 0 at the start of the episode.
    "deals_total": 1,
    "pack": 1,
    "all_played": 1,
    "hands": MAX_PLAYERS,
    "played": MAX_PLAYERS,
    "lacks": MAX_PLAYERS,  # Cards that the seat has shown everyone that it does not hold.
    "chips": MAX_PLAYERS,
    "reported": MAX_PLAYERS,  # The part of `chips` that has been given out as rewards.
    "hand_size": 1,
    "seed": 1,
    "episode": 1,
    "scripted_deals": 1,
}


def table_with(**fields: int) -> np.dtype[np.void]:
    """A game's `TABLE`: the common fields and its own, each with its number of integers."""
    for name in fields.keys() & {*COMMON_FIELDS, "moves_made", "log"}:
        raise KorttiError(f"every table has a field {name} already")
    return record_type(COMMON_FIELDS | fields)


@compiled
def left_of(table: Record, seat: int) -> int:
    return seat + 1 if seat + 1 < table.players else 0


@compiled
def eldest(table: Record) -> int:
    return left_of(table, table.dealer)


@compiled
def lay_down(table: Record, card: int) -> None:
    """The player on turn plays a card face up."""
    table.hands[table.turn] &= ~only(card)
    table.played[table.turn] |= only(card)
    table.all_played |= only(card)
