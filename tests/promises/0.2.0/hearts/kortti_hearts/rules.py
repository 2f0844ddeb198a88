"""The rules of Hearts. A point costs a chip."""

from kortti.kit import (
    NO_SUIT,
    Record,
    Rules,
    card_set,
    compiled,
    count,
    highest,
    lay_down,
    left_of,
    only,
    suit_of,
    table_with,
    whole_suit,
)

PLAYERS = 4
TWO_OF_CLUBS = card_set(["2C"])
QUEEN_OF_SPADES = card_set(["QS"])
HEARTS = whole_suit(2)
PENALTY_CARDS = HEARTS | QUEEN_OF_SPADES
ALL_POINTS = 26

TABLE = table_with(trick=1, suit_led=1, leader=1, taker=1, points=PLAYERS)


class HeartsRules(Rules):
    seats = (PLAYERS,)


@compiled
def points_in(cards: int) -> int:
    return count(cards & HEARTS) + 13 * count(cards & QUEEN_OF_SPADES)


@compiled
def preferring(cards: int, preferred: int) -> int:
    return cards & preferred if cards & preferred else cards


@compiled
def best_card(trick: int, suit_led: int) -> int:
    """The card that takes the trick so far, or NO_CARD before the lead."""
    return highest(trick & whole_suit(suit_led) if trick else 0)


@compiled
def hearts_broken(table: Record) -> bool:
    return table.all_played & PENALTY_CARDS != 0


@compiled
def begin_trick(table: Record, leader: int) -> None:
    table.trick = 0
    table.suit_led = NO_SUIT
    table.turn = table.leader = table.taker = leader


@compiled
def begin_deal(table: Record) -> None:
    for seat in range(PLAYERS):
        table.points[seat] = 0
        if table.hands[seat] & TWO_OF_CLUBS:
            begin_trick(table, seat)


@compiled
def _barred(table: Record) -> int:
    """The cards that may be played only by a hand that has nothing else."""
    if table.all_played == table.trick:
        return PENALTY_CARDS
    return 0 if table.trick or hearts_broken(table) else HEARTS


@compiled
def legal_moves(table: Record) -> int:
    if not table.all_played:
        return TWO_OF_CLUBS
    hand = table.hands[table.turn]
    following = hand & whole_suit(table.suit_led) if table.trick else 0
    return following if following else preferring(hand, ~_barred(table))


@compiled
def play(table: Record, card: int) -> None:
    if only(card) & _barred(table):
        table.lacks[table.turn] |= table.pack & ~_barred(table)
    if not table.trick:
        table.suit_led = suit_of(card)
    if suit_of(card) != table.suit_led:
        table.lacks[table.turn] |= whole_suit(table.suit_led)
    lay_down(table, card)
    table.trick |= only(card)
    if card == best_card(table.trick, table.suit_led):
        table.taker = table.turn
    table.turn = left_of(table, table.turn)
    if table.turn == table.leader:
        _take_trick(table)


@compiled
def _take_trick(table: Record) -> None:
    taker, points = table.taker, points_in(table.trick)
    table.points[taker] += points
    table.chips[taker] -= points
    if points and table.points[taker] == ALL_POINTS:  # Shooting the moon: the others pay instead.
        for seat in range(PLAYERS):
            table.chips[seat] += ALL_POINTS if seat == taker else -ALL_POINTS
    table.deal_over = not table.hands[taker]
    begin_trick(table, taker)
