"""What a seat sees in every game. Seats are counted clockwise from the observer, who is 0."""

from kortti.bitsets import count
from kortti.compiled import Record, compiled
from kortti.games.table import MAX_PLAYERS
from kortti.observations.layout import cards, number, one_hot

FIELDS = [
    cards("hand", "The observer's cards."),
    cards("unseen", "Cards of the pack that are neither in that hand nor played in this deal."),
    cards("played", "By seat: the cards played in this deal.", MAX_PLAYERS),
    cards("lacks", "By seat: unplayed cards that the seat has shown it lacks.", MAX_PLAYERS),
    number("hand_sizes", 17, "By seat: the number of cards held.", MAX_PLAYERS),
    one_hot("players", MAX_PLAYERS + 1, "The number of players."),
    one_hot("dealer", MAX_PLAYERS, "The dealer's seat."),
    number("deals_left", 6000, "Deals of the episode after this one."),
]


@compiled
def seat_from(table: Record, observer: int, seat: int) -> int:
    """How many places to the observer's left a seat is."""
    return seat - observer if seat >= observer else seat - observer + table.players


@compiled
def seat_at(table: Record, observer: int, places: int) -> int:
    """The seat that is so many places to the observer's left; past the last, an empty one."""
    if places >= table.players:
        return places
    seat = observer + places
    return seat if seat < table.players else seat - table.players


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    unplayed = table.pack & ~table.all_played
    view.hand = table.hands[observer]
    view.unseen = unplayed & ~view.hand
    for places in range(MAX_PLAYERS):  # A fixed length lets the view live in registers.
        seat = seat_at(table, observer, places)
        view.played[places] = table.played[seat]
        view.lacks[places] = table.lacks[seat] & unplayed
        view.hand_sizes[places] = count(table.hands[seat])
    view.players = table.players
    view.dealer = seat_from(table, observer, table.dealer)
    view.deals_left = table.deals_total - table.deal - 1


@compiled
def all_played(view: Record) -> int:
    played = 0
    for seat in range(MAX_PLAYERS):
        played |= view.played[seat]
    return played
