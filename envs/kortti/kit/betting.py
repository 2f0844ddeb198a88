"""Limit betting. Stakes stay in a seat's chips until the pot is awarded."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, holds
from kortti.engine.layout import Field, by_seat, flag, number
from kortti.engine.observation import seat_at
from kortti.engine.table import MAX_PLAYERS
from kortti.kit.teams import next_seat, seats_out, sit_out

BETTING_FIELDS = {"stakes": MAX_PLAYERS, "raises": 1, "checks": 1, "to_act": 1}


def betting_view(most: int, seats: int = MAX_PLAYERS) -> tuple[Field, ...]:
    return (
        by_seat(number("stakes", most, "The chips put into the pot."), seats),
        number("raises", 7, "The bets and raises in this round."),
        flag("checked", "Whether this round began with a check."),
    )


@compiled
def seats_in(table: Record) -> int:
    return (1 << table.players) - 1 & ~seats_out(table)


@compiled
def begin_betting(table: Record) -> None:
    """A round, from the dealer's left."""
    table.turn, table.to_act = next_seat(table, table.dealer), count(seats_in(table))
    table.raises = table.checks = 0


@compiled
def ante(table: Record, chips: int) -> None:
    """Begin a deal's betting with so many chips from each seat."""
    for seat in range(MAX_PLAYERS):
        table.stakes[seat] = chips * (seat < table.players)
    begin_betting(table)


@compiled
def to_call(table: Record) -> int:
    most = 0
    for seat in range(MAX_PLAYERS):
        most = max(most, table.stakes[seat])
    return most - table.stakes[table.turn]


@compiled
def bet(table: Record, more: int) -> bool:
    """Call, and raise by so much more. True if that ends the round."""
    table.stakes[table.turn] += to_call(table) + more
    table.raises += more > 0
    table.checks += table.raises == 0
    table.to_act = (count(seats_in(table)) if more else table.to_act) - 1
    table.turn = next_seat(table, table.turn)
    return table.to_act == 0


@compiled
def fold(table: Record) -> bool:
    """True if that ends the round. If one seat is left, it takes the pot."""
    sit_out(table, table.turn)
    table.to_act, table.turn = table.to_act - 1, next_seat(table, table.turn)
    if count(seats_in(table)) == 1:
        award_pot(table, seats_in(table))
    return table.to_act == 0


@compiled
def award_pot(table: Record, winners: int) -> None:
    """End the deal. A set of seats share the pot, with odd chips from the dealer's left on."""
    pot, shares, seat = 0, count(winners), table.dealer
    for each in range(table.players):
        pot, table.chips[each] = pot + table.stakes[each], table.chips[each] - table.stakes[each]
    for _ in range(count(seats_in(table))):
        seat = next_seat(table, seat)
        if shares and holds(winners, seat):
            share = pot if shares == 1 else (pot + shares - 1) // shares
            table.chips[seat], pot, shares = table.chips[seat] + share, pot - share, shares - 1
    table.deal_over = True


@compiled
def observe_betting(table: Record, observer: int, view: Record) -> None:
    view.raises, view.checked = table.raises, table.checks > 0
    for places in range(len(view.stakes)):
        view.stakes[places] = table.stakes[seat_at(table, observer, places)]
