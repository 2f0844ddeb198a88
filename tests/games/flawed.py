"""The bidding game with one flaw at a time. An option chooses it, so that one compiling serves."""

import random
import sys
from dataclasses import dataclass
from enum import IntEnum

import kortti
from games import bidding
from kortti import kit
from kortti.kit import compiled

Flaw = IntEnum(
    "Flaw",
    "NONE TURN NO_MOVE UNNAMED STAGE NEW_STAGE ENDLESS TWICE LACKS UNFIT UNWRITTEN WRITES LEAK "
    "STALE CHANCE SEED TIPS RESTORE OPTION SCENE_LEAK ATTRIBUTE EVENTS INDEX LOOP RETURN SUM",
    start=0,
)
OWN = ("bonus", "trumps", "trick", "suit_led", "leader", "taker", "best", "flaw", "extra")
TABLE = kit.table_with(**dict.fromkeys(OWN, 1), bids=2, tricks=2)
LAYOUT = kit.layout_with(
    *bidding.LAYOUT.fields[8:-1],
    kit.one_hot("stage", 2, ""),
    kit.number("flaw", 31, ""),
    kit.number("extra", 127, ""),
    kit.number("bonus", 100, ""),
)


@dataclass(frozen=True)
class FlawedRules(bidding.BiddingRules):
    flaw: int = 0

    @property
    def zero_sum(self):
        return self.flaw == Flaw.SUM


@compiled
def begin_deal(table):
    bidding.begin_deal(table)
    table.stage = 9 if table.flaw == Flaw.STAGE else 0
    if table.flaw == Flaw.STALE:
        table.extra = (table.extra + 1) % 100
    if table.flaw == Flaw.CHANCE:
        table.extra = random.randint(0, 100)
    if table.flaw == Flaw.SEED:
        table.extra = table.seed & 63


@compiled
def legal_moves(table):
    if table.flaw == Flaw.NO_MOVE and table.trick:
        return 0
    last_bid = 0 if table.flaw == Flaw.UNNAMED else kit.only(63)
    if table.flaw != Flaw.RETURN:
        return bidding.legal_moves(table) & ~last_bid
    return None


@compiled
def play(table, move):
    if table.flaw == Flaw.ENDLESS:
        return
    bidding.play(table, move)
    if table.flaw == Flaw.TURN:
        table.turn += 2
    if table.flaw == Flaw.NEW_STAGE:
        table.stage = 1
    if table.flaw == Flaw.TWICE:
        table.hands[0] |= table.trick
    if table.flaw == Flaw.LACKS:
        table.lacks[0] = kit.FULL_PACK
    if table.flaw == Flaw.INDEX:
        table.tricks[move] = 0
    while table.flaw == Flaw.LOOP:
        table.extra += 1


@compiled
def observe(table, observer, view):
    bidding.observe(table, observer, view)
    view.flaw, view.stage = table.flaw, table.stage
    view.bonus = 0 if table.flaw == Flaw.OPTION else table.bonus
    if table.flaw != Flaw.UNWRITTEN or table.trick:
        view.extra = table.extra
    if table.flaw == Flaw.UNFIT:
        view.extra = 128
    if table.flaw == Flaw.WRITES:
        table.extra += 1
    if table.flaw == Flaw.LEAK:
        view.extra = kit.count(table.hands[1 - observer] & kit.whole_suit(table.trumps))


@compiled
def choose(view, legal):
    return kit.lowest(view.hand if view.flaw == Flaw.TIPS else legal)


@compiled
def restore(view, table):
    table.flaw, table.extra, table.bonus = view.flaw, view.extra, view.bonus
    bids_second = view.bid[0] == bidding.NO_BID != view.bid[1]
    table.trick, table.leader = view.trick, view.trick != 0 or bids_second
    table.best, table.taker = kit.highest(view.trick), table.leader
    table.suit_led = kit.suit_of(max(table.best, 0))
    table.trumps = 0 if view.flaw == Flaw.RESTORE else view.trumps
    for seat in range(2):
        table.bids[seat], table.tricks[seat] = view.bid[seat], view.tricks[seat]
    return True


def middle(rules, table, latest, previous):
    goal = str(table["hands"][1]) if rules.flaw == Flaw.SCENE_LEAK else ""
    if rules.flaw == Flaw.ATTRIBUTE:
        goal = str(table.trumps)
    return kit.Middle(goal, kit.Trick.on(table, latest, previous))


def events(step, names):
    return "a move" if step.after["flaw"] == Flaw.EVENTS else []


ME = sys.modules[__name__]
GAME = kortti.Game(
    name="flawed",
    options=FlawedRules,
    actions=bidding.GAME.actions[:-1],
    stages={0: "first", 1: "second"},
    longest_deal=24,
    **dict.fromkeys(("rules", "observation", "tips", "search", "scene", "guide"), ME),
)
