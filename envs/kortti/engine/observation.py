"""What a seat sees in every game. Seats are counted clockwise from the observer, who is 0."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bits import CACHE_LINE
from kortti.engine.bitsets import count
from kortti.engine.cards import FULL_PACK, NUM_SUITS
from kortti.engine.layout import Field, Layout, cards, number, one_hot
from kortti.engine.table import MAX_PLAYERS, MIN_PLAYERS, NOBODY

COMMON_VIEW = [
    cards("hand", "The observer's cards."),
    cards("unseen", "Cards of the pack that are neither in that hand nor played in this deal."),
    cards("played", "By seat: the cards played in this deal.", MAX_PLAYERS),
    cards("lacks", "By seat: unplayed cards that the seat has shown it lacks.", MAX_PLAYERS),
    number("hand_sizes", 17, "By seat: the number of cards held.", MAX_PLAYERS),
    one_hot("players", MAX_PLAYERS + 1, "The number of players."),
    one_hot("dealer", MAX_PLAYERS, "The dealer's seat."),
    number("deals_left", 6000, "Deals of the episode after this one."),
]


def layout_with(*own: Field) -> Layout:
    """A game's `LAYOUT`. Its padding lets a batch's rows be written at the speed of memory."""
    fields = Layout([*COMMON_VIEW, *own]).fields
    missing = -sum(field.width * field.repeats for field in fields) % CACHE_LINE
    return Layout(
        [*fields, Field("padding", "set", missing, "Always zero.")] if missing else fields
    )


@compiled
def seat_from(table: Record, observer: int, seat: int) -> int:
    """How many places to the observer's left a seat is. NOBODY stays NOBODY."""
    if seat == NOBODY:
        return NOBODY
    return seat - observer if seat >= observer else seat - observer + table.players


@compiled
def seat_at(table: Record, observer: int, places: int) -> int:
    """The seat that is so many places to the observer's left; past the last, an empty one."""
    if places >= table.players:
        return places
    seat = observer + places
    return seat if seat < table.players else seat - table.players


@compiled
def observe_common(table: Record, observer: int, view: Record) -> None:
    unplayed = table.pack & ~table.all_played
    view.hand = table.hands[observer]
    view.unseen = unplayed & ~view.hand & ~(table._seen[observer] if len(table._seen) > 1 else 0)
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


@compiled
def is_possible(view: Record) -> bool:
    """Whether the common fields agree. Compiled code may index by them once they do."""
    sizes = 0
    for seat in range(MAX_PLAYERS):
        sizes |= view.hand_sizes[seat]
    return (
        (MIN_PLAYERS <= view.players <= MAX_PLAYERS)
        & (0 <= view.dealer < view.players)
        & (0 <= sizes < 32)
        & (0 <= view.hand | view.unseen <= FULL_PACK)
        & (view.hand & view.unseen == 0)
        & (view.hand_sizes[0] == count(view.hand))
    )


@compiled
def restore_common(view: Record, table: Record) -> None:
    """Fill in a blank table but for the hidden hands. The observer is seat 0, and on turn."""
    table.players = view.players
    table.dealer = view.dealer
    table.deals_total = view.deals_left + 1
    table.all_played = all_played(view)
    table.pack = view.hand | view.unseen | table.all_played
    table.hands[0], table._trump_suit = view.hand, NUM_SUITS
    for seat in range(view.players):
        table.played[seat] = view.played[seat]
        table.lacks[seat] = view.lacks[seat]
