"""The rules of sevens."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import only
from kortti.engine.cards import ACE, ACES, KINGS, PASS, SEVENS, TWOS
from kortti.engine.table import MAX_PLAYERS, lay_down, left_of, table_with

SEVENS_DEAL = 5  # Its stage: the sixth deal of Davoserjazz.
CHIPS_A_PASS = 1
MAX_PLACES = MAX_PLAYERS - 1

THREE_TO_SEVEN = (SEVENS << 1) - (TWOS << 1)
SEVEN_TO_QUEEN = KINGS - SEVENS

FIELDS = {
    "pot": 1,
    "stages": 1,  # The set of deals that make a game.
    "ace_low": 1,
    "places_filled": 1,
    "places_paid": 1,
    "place": MAX_PLAYERS,  # 1 for the first seat out; 0 while a seat has cards.
    "payout": MAX_PLACES,
}
TABLE = table_with(**FIELDS)


@compiled
def begin_episode(table: Record) -> None:
    table.pot = 0
    table.stage = SEVENS_DEAL  # In Davoserjazz, as if a game had just ended.


@compiled
def begin_deal(table: Record) -> None:
    table.places_filled = 0
    for seat in range(table.players):
        table.place[seat] = 0


@compiled
def playable(rows: int, pack: int, ace_low: bool) -> int:
    """The cards that fit on the table, whoever holds them."""
    downward = (rows & THREE_TO_SEVEN) >> 1
    upward = (rows & SEVEN_TO_QUEEN) << 1
    if ace_low:
        at_bottom = (rows | downward & ~pack) & TWOS  # A removed two is stepped over.
        aces = at_bottom << ACE
    else:
        aces = rows << 1 & ACES
    return (SEVENS | downward | upward | aces) & pack & ~rows


@compiled
def legal_moves(table: Record) -> int:
    cards = table.hands[table.turn] & playable(table.all_played, table.pack, table.ace_low != 0)
    return cards if cards else only(PASS)


@compiled
def play(table: Record, move: int) -> None:
    seat = table.turn
    if move == PASS:
        table.lacks[seat] |= playable(table.all_played, table.pack, table.ace_low != 0)
        table.chips[seat] -= CHIPS_A_PASS
        table.pot += CHIPS_A_PASS
    else:
        lay_down(table, move)
        if not table.hands[seat]:
            _go_out(table, seat)
    seat = left_of(table, seat)
    while not table.hands[seat]:
        seat = left_of(table, seat)
    table.turn = seat


@compiled
def _go_out(table: Record, seat: int) -> None:
    table.places_filled += 1
    table.place[seat] = table.places_filled
    if table.places_filled == table.places_paid:
        _share_pot(table)
        table.deal_over = True


@compiled
def _share_pot(table: Record) -> None:
    pot, weights = table.pot, 0
    for place in range(table.places_paid):
        weights += table.payout[place]
    for seat in range(table.players):
        if table.place[seat]:
            share = pot * table.payout[table.place[seat] - 1] // weights
            table.chips[seat] += share
            table.pot -= share
