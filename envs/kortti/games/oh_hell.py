"""Oh Hell: a card is turned for trumps, and each seat tries to take exactly what it bids."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from kortti import Game, kit
from kortti.kit import MAX_PLAYERS, NO_BID, Record, compiled, count

BONUS, MOST_TRICKS, USUAL_SIZE = 10, 17, 10

TABLE = kit.table_with(**kit.BID_FIELDS, target=1, turned=1)
LAYOUT = kit.layout_with(
    *kit.bid_view(MOST_TRICKS),
    kit.one_card("turned", "The card that made trumps."),
    kit.number("needed", MOST_TRICKS, "The tricks that the observer still needs."),
    kit.flag("exact", "Whether it has taken just what it bid."),
    kit.match_view(),
)


@dataclass(frozen=True)
class OhHellRules(kit.MatchRules):
    hand_sizes: tuple[int, ...] | None = field(
        default=None, metadata={"help": "The cards in a hand, deal by deal, such as 3 2 1 2 3."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        most = (kit.NUM_CARDS - 1) // self.num_players
        given = (min(USUAL_SIZE, most),) if self.hand_sizes is None else self.hand_sizes
        self.keep(hand_sizes=kit.whole_numbers("hand_sizes", given, 1, most, longest=64))

    @property
    def hand_size(self) -> Sequence[int]:
        return self.hand_sizes or ()

    @property
    def deals_without_target(self) -> int:
        return len(self.hand_size)


@compiled
def begin_deal(table: Record) -> None:
    table.turned = kit.turn_up(table)
    kit.set_trumps(table, kit.suit_of(table.turned))
    kit.begin_bidding(table)


@compiled
def legal_moves(table: Record) -> tuple[int, int]:
    if not kit.is_bidding(table):
        return kit.follow_suit(table), 0
    unbid = table.hand_size
    for seat in range(MAX_PLAYERS):
        unbid -= max(table.bids[seat], 0)
    hook = kit.only(unbid) if table.turn == table.dealer and unbid >= 0 else 0
    return 0, kit.bids_up_to(table.hand_size) & ~hook


@compiled
def play(table: Record, move: int) -> None:
    if kit.bid_or_play(table, move):
        for seat in range(table.players):
            tricks = table.tricks[seat]
            table.chips[seat] += tricks + BONUS * (tricks == table.bids[seat])
        kit.end_deal(table, 1)


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_bids(table, observer, view)
    kit.observe_match(table, observer, view, 1)
    needed = table.bids[observer] - table.tricks[observer]
    view.turned, view.needed, view.exact = table.turned, max(needed, 0), needed == 0


@compiled
def expected_tricks(view: Record) -> float:
    """A card wins if no higher one was dealt, and a plain one only if it is led and not ruffed."""
    cards, tricks = view.hand, 0.0
    undealt = 1 - count(view.hand) * (view.players - 1) / count(view.unseen)
    while cards:
        card, cards = kit.lowest(cards), kit.without_lowest(cards)
        higher = count(view.unseen & kit.above(card))
        if kit.holds(view.trumps, card):
            tricks += (0.8 + 0.2 * undealt - 0.015 * view.players) ** higher
        else:
            tricks += (0.35 + 0.65 * undealt) ** higher * (1.1 - 0.06 * view.players - undealt / 2)
    return tricks


@compiled
def choose(view: Record, legal: tuple[int, int]) -> int:
    cards, bids = legal
    if cards:
        return kit.play_to_lose(view, cards) if view.exact else kit.play_to_win(view, cards)
    tricks = expected_tricks(view)
    bid = int(tricks + 0.5)
    if not kit.holds(bids, bid):
        bid += -1 if bid and (tricks < bid or not kit.holds(bids, bid + 1)) else 1
    return kit.NUM_CARDS + bid


def middle(rules: OhHellRules, table: Record, latest: int | None, previous: Record) -> kit.Middle:
    bid = table["bids"].clip(0).sum()
    return kit.Middle(
        "Bid exactly",
        kit.Trick.on(table, latest, previous),
        task="to bid" if table["bids"][table["dealer"]] == NO_BID else kit.trick_task(table),
        notes=kit.bid_notes(table),
        facts=[f"Trumps {kit.card_label(table['turned'])}", f"{bid} of {table['hand_size']} bid"],
    )


def rules_text(rules: OhHellRules) -> str:
    return (
        "Oh Hell: take exactly as many tricks as you bid.\n"
        "- A card is turned up, and its suit is trumps. Each player bids once. The dealer bids "
        "last, and may not make the bids add up to the number of tricks.\n"
        "- Follow suit if you can. The highest trump takes the trick, or else the highest card of "
        "the suit led.\n"
        "- Each trick is a point, and making your bid exactly is 10 more."
    )


def why_not(table: Record, move: int) -> str:
    if table["bids"][table["dealer"]] != NO_BID:
        return kit.must_follow(table, move) or "The bidding is over."
    if move - kit.NUM_CARDS > table["hand_size"]:
        return f"This deal has only {kit.counted(table['hand_size'], 'trick')}."
    return "Bid first." if move < kit.NUM_CARDS else "The dealer may not make the bids add up."


def events(step: kit.Step, names: Sequence[str]) -> list[str]:
    told, is_exact = kit.trick_taken(step, names), step.after["bids"] == step.after["tricks"]
    exact = " and ".join(name for seat, name in enumerate(names) if is_exact[seat])
    return told + [f"{exact or 'nobody'} made the bid"] * step.ends_deal


_here = sys.modules[__name__]
GAME = Game(
    name="oh_hell",
    options=OhHellRules,
    actions=kit.bid_actions(MOST_TRICKS),
    synonyms={str(tricks): f"bid {tricks}" for tricks in range(MOST_TRICKS + 1)},
    longest_deal=MAX_PLAYERS + 51,
    rules=_here,
    observation=_here,
    tips=_here,
    scene=_here,
    guide=_here,
)
