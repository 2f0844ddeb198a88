"""All else that the kit can say, in one game of three seats.

Each bids in secret, from 0 to 63, and passes a card to the left. The highest bidder teams up with
the dealer and shows a card. Then, three times round, each discards face down or plays face up, and
draws; the cards played are shuffled back in when the stock is empty. It is played to a target.
"""

import sys
from dataclasses import dataclass

import kortti
from kortti import kit
from kortti.kit import compiled

SEATS, TURNS = 3, 15
TABLE = kit.table_with(target=1, made=1, bids=SEATS, passed=SEATS)
LAYOUT = kit.layout_with(
    kit.by_seat(kit.number("bid", 64, "The bid plus one, once it is known."), SEATS),
    kit.by_seat(kit.cards("known", "The cards that the observer knows it to hold."), SEATS),
    kit.by_seat(kit.number("score", 255, "Its chips."), SEATS),
    kit.number("made", TURNS, "The moves so far."),
)


@dataclass(frozen=True)
class MedleyRules(kit.Rules):
    seats, hand_size, deals_total = (SEATS,), (3, 4), 20
    pack = kit.card_set([rank + suit for rank in "23456789" for suit in "CD"])

    target: int = 12


@compiled
def begin_deal(table):
    table.made = 0
    for seat in range(SEATS):
        table.bids[seat] = -1


@compiled
def legal_moves(table):
    return (0, -1) if table.made < SEATS else (table.hands[table.turn], 0)


@compiled
def play(table, move):
    seat = table.turn
    table.made += 1
    if table.made <= SEATS:
        table.bids[seat] = move - 52
        kit.keep_secret(table)
        if table.made == SEATS:
            kit.reveal_secrets(table)
    elif table.made <= 2 * SEATS:
        kit.discard(table, move)
        table.passed[seat] = move
        if table.made == 2 * SEATS:
            best = table.dealer
            for giver in range(SEATS):
                kit.pass_card(table, giver, kit.left_of(table, giver), table.passed[giver])
                best = giver if table.bids[giver] > table.bids[best] else best
            kit.team_up(table, best, table.dealer)
            kit.show_card(table, best, kit.lowest(table.hands[best]))
    else:
        if table.made % 4 == 0:
            kit.discard(table, move)
        else:
            kit.lay_down(table, move)
            kit.pay_team(table, seat, kit.rank_of(move) // 4)
        if not kit.stock_size(table):
            kit.shuffle_in(table, table.all_played)
        kit.draw_card(table, seat)
        if table.chips[seat] >= table.target:
            kit.make_last_deal(table)
    table.turn, table.deal_over = kit.left_of(table, seat), table.made == TURNS


@compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)
    view.made = table.made
    for places in range(SEATS):
        seat = kit.seat_at(table, observer, places)
        view.bid[places] = (table.bids[seat] + 1) * (places == 0 or table.made >= SEATS)
        view.known[places] = kit.known_cards(table, observer, seat)
        view.score[places] = table.chips[seat]


_here = sys.modules[__name__]
GAME = kortti.register(
    kortti.Game(
        name="medley",
        rules=_here,
        options=MedleyRules,
        observation=_here,
        actions=tuple(f"bid {number}" for number in range(64)),
        longest_deal=TURNS,
    )
)
