"""The part of a position that every game has.

A game's rules module adds its own fields to `COMMON_FIELDS` as `TABLE`, and provides
`begin_episode`, `begin_deal`, `legal_moves`, `play` and `end_episode`. `play` sets `deal_over`
when a deal ends; dealing the next is the engine's job.
"""

from kortti.bitsets import only
from kortti.compiled import Record, compiled

MIN_PLAYERS = 3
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
