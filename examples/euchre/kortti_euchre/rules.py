"""The options, the rules and the observation."""

from dataclasses import dataclass

from kortti import kit
from kortti.kit import Record, compiled

SEATS, TRICKS, JACK = 4, 5, 9
CALL = kit.NUM_CARDS  # CALL + suit makes that suit trumps.
PASS, ALONE, TOGETHER = range(CALL + 4, CALL + 7)
BIDDING, DISCARDING, CHOOSING, PLAYING = range(4)

TABLE = kit.table_with(
    **kit.TRICK_FIELDS, target=1, phase=1, upcard=1, passes=1, maker=1, tricks=SEATS
)
LAYOUT = kit.layout_with(
    *kit.TRICK_VIEW,
    kit.match_view(),
    kit.one_hot("phase", 4, "Bidding, discarding, choosing whether to go alone, or playing."),
    kit.one_card("upcard", "The card that was turned up."),
    kit.number("passes", 7, "The passes in the bidding."),
    kit.one_seat("maker", "The seat that called trumps."),
    kit.flag("alone", "Whether the maker goes alone."),
    kit.by_seat(kit.number("tricks", TRICKS, "The tricks taken."), seats=SEATS),
)


@dataclass(frozen=True)
class EuchreRules(kit.MatchRules):
    seats, teams, hand_size = (SEATS,), ((0, 2), (1, 3)), TRICKS
    pack = kit.card_set([rank + suit for rank in "9TJQKA" for suit in "CDHS"])

    @property
    def zero_sum(self) -> bool:
        return self.target is None


@compiled
def bowers(suit: int) -> tuple[int, int]:
    """The left and the right bower. Suits of one colour add up to 3."""
    return 13 * (3 - suit) + JACK, 13 * suit + JACK


@compiled
def partner(seat: int) -> int:
    return (seat + 2) % SEATS


@compiled
def begin_deal(table: Record) -> None:
    table.phase, table.passes, table.maker = BIDDING, 0, kit.NOBODY
    table.upcard = kit.turn_up(table)
    for seat in range(SEATS):
        table.tricks[seat] = 0
    kit.begin_trick(table, table.turn)


@compiled
def legal_moves(table: Record) -> int:
    if table.phase == BIDDING:
        turned_suit = kit.only(CALL + kit.suit_of(table.upcard))
        calls = turned_suit if table.passes < SEATS else (0b1111 << CALL) & ~turned_suit
        return calls if table.passes == 2 * SEATS - 1 else calls | kit.only(PASS)
    if table.phase == DISCARDING:
        return table.hands[table.turn] & ~kit.only(table.upcard)
    if table.phase == CHOOSING:
        return kit.only(ALONE) | kit.only(TOGETHER)
    return kit.follow_suit(table)


@compiled
def play(table: Record, move: int) -> None:
    if move == PASS:
        table.passes += 1
        table.turn = kit.left_of(table, table.turn)
    elif table.phase == BIDDING:
        call_trumps(table, move - CALL)
    elif table.phase == DISCARDING:
        kit.discard(table, move)
        table.phase, table.turn = CHOOSING, table.maker
    elif table.phase == CHOOSING:
        if move == ALONE:
            kit.sit_out(table, partner(table.maker))
        table.phase = PLAYING
        kit.begin_trick(table, kit.next_seat(table, table.dealer))
    elif kit.play_to_trick(table, move):
        table.tricks[table.taker] += 1
        if not table.hands[table.taker]:
            score(table)
        kit.begin_trick(table, table.taker)


@compiled
def call_trumps(table: Record, suit: int) -> None:
    table.phase, table.maker = CHOOSING, table.turn
    kit.set_trumps(table, suit)
    for bower in bowers(suit):
        kit.promote(table, bower)
    if table.passes < SEATS:
        kit.take_card(table, table.dealer, table.upcard)
        table.phase, table.turn = DISCARDING, table.dealer


@compiled
def score(table: Record) -> None:
    taken = table.tricks[table.maker] + table.tricks[partner(table.maker)]
    march = 4 if kit.is_out(table, partner(table.maker)) else 2
    points = march if taken == TRICKS else 1 if taken >= 3 else -2
    winner = table.maker if points > 0 else kit.left_of(table, table.maker)
    kit.pay_team(table, winner, abs(points))
    if not table.target:  # In a match, each side keeps its own score.
        kit.pay_team(table, kit.left_of(table, winner), -abs(points))
    kit.end_deal(table, 1)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_trick(table, observer, view)
    kit.observe_match(table, observer, view, 1)
    view.phase, view.upcard, view.passes = table.phase, table.upcard, table.passes
    view.maker = kit.seat_from(table, observer, table.maker)
    view.alone = table.phase == PLAYING and kit.is_out(table, partner(table.maker))
    for places in range(SEATS):
        view.tricks[places] = table.tricks[kit.seat_at(table, observer, places)]
