"""The least that a game needs: rules, options and an observation.

Two seats bid from 0 to 11 tricks, so that the last bid is action 63. Trumps are turned up. A trick
is worth a chip, and an exact bid `bonus` more.
"""

import sys
from dataclasses import dataclass

import kortti
from kortti import kit
from kortti.kit import compiled

FIRST_BID = 52
NO_BID = -1
TABLE = kit.table_with(
    bonus=1, trumps=1, bids=2, tricks=2, trick=1, suit_led=1, leader=1, taker=1, best=1
)
LAYOUT = kit.layout_with(
    kit.one_suit("trumps", "The suit of trumps."),
    kit.by_seat(kit.one_hot("bid", 12, "The tricks bid."), 2),
    kit.by_seat(kit.number("tricks", 11, "The tricks taken."), 2),
    kit.cards("trick", "The card led."),
)


@dataclass(frozen=True)
class BiddingRules(kit.Rules):
    seats = (2,)
    hand_size = 11
    deals_total = 2

    bonus: int = 5

    def __post_init__(self):
        super().__post_init__()
        self.keep(bonus=kit.whole_number("bonus", self.bonus, 0, 100))


@compiled
def begin_deal(table):
    table.trumps = kit.suit_of(kit.card_aside(table))
    table.trick = 0
    table.leader = table.turn
    for seat in range(2):
        table.bids[seat], table.tricks[seat] = NO_BID, 0


@compiled
def legal_moves(table):
    if table.bids[table.turn] == NO_BID:
        return -1 << FIRST_BID
    hand = table.hands[table.turn]
    following = hand & kit.whole_suit(table.suit_led) if table.trick else 0
    return following if following else hand


@compiled
def play(table, move):
    seat = table.turn
    if move >= FIRST_BID:
        table.bids[seat] = move - FIRST_BID
        table.turn = 1 - seat
        return
    suit = kit.suit_of(move)
    if not table.trick:
        table.suit_led, table.best, table.taker = suit, move, seat
    elif move > table.best if suit == table.suit_led else suit == table.trumps:
        table.taker = seat
    if suit != table.suit_led:
        table.lacks[seat] |= kit.whole_suit(table.suit_led)
    kit.lay_down(table, move)
    table.trick |= kit.only(move)
    table.turn = 1 - seat
    if seat != table.leader:
        table.tricks[table.taker] += 1
        table.chips[table.taker] += 1
        table.trick = 0
        table.turn = table.leader = table.taker
        table.deal_over = not table.hands[seat]
    if table.deal_over:
        for each in range(2):
            table.chips[each] += table.bonus * (table.tricks[each] == table.bids[each])


@compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)
    view.trumps, view.trick = table.trumps, table.trick
    view.bid[0], view.bid[1] = table.bids[observer], table.bids[1 - observer]
    view.tricks[0], view.tricks[1] = table.tricks[observer], table.tricks[1 - observer]


GAME = kortti.register(
    kortti.Game(
        name="bidding",
        rules=sys.modules[__name__],
        options=BiddingRules,
        observation=sys.modules[__name__],
        actions=tuple(f"bid {tricks}" for tricks in range(12)),
        longest_deal=24,
    )
)
