"""The part of a position that every game has."""

import numpy as np

from kortti.compiling.compiled import Record, compiled, extended, record_type, start_of
from kortti.engine.bitsets import only
from kortti.engine.cards import NUM_CARDS
from kortti.support.errors import KorttiError

MIN_PLAYERS = 2
MAX_PLAYERS = 7
NOBODY = -1
MAX_SIZES = 64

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
    for name in fields.keys() & {*(logging_table(record_type(COMMON_FIELDS), 1).names or ())}:
        raise KorttiError(f"every table has a field {name} already")
    return record_type(COMMON_FIELDS | fields)


def logging_table(
    declared: np.dtype[np.void],
    events: int,
    draws: bool = False,
    knowledge: bool = False,
    is_wide: bool = False,
    trumps: bool = False,
    sitting_out: bool = False,
) -> np.dtype[np.void]:
    """A game's `TABLE` and the engine's own fields, which games reach only through the kit.

    An array that a game has no use for has one entry, so that compiling drops the code for it.
    Of `_legal_actions`, `_out` and `_trumps`, only the first entry holds anything.
    """
    opening = extended(start_of(declared, "_team"), ("_team", "i1", (8,)))  # Sets of seats.
    seats = MAX_PLAYERS if knowledge else 1
    return extended(
        opening,
        ("_in_play", "i8"),  # Whether a seat has a move to make.
        ("_events", "i8"),
        ("_shown_now", "i8"),  # What all have seen in this move, and may since have left the table.
        ("_legal_actions", "i8", (1 + is_wide,)),
        ("_out", "i8", (1 + sitting_out,)),
        ("_trumps", "i8", (1 + trumps,)),
        ("_trump_suit", "i8"),
        ("_promoted", "i8"),
        ("_is_last", "i8"),
        ("_partners", "i1", (8,)),
        ("_sizes", "i8"),  # How many of `_hand_sizes` repeat. None do if all deals are alike.
        ("_stock", "i8"),
        ("_held", "i8"),  # The cards in the hands when the stock was last looked at.
        ("_drawn", "i8"),
        ("_planned", "i8"),
        ("_misdrawn", "i8"),  # The first planned draw, from 1, that was not in the stock.
        ("_first_offered", "i8"),  # The stock at the first draw that was not planned.
        ("_aside", "i8"),
        ("_aside_at", "i8"),
        ("_seen", "i8", (seats,)),
        ("_known", "i8", (seats, seats)),  # By observer and holder.
        ("_opening", opening),  # As the deal began, before the rules had touched it.
        ("_hand_sizes", "i1", (MAX_SIZES,)),
        ("_draws", "i1", (max(events + 1, NUM_CARDS) if draws else 1,)),
        ("_log", "i1", (events, 3)),
    )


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
    if len(table._draws) > 1:
        table._held &= ~only(card)
