"""The stock: the cards that were not dealt."""

from kortti.compiling.compiled import Record, compiled
from kortti.engine.bitsets import count, nth, only
from kortti.engine.cards import NO_CARD
from kortti.engine.log import DRAW, EVERYONE, TURN_UP
from kortti.engine.shuffle import draw, substream
from kortti.engine.stock import HASHED, held_or_played, keep_draw, next_card
from kortti.engine.table import NOBODY, left_of
from kortti.kit.knowledge import forget, witness
from kortti.kit.teams import is_out


@compiled
def stock_size(table: Record) -> int:
    return count(table._stock & ~held_or_played(table))


@compiled
def turn_up(table: Record) -> int:
    """Draw a card face up, which all then have seen. NO_CARD if the stock is empty."""
    card = next_card(table, 0)
    if card != NO_CARD:
        table._stock &= ~only(card)
        witness(table, TURN_UP + table.dealer, card, EVERYONE, NOBODY)
    return card


@compiled
def draw_card(table: Record, seat: int) -> int:
    """Draw a card into a hand. Only that seat sees which. NO_CARD if the stock is empty."""
    card = next_card(table, 0)
    if card != NO_CARD:
        table._stock &= ~only(card)
        table.hands[seat] |= only(card)
        table.lacks[seat] = 0
        witness(table, DRAW + seat, card, only(seat), seat)
    return card


@compiled
def deal_more(table: Record, cards: int) -> None:
    """So many more to each seat that is in the deal, one at a time from the dealer's left."""
    seat = table.dealer
    for _ in range(cards * table.players):
        seat = left_of(table, seat)
        if not is_out(table, seat):
            draw_card(table, seat)


@compiled
def shuffle_in(table: Record, cards: int) -> None:
    """Put a set of cards back into the stock, from wherever they are."""
    forget(table, cards)
    table._stock |= cards
    table._shown_now |= table.all_played
    table.all_played &= ~cards
    for seat in range(table.players):
        table.hands[seat] &= ~cards
        table.played[seat] &= ~cards


@compiled
def card_aside(table: Record) -> int:
    """A card of the stock, which stays there, and which nobody sees unless the game shows it.

    It is the same until the hands or the cards played change.
    """
    position = table.all_played
    for seat in range(table.players):
        position = substream(position, table.hands[seat])
    if position != table._aside_at:
        # The hash of old records could fall on a discard, so a script may name one.
        loose = table.pack & ~held_or_played(table)
        if table._planned == HASHED and loose:
            card = keep_draw(table, nth(loose, draw(position, count(loose))[1]))
        else:
            card = next_card(table, loose if table.scripted_deals else 0)
        table._aside_at, table._aside = position, card
    return table._aside
