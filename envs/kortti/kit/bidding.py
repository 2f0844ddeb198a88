"""Bidding for tricks: each seat says once how many it will take, from the dealer's left on."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import only
from kortti.engine.cards import NUM_CARDS
from kortti.engine.layout import Field, by_seat, number, one_hot
from kortti.engine.observation import seat_at
from kortti.engine.table import MAX_PLAYERS, left_of
from kortti.kit.tricks import TRICK_FIELDS, TRICK_VIEW, begin_trick, observe_trick, play_to_trick

NO_BID = -1
BID_FIELDS = {**TRICK_FIELDS, "bids": MAX_PLAYERS, "tricks": MAX_PLAYERS}


def bid_actions(most: int) -> tuple[str, ...]:
    return tuple(f"bid {tricks}" for tricks in range(most + 1))


def bid_view(most: int, seats: int = MAX_PLAYERS) -> tuple[Field, ...]:
    return (
        *TRICK_VIEW,
        by_seat(one_hot("bids", most + 1, "The tricks bid, if it has bid."), seats),
        by_seat(number("tricks", most, "The tricks taken."), seats),
    )


@compiled
def begin_bidding(table: Record) -> None:
    for seat in range(MAX_PLAYERS):
        table.bids[seat], table.tricks[seat] = NO_BID, 0
    begin_trick(table, table.turn)


@compiled
def is_bidding(table: Record) -> bool:
    return table.bids[table.dealer] == NO_BID


@compiled
def bids_up_to(most: int) -> int:
    """As a set of actions counted from 0."""
    return only(most + 1) - 1


@compiled
def bid_or_play(table: Record, move: int) -> bool:
    """Make a bid, or play a card and count the trick. True once the last trick is taken."""
    if move >= NUM_CARDS:
        table.bids[table.turn], table.turn = move - NUM_CARDS, left_of(table, table.turn)
    elif play_to_trick(table, move):
        table.tricks[table.taker] += 1
        begin_trick(table, table.taker)
        return not table.hands[table.taker]
    return False


@compiled
def observe_bids(table: Record, observer: int, view: Record) -> None:
    observe_trick(table, observer, view)
    for places in range(len(view.bids)):
        seat = seat_at(table, observer, places)
        view.bids[places], view.tricks[places] = table.bids[seat], table.tricks[seat]
