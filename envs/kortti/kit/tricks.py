"""Tricks: following suit, trumps, and cards that change suit. Aces are high."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import above, count, highest, holds, only, suit_of, whole_suit
from kortti.engine.cards import NO_SUIT, NUM_SUITS
from kortti.engine.layout import cards, one_card, one_seat, one_suit
from kortti.engine.observation import seat_from
from kortti.engine.table import lay_down
from kortti.kit.teams import is_out, next_seat, seats_out

TRICK_FIELDS = {"trick": 1, "suit_led": 1, "leader": 1, "taker": 1}
TRICK_VIEW = (
    cards("trick", "The cards of the trick in progress."),
    one_suit("suit_led", "The suit led to it."),
    one_card("best_card", "The card that takes it so far."),
    one_seat("leader", "The seat that leads it."),
    one_seat("taker", "The seat that takes it so far."),
    cards("trumps", "The cards that are trumps."),
    one_suit("trump_suit", "The suit that is trumps."),
    cards("winners", "The observer's cards that would take the trick so far."),
)
# Each promoted card is kept as its id plus one, and the latest in the lowest bits.
_CARD_BITS = 6
_CARD = (1 << _CARD_BITS) - 1


@compiled
def set_trumps(table: Record, suit: int) -> None:
    """For the rest of the deal. With NO_SUIT, only promoted cards are trumps."""
    table._trumps[0], table._promoted = whole_suit(suit), 0
    table._trump_suit = suit if suit != NO_SUIT else NUM_SUITS


@compiled
def promote(table: Record, card: int) -> None:
    """A card leaves its suit, and becomes the highest trump so far. Up to ten can."""
    table._trumps[0] |= only(card)
    table._promoted = table._promoted << _CARD_BITS | card + 1


@compiled
def trump_cards(table: Record) -> int:
    return table._trumps[0] & table.pack if len(table._trumps) > 1 else 0


@compiled
def trump_suit(table: Record) -> int:
    return table._trump_suit if table._trump_suit < NUM_SUITS else NO_SUIT


@compiled
def _cards_led(table: Record) -> int:
    if trump_cards(table) and table.suit_led == table._trump_suit:
        return trump_cards(table)
    return whole_suit(table.suit_led) & ~trump_cards(table)


@compiled
def best_card(table: Record) -> int:
    """The card that takes the trick so far, or NO_CARD before the lead."""
    trumps, promoted = table.trick & trump_cards(table), table._promoted
    while trumps and promoted:
        if holds(trumps, (promoted & _CARD) - 1):
            return (promoted & _CARD) - 1
        promoted >>= _CARD_BITS
    return highest(trumps if trumps else table.trick & whole_suit(table.suit_led))


@compiled
def _beating(table: Record, card: int) -> int:
    """The cards that would take a trick from this one."""
    higher, promoted = 0, table._promoted if trump_cards(table) else 0
    while promoted:
        if (promoted & _CARD) - 1 == card:
            return higher
        higher, promoted = higher | only((promoted & _CARD) - 1), promoted >> _CARD_BITS
    return above(card) | (higher if holds(trump_cards(table), card) else trump_cards(table))


@compiled
def begin_trick(table: Record, leader: int) -> None:
    """The lead goes on to the left from a seat that sits out."""
    table.trick, table.suit_led = 0, NO_SUIT
    table.turn = table.leader = next_seat(table, leader) if is_out(table, leader) else leader


@compiled
def follow_suit(table: Record) -> int:
    """The cards of the suit led that the seat on turn holds, or else its whole hand."""
    hand = table.hands[table.turn]
    following = hand & _cards_led(table) if table.trick else 0
    return following if following else hand


@compiled
def play_to_trick(table: Record, card: int) -> bool:
    """True if the card completes the trick, which `table.taker` has then taken."""
    if not table.trick:
        table.suit_led = table._trump_suit if holds(trump_cards(table), card) else suit_of(card)
    if not holds(_cards_led(table), card):
        table.lacks[table.turn] |= _cards_led(table)
    lay_down(table, card)
    table.trick |= only(card)
    if card == best_card(table):
        table.taker = table.turn
    table.turn = next_seat(table, table.turn)
    return count(table.trick) + count(seats_out(table)) >= table.players


@compiled
def observe_trick(table: Record, observer: int, view: Record) -> None:
    view.trick, view.trumps, view.best_card = table.trick, trump_cards(table), best_card(table)
    view.winners = table.hands[observer] & (_beating(table, view.best_card) if table.trick else -1)
    view.trump_suit = trump_suit(table)
    view.suit_led = table.suit_led if table.suit_led < NUM_SUITS else NO_SUIT
    view.leader = seat_from(table, observer, table.leader)
    view.taker = seat_from(table, observer, table.taker if table.trick else table.leader)
