"""Moving cards that not everyone sees, and who knows what."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import holds, lowest, only, without_lowest
from kortti.engine.cards import NUM_CARDS
from kortti.engine.log import ACTOR, EVERYONE, RECEIVE, SEEN_BY, SHOW, TURN_UP, VALUE, note
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.kit.teams import is_out


@compiled
def _learn(table: Record, card: int, seen_by: int, holder: int) -> None:
    for observer in range(len(table._seen)):
        if holds(seen_by, observer):
            table._seen[observer] |= only(card)
            for seat in range(len(table._seen)):
                others = table._known[observer, seat] & ~only(card)
                table._known[observer, seat] = others | only(card) * (seat == holder)


@compiled
def witness(table: Record, actor: int, card: int, seen_by: int, holder: int) -> None:
    """Log an event, in which a set of seats see a card go to `holder`, or to NOBODY."""
    note(table, actor, card, seen_by)
    table._shown_now |= only(card) * (seen_by == EVERYONE)
    _learn(table, card, seen_by, holder)


@compiled
def forget(table: Record, cards: int) -> None:
    """A seat that last saw a card in another's hand cannot tell whether it is among these."""
    for observer in range(len(table._seen)):
        gone = cards
        for seat in range(len(table._seen)):
            gone &= ~table._known[observer, seat] | table.all_played if seat != observer else -1
        table._seen[observer] &= ~gone
        for seat in range(len(table._seen)):
            table._known[observer, seat] &= ~gone


@compiled
def discard(table: Record, card: int) -> None:
    """The seat on turn puts a card away face down. Only that seat knows which."""
    table.hands[table.turn] &= ~only(card)
    table._stock &= ~only(card)
    _learn(table, card, only(table.turn), NOBODY)


@compiled
def pass_card(table: Record, giver: int, receiver: int, card: int) -> None:
    """A card that the giver holds or has discarded goes to another hand. Only the two see it."""
    table.hands[giver] &= ~only(card)
    table.hands[receiver] |= only(card)
    table.lacks[receiver] = 0
    witness(table, RECEIVE + receiver, card, only(giver) | only(receiver), receiver)


@compiled
def take_card(table: Record, seat: int, card: int) -> None:
    """A card goes into a hand in everyone's sight, from the table or from another hand."""
    table.all_played &= ~only(card)
    for other in range(MAX_PLAYERS):
        table.hands[other] &= ~only(card)
        table.played[other] &= ~only(card)
    table.hands[seat] |= only(card)
    table.lacks[seat] &= ~only(card)
    witness(table, RECEIVE + seat, card, EVERYONE, seat)


@compiled
def show_card(table: Record, seat: int, card: int) -> None:
    """A seat shows everyone a card, which stays where it is."""
    holder = seat if holds(table.hands[seat], card) else NOBODY
    witness(table, SHOW + seat, card, EVERYONE, holder)


@compiled
def show_hands(table: Record) -> None:
    """A showdown: every seat that does not sit out shows its cards."""
    for seat in range(table.players):
        cards = 0 if is_out(table, seat) else table.hands[seat]
        while cards:
            show_card(table, seat, lowest(cards))
            cards = without_lowest(cards)


@compiled
def known_cards(table: Record, observer: int, seat: int) -> int:
    """The cards that the observer saw in a seat's hand, and has not seen leave it."""
    if seat == observer:
        return table.hands[seat]
    return table._known[observer, seat] & ~table.all_played if len(table._seen) > 1 else 0


@compiled
def keep_secret(table: Record) -> None:
    """In `play`: only its player sees the move that is being made."""
    for row in range(min(table._events, len(table._log)) - 1, -1, -1):
        if table._log[row, ACTOR] < TURN_UP:
            table._log[row, SEEN_BY] = only(table._log[row, ACTOR])
            return


@compiled
def reveal_secrets(table: Record) -> None:
    """Everyone learns the secret actions of this deal so far. Cards stay as hidden as they are."""
    for row in range(min(table._events, len(table._log))):
        if table._log[row, VALUE] >= NUM_CARDS:
            table._log[row, SEEN_BY] = EVERYONE
