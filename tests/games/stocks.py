"""Two games that draw much: one with `card_aside` alone, and a plain Go Fish."""

import kortti
from kortti import kit
from kortti.kit import compiled

TWOS = kit.card_set(["2C", "2D", "2H", "2S"])


class SwapRules(kit.Rules):
    seats, hand_size = (2,), 5
    pack = kit.card_set([rank + suit for rank in "TJQKA" for suit in "CDHS"])


class Swap:
    """Play a card and draw one. When the stock is out, the cards played are the new stock."""

    TABLE = kit.table_with(moves=1)
    LAYOUT = kit.layout_with(kit.one_card("opening", "The card that is to be drawn."))

    @compiled
    def begin_deal(table):
        table.moves = 0

    @compiled
    def legal_moves(table):
        return table.hands[table.turn]

    @compiled
    def play(table, move):
        kit.lay_down(table, move)
        if kit.card_aside(table) == kit.NO_CARD:
            table.all_played = table.played[0] = table.played[1] = 0
        table.hands[table.turn] |= kit.only(kit.card_aside(table))
        table.moves, table.turn = table.moves + 1, 1 - table.turn
        table.deal_over = table.moves == 16

    @compiled
    def observe(table, observer, view):
        kit.observe_common(table, observer, view)
        view.opening = kit.card_aside(table)


class FishRules(kit.Rules):
    seats, hand_size = (3,), 7


class Fish(Swap):
    """Ask the next seat for a rank that you hold, and get all of it, or else draw."""

    LAYOUT, observe = kit.layout_with(), kit.observe_common

    @compiled
    def legal_moves(table):
        hand = table.hands[table.turn]
        return 0, (hand | hand >> 13 | hand >> 26 | hand >> 39) & 8191 or 1

    @compiled
    def play(table, move):
        seat, other = table.turn, kit.left_of(table, table.turn)
        cards = table.hands[other] & TWOS << move - kit.NUM_CARDS
        if not cards:
            kit.draw_card(table, seat)
            table.turn = other
        while cards:
            kit.take_card(table, seat, kit.lowest(cards))
            cards = kit.without_lowest(cards)
        table.moves += 1
        table.deal_over = table.moves == 40


SWAP = kortti.Game(name="swap", rules=Swap, options=SwapRules, observation=Swap)
FISH = kortti.Game(
    name="fish",
    rules=Fish,
    options=FishRules,
    observation=Fish,
    actions=tuple(f"ask {rank}" for rank in range(13)),
)
