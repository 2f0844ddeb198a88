"""Hearts for four, with passing. A point costs a chip."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from kortti import Game, kit
from kortti.kit import Array, Record, compiled, count, preferring

TWO_OF_CLUBS, QUEEN, HEARTS = kit.card_set(["2C"]), kit.card_set(["QS"]), kit.whole_suit(2)
HIGH_SPADES, PENALTIES, MOON = kit.card_set(["QS", "KS", "AS"]), HEARTS | QUEEN, 26
WAYS, PLACES_TO_THE_LEFT = ("left", "right", "across", "hold", "rotate"), (1, 3, 2, 0)

TABLE = kit.table_with(**kit.TRICK_FIELDS, target=1, way=1, to_pass=1, passed=4, points=4)
LAYOUT = kit.layout_with(
    *kit.TRICK_VIEW,
    kit.one_hot("stage", 4, "The pass: left, right, across or hold."),
    kit.flag("passing", "Whether cards are being chosen to pass."),
    kit.one_seat("pass_to", "The seat that gets them; the observer's own if none does."),
    kit.cards("passed", "The unplayed cards that the observer has passed."),
    kit.cards("received", "The unplayed cards that it was passed."),
    kit.cards("penalties", "The hearts and the queen of spades, until they are taken."),
    kit.number("at_stake", MOON, "The points in the trick."),
    kit.by_seat(kit.number("points", MOON, "The points taken in this deal."), 4),
    kit.match_view(4),
)


@dataclass(frozen=True)
class HeartsRules(kit.MatchRules):
    seats = (4,)

    passing: str = field(
        default="rotate", metadata={"help": "To rotate is a deal of each.", "choices": WAYS}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.keep(passing=kit.one_of("passing", self.passing, WAYS))

    @property
    def deals_without_target(self) -> int:
        return 4 if self.passing == "rotate" else 1

    def set_up(self, tables: Array) -> None:
        super().set_up(tables)
        tables["way"] = WAYS.index(self.passing)


@compiled
def points_in(cards: int) -> int:
    return count(cards & HEARTS) + 13 * count(cards & QUEEN)


@compiled
def places_passed(table: Record) -> int:
    return PLACES_TO_THE_LEFT[table.stage]


@compiled
def barred(table: Record) -> int:
    """The cards that only a hand with nothing else may play."""
    if table.all_played == table.trick:
        return PENALTIES if table.trick else ~TWO_OF_CLUBS
    return 0 if table.trick or table.all_played & PENALTIES else HEARTS


@compiled
def begin_tricks(table: Record) -> None:
    for seat in range(4):
        if table.hands[seat] & TWO_OF_CLUBS:
            kit.begin_trick(table, seat)


@compiled
def begin_deal(table: Record) -> None:
    for seat in range(4):
        table.passed[seat] = table.points[seat] = 0
    table.stage = table.way if table.way < 4 else table.deal & 3
    table.to_pass = 12 if places_passed(table) else 0
    kit.begin_trick(table, table.turn)
    if not table.to_pass:
        begin_tricks(table)


@compiled
def legal_moves(table: Record) -> int:
    return preferring(kit.follow_suit(table), -1 if table.to_pass else ~barred(table))


@compiled
def choose_to_pass(table: Record, card: int) -> None:
    kit.discard(table, card)
    table.passed[table.turn] |= kit.only(card)
    table.to_pass -= 1
    if table.to_pass % 3 == 0:
        table.turn = kit.left_of(table, table.turn)
    if not table.to_pass:
        for seat in range(4):
            for index in range(3):
                card = kit.nth(table.passed[seat], index)
                kit.pass_card(table, seat, seat + places_passed(table) & 3, card)
        begin_tricks(table)


@compiled
def play(table: Record, card: int) -> None:
    if table.to_pass:
        choose_to_pass(table, card)
        return
    if kit.holds(barred(table), card):
        table.lacks[table.turn] |= table.pack & ~barred(table)
    if kit.play_to_trick(table, card):
        taker, points = table.taker, points_in(table.trick)
        table.points[taker] += points
        table.chips[taker] -= points
        for seat in range(4 if points and table.points[taker] == MOON else 0):
            table.chips[seat] += MOON if seat == taker else -MOON
        kit.begin_trick(table, taker)
        if not table.hands[taker]:
            kit.end_deal(table, -1)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_trick(table, observer, view)
    kit.observe_match(table, observer, view, -1)
    view.stage, view.passing, view.pass_to = table.stage, table.to_pass > 0, places_passed(table)
    view.passed = table.passed[observer] & ~table.all_played
    view.received = table.passed[observer - view.pass_to & 3] & view.hand
    view.penalties = PENALTIES & (~table.all_played | table.trick)
    view.at_stake = points_in(table.trick)
    for places in range(4):
        view.points[places] = table.points[observer + places & 3]


@compiled
def is_settled(view: Record) -> bool:
    return not view.penalties


@compiled
def choose(view: Record, legal: int) -> int:
    """Pass and throw the dangerous cards, lead low, and duck."""
    dangers = HIGH_SPADES if view.penalties & QUEEN else 0
    if view.passing:
        return kit.highest_rank(preferring(preferring(legal, dangers), ~kit.whole_suit(3)))
    if not view.trick:
        return kit.lowest_rank(preferring(legal, ~dangers))
    if not legal & kit.whole_suit(view.suit_led):
        legal = preferring(preferring(legal, dangers | HEARTS), dangers)
    is_safe = legal & QUEEN & ~view.winners
    return kit.play_to_lose(view, QUEEN if is_safe else preferring(legal, ~QUEEN))


def middle(rules: HeartsRules, table: Record, latest: int | None, previous: Record) -> kit.Middle:
    way = ("", "to the left", "across", "to the right")[kit.from_python(places_passed, table)]
    passing = f"to pass {kit.counted((table['to_pass'] - 1) % 3 + 1, 'card')} {way}"
    return kit.Middle(
        "Avoid hearts and the Q♠",
        kit.Trick.on(table, latest, previous),
        task=passing if table["to_pass"] else kit.trick_task(table),
        notes={n: kit.counted(p, "point") for n, p in enumerate(table["points"].tolist()) if p},
        facts=["Hearts broken"] * bool(table["all_played"] & PENALTIES),
    )


def hand(table: Record, seat: int) -> kit.Hand:
    is_new = not table["to_pass"] and not table["played"][seat]
    giver = (seat - is_new * kit.from_python(places_passed, table)) % 4
    cards = kit.card_labels(kit.members(table["passed"][giver] * (not table["deal_over"])))
    return kit.Hand(note=cards and f"{'got' if is_new else 'passed'} {cards}")


def rules_text(rules: HeartsRules) -> str:
    return (
        "Hearts: take as few points as you can. A heart is 1, and the queen of spades 13.\n"
        "- First pass three cards: in turn to the left, to the right, across, and not at all, "
        "unless the house rules fix one way.\n"
        "- The two of clubs leads. Follow suit if you can. The highest card of the suit led takes "
        "the trick, and its player leads next.\n"
        "- Unless you hold nothing else, play no points to the first trick, and lead no heart "
        "until a heart or the queen of spades has been played.\n"
        "- Whoever takes all 26 points shoots the moon, and the others get 26 each instead."
    )


def why_not(table: Record, move: int) -> str:
    if not table["trick"]:
        return "Hearts are not broken." if table["all_played"] else "The two of clubs leads."
    return kit.must_follow(table, move) or "No points may be played to the first trick."


def events(step: kit.Step, names: Sequence[str]) -> list[str]:
    taker, told = step.after["taker"], kit.trick_taken(step, names)
    if not told or not (points := step.after["points"][taker] - step.before["points"][taker]):
        return told
    moon = [f"{names[taker]} shot the moon"] * bool(step.after["points"][taker] == MOON)
    return [f"{told[0]} and {kit.counted(points, 'point')}", *moon]


_here = sys.modules[__name__]
GAME = Game(
    name="hearts",
    version=1,
    options=HeartsRules,
    stages={0: "pass left", 1: "pass right", 2: "pass across", 3: "no passing"},
    longest_deal=12 + 52,
    rules=_here,
    observation=_here,
    tips=_here,
    search=_here,
    scene=_here,
    guide=_here,
)
