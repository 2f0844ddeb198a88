"""Spades for two pairs, with nil and bags. Each partner receives the team's points."""

import sys
from collections.abc import Sequence

from kortti import Game, kit
from kortti.kit import NO_BID, Record, compiled, count

SPADES, NIL, MOST_BAGS, HOPELESS = kit.whole_suit(3), 0, 10, -500
ACE, KING, QUEEN = 1 << 12, 1 << 11, 1 << 10

TABLE = kit.table_with(**kit.BID_FIELDS, target=1, bags=2)
LAYOUT = kit.layout_with(
    *kit.bid_view(13, seats=4),
    kit.number("needed", 13, "The tricks that the observer's side and the other still need.", 2),
    kit.number("bags", MOST_BAGS - 1, "The bags of those two sides from earlier deals.", 2),
    kit.match_view(4),
)


class SpadesRules(kit.MatchRules):
    seats, teams = (4,), ((0, 2), (1, 3))


@compiled
def contract(table: Record, side: int) -> int:
    return max(table.bids[side], 0) + max(table.bids[side + 2], 0)


@compiled
def overtricks(table: Record, side: int) -> int:
    return table.tricks[side] + table.tricks[side + 2] - contract(table, side)


@compiled
def begin_episode(table: Record) -> None:
    table.bags[0] = table.bags[1] = 0


@compiled
def begin_deal(table: Record) -> None:
    kit.set_trumps(table, 3)
    kit.begin_bidding(table)


@compiled
def barred(table: Record) -> int:
    return 0 if table.trick or table.all_played & SPADES else SPADES


@compiled
def legal_moves(table: Record) -> tuple[int, int]:
    if kit.is_bidding(table):
        return 0, kit.bids_up_to(13 - contract(table, table.turn & 1))
    return kit.preferring(kit.follow_suit(table), ~barred(table)), 0


@compiled
def score(table: Record, side: int) -> int:
    over = overtricks(table, side)
    points = 10 * contract(table, side) + over if over >= 0 else -10 * contract(table, side)
    for seat in (side, side + 2):
        if table.bids[seat] == NIL:
            points += -100 if table.tricks[seat] else 100
    penalties, table.bags[side] = divmod(table.bags[side] + max(over, 0), MOST_BAGS)
    return points - 100 * penalties


@compiled
def play(table: Record, move: int) -> None:
    if move < kit.NUM_CARDS and kit.holds(barred(table), move):
        table.lacks[table.turn] |= table.pack & ~SPADES
    if kit.bid_or_play(table, move):
        for side in range(2):
            kit.pay_team(table, side, score(table, side))
        kit.end_deal(table, 1)
        if max(table.chips[0], table.chips[1]) <= HOPELESS:
            kit.make_last_deal(table)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_bids(table, observer, view)
    kit.observe_match(table, observer, view, 1)
    for places in range(2):
        side = observer + places & 1
        view.needed[places], view.bags[places] = max(-overtricks(table, side), 0), table.bags[side]


@compiled
def choose_bid(view: Record) -> int:
    """Count guarded honours, long spades and ruffs. Go nil with low cards, unless partner has."""
    spades, tenths, is_low = count(view.hand & SPADES), 0, True
    for suit in range(4):
        ranks = kit.ranks_in(view.hand, suit)
        length = count(ranks)
        tenths += 10 * (ranks & ACE != 0) + 8 * (ranks & KING != 0 and length > 1)
        tenths += (7 if suit == 3 else 3) * (ranks & QUEEN != 0 and length > 2)
        tenths += 10 * max(spades - 3, 0) if suit == 3 else 6 * max(min(2 - length, spades - 1), 0)
        is_low &= count(ranks & 0b11111) >= (min(length, 2) if ranks >= QUEEN else min(length, 1))
    if is_low and tenths <= 10 and spades <= 3 and (view.hand & SPADES) >> 39 < QUEEN >> 1:
        return NIL if view.bids[2] != NIL else 1
    return max((tenths + 4) // 10, 1)


@compiled
def choose(view: Record, legal: tuple[int, int]) -> int:
    cards, bids = legal
    if bids:
        return kit.NUM_CARDS + min(choose_bid(view), kit.highest(bids))
    is_covering = view.bids[2] == NIL and not view.tricks[2]
    if view.bids[0] == NIL and not view.tricks[0]:
        return kit.play_to_lose(view, cards)
    if is_covering and not view.trick:
        return kit.highest_rank(cards)
    if view.trick and view.bids[view.taker] == NIL and view.taker != 2:
        return kit.play_to_lose(view, cards)
    is_sure = count(view.trick) == 3 or kit.top_cards(view, kit.only(view.best_card)) != 0
    if view.trick and view.taker == 2 and is_sure and not is_covering:
        return kit.play_low(view, cards)
    can_set = 0 < view.needed[1] >= count(view.hand) - 2
    if view.needed[0] or is_covering or can_set:
        return kit.play_to_win(view, cards)
    return kit.play_to_lose(view, cards)


def middle(rules: SpadesRules, table: Record, latest: int | None, previous: Record) -> kit.Middle:
    notes = kit.bid_notes(table, "nil")
    for seat in range(4):
        if bags := table["bags"][seat % 2]:
            notes[seat] = ", ".join(filter(None, [notes.get(seat), kit.counted(bags, "bag")]))
    return kit.Middle(
        "Make your bid",
        kit.Trick.on(table, latest, previous),
        task="to bid" if table["bids"][table["dealer"]] == NO_BID else kit.trick_task(table),
        notes=notes,
        facts=["Spades broken" if table["all_played"] & SPADES else "Spades are trumps"],
    )


def rules_text(rules: SpadesRules) -> str:
    return (
        "Spades: you and the player opposite try to take the tricks that you bid together.\n"
        "- Each bids once. Partners may bid 13 between them. A bid of 0 is nil.\n"
        "- Follow suit if you can. Spades are trumps, and may not be led until one has been "
        "played, unless you hold nothing else.\n"
        "- A side that makes its bid gets 10 for each trick bid, and 1 for each extra trick, "
        "called a bag. Otherwise it loses 10 for each trick bid. Every ten bags cost 100.\n"
        "- Nil wins 100 if its bidder takes no trick, and otherwise loses 100."
    )


def why_not(table: Record, move: int) -> str:
    if table["bids"][table["dealer"]] == NO_BID:
        return "Bid first." if move < kit.NUM_CARDS else "Partners may bid 13 between them."
    if move >= kit.NUM_CARDS:
        return "The bidding is over."
    return kit.must_follow(table, move) or "Spades are not broken."


def events(step: kit.Step, names: Sequence[str]) -> list[str]:
    bids, tricks = step.after["bids"], step.after["tricks"]
    return kit.trick_taken(step, names) + [
        f"{names[side]} and {names[side + 2]} bid {bids[side] + bids[side + 2]}, took "
        f"{tricks[side] + tricks[side + 2]} and scored {step.chips_moved[side]}"
        for side in range(2 * step.ends_deal)
    ]


_here = sys.modules[__name__]
GAME = Game(
    name="spades",
    options=SpadesRules,
    actions=kit.bid_actions(13),
    synonyms={"nil": "bid 0"} | {str(tricks): f"bid {tricks}" for tricks in range(14)},
    longest_deal=4 + 52,
    rules=_here,
    observation=_here,
    tips=_here,
    scene=_here,
    guide=_here,
)
