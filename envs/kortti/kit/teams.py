"""Who plays with whom, and who sits out. What is settled in a deal lasts to its end."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import holds, only
from kortti.engine.table import left_of


@compiled
def team_of(table: Record, seat: int) -> int:
    """The set of the seats on a seat's side, itself included."""
    return table._team[seat] | table._partners[seat] | only(seat)


@compiled
def team_up(table: Record, seat: int, other: int) -> None:
    """Two seats, and their partners so far, play together for the rest of the deal."""
    team = team_of(table, seat) | team_of(table, other)
    for each in range(table.players):
        if holds(team, each):
            table._partners[each] = team


@compiled
def pay_team(table: Record, seat: int, chips: int) -> None:
    """Each seat of a team receives so many chips."""
    for each in range(table.players):
        table.chips[each] += chips * holds(team_of(table, seat), each)


@compiled
def sit_out(table: Record, seat: int) -> None:
    table._out[0] |= only(seat)


@compiled
def seats_out(table: Record) -> int:
    return table._out[0] if len(table._out) > 1 else 0


@compiled
def is_out(table: Record, seat: int) -> bool:
    return holds(seats_out(table), seat)


@compiled
def next_seat(table: Record, seat: int) -> int:
    """The first to a seat's left that does not sit out."""
    seat = left_of(table, seat)
    if seats_out(table):
        for _ in range(table.players):
            seat = left_of(table, seat) if is_out(table, seat) else seat
    return seat
