"""What a seat plays for: the chips of its team, a seat, above the table's mean."""

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled, kernel
from kortti.engine.bitsets import count, holds
from kortti.engine.table import MAX_PLAYERS

LEAD_A_CHIP = 420
"""Any number of seats divides it, so leads are whole numbers, and ties are exact."""
_BY_SEATS = np.array([0, *(LEAD_A_CHIP // seats for seats in range(1, MAX_PLAYERS + 1))])


@compiled
def _lead(chips: Array, team: int, players: int) -> int:
    own = total = 0
    for seat in range(MAX_PLAYERS):
        own, total = own + chips[seat] * holds(team, seat), total + chips[seat]
    return own * _BY_SEATS[count(team) & 7] - total * _BY_SEATS[players & 7]


@compiled
def lead_of(table: Record, seat: int) -> int:
    return _lead(table.chips, table._team[seat] | 1 << seat, table.players)


@kernel()
def _write_leads(chips: Array, teams: Array, players: Array, seats: Array, leads: Array) -> None:
    for row, seat in enumerate(seats):
        leads[row] = _lead(chips[row], teams[row, seat] | 1 << seat, players[row])


def leads_of(tables: Array, seats: Array | int, rows: Array | slice = slice(None)) -> Array:
    """A seat's lead at each of some tables, in units of which LEAD_A_CHIP make a chip."""
    chips, teams, players = (tables[n][rows].copy() for n in ("chips", "_team", "players"))
    leads = np.empty(len(chips), np.int64)
    _write_leads(chips, teams, players, np.full(len(leads), seats, np.int64), leads)
    return leads
