"""What a seat sees. The `cards` network learns from these fields alone."""

from kortti.kit import (
    Record,
    by_seat,
    cards,
    compiled,
    flag,
    layout_with,
    number,
    observe_common,
    one_card,
    one_seat,
    one_suit,
    seat_at,
    seat_from,
)
from kortti_hearts import rules
from kortti_hearts.rules import ALL_POINTS, PLAYERS

LAYOUT = layout_with(
    cards("trick", "The cards of the trick in progress."),
    one_suit("suit_led", "The suit led to that trick, if any."),
    one_card("best_card", "The card that takes that trick so far."),
    one_seat("leader", "The seat that leads that trick."),
    one_seat("taker", "The seat that takes it so far."),
    number("at_stake", ALL_POINTS, "The points in it."),
    cards("penalty_cards", "The hearts and the queen of spades, until they are taken."),
    flag("hearts_broken", "Whether a heart may be led."),
    by_seat(number("points", ALL_POINTS, "The points in the tricks taken."), PLAYERS),
)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    observe_common(table, observer, view)
    view.trick = table.trick
    view.suit_led = table.suit_led
    view.best_card = rules.best_card(table.trick, table.suit_led)
    view.leader = seat_from(table, observer, table.leader)
    view.taker = seat_from(table, observer, table.taker)
    view.at_stake = rules.points_in(table.trick)
    view.penalty_cards = rules.PENALTY_CARDS & (~table.all_played | table.trick)
    view.hearts_broken = rules.hearts_broken(table)
    for places in range(PLAYERS):
        view.points[places] = table.points[seat_at(table, observer, places)]
