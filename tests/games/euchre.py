"""A turned card that the dealer may take, a face-down discard, bowers, partners and going alone."""

import sys

import kortti
from kortti import kit
from kortti.kit import compiled

PASS, ORDER, ALONE = range(52, 55)
JACK = 9
TABLE = kit.table_with(**kit.TRICK_FIELDS, turned=1, maker=1, alone=1, tricks=2)
LAYOUT = kit.layout_with(
    *kit.TRICK_VIEW,
    kit.one_card("turned", "The card that was turned up."),
    kit.one_seat("maker", "The seat that made trumps."),
    kit.number("tricks", 5, "The tricks of the observer's team."),
)


class EuchreRules(kit.Rules):
    seats, hand_size, teams = (4,), 5, ((0, 2), (1, 3))
    pack = kit.card_set([rank + suit for rank in "9TJQKA" for suit in "CDHS"])


@compiled
def begin_deal(table):
    table.turned, table.maker = kit.turn_up(table), kit.NOBODY
    table.tricks[0] = table.tricks[1] = 0
    kit.begin_trick(table, table.turn)


@compiled
def legal_moves(table):
    if table.maker == kit.NOBODY:
        return kit.only(ORDER) | kit.only(ALONE) | kit.only(PASS) * (table.turn != table.dealer)
    return kit.follow_suit(table)


@compiled
def play(table, move):
    if move == PASS:
        table.turn = kit.left_of(table, table.turn)
    elif move > PASS:
        suit = kit.suit_of(table.turned)
        kit.set_trumps(table, suit)
        kit.promote(table, 13 * (3 - suit) + JACK)
        kit.promote(table, 13 * suit + JACK)
        table.maker, table.alone, table.turn = table.turn, move == ALONE, table.dealer
        kit.take_card(table, table.dealer, table.turned)
    elif kit.count(table.hands[table.turn]) == 6:
        kit.discard(table, move)
        if table.alone:
            kit.sit_out(table, (table.maker + 2) % 4)
        kit.begin_trick(table, kit.left_of(table, table.dealer))
    elif kit.play_to_trick(table, move):
        table.tricks[table.taker % 2] += 1
        kit.begin_trick(table, table.taker)
        table.deal_over = table.tricks[0] + table.tricks[1] == 5
        if table.deal_over and table.tricks[table.maker % 2] < 3:
            kit.pay_team(table, kit.left_of(table, table.maker), 2)
        elif table.deal_over:
            is_march = table.tricks[table.maker % 2] == 5
            kit.pay_team(table, table.maker, 2 + 2 * table.alone if is_march else 1)


@compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)
    kit.observe_trick(table, observer, view)
    view.turned, view.tricks = table.turned, table.tricks[observer % 2]
    view.maker = kit.seat_from(table, observer, table.maker)


_here = sys.modules[__name__]
GAME = kortti.register(
    kortti.Game(
        name="small_euchre",
        rules=_here,
        options=EuchreRules,
        observation=_here,
        actions=("pass", "order", "alone"),
        longest_deal=25,
    )
)
