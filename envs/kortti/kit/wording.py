"""Plain Python for the scenes and guides of games with tricks, bids or bets."""

from collections.abc import Sequence
from itertools import groupby

from kortti.compiling.compiled import Record
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, SUIT_NAMES, members
from kortti.engine.scene import Middle, Pile, Piles
from kortti.engine.step import Step
from kortti.kit.bidding import NO_BID


def must_follow(table: Record, move: int) -> str:
    """Why following suit bars a card that is held, or "" if it does not."""
    if move >= NUM_CARDS or not table["trick"] or table["legal"] == table["hands"][table["turn"]]:
        return ""
    led, trumps = int(table["suit_led"]), int(table["_trumps"][0])
    is_trumps = trumps and led == table["_trump_suit"]
    cards = trumps if is_trumps else (1 << NUM_RANKS) - 1 << NUM_RANKS * led & ~trumps
    name = SUIT_NAMES[led] if led < len(SUIT_NAMES) else "trumps"
    is_barred = table["legal"] & cards and not cards >> move & 1
    return f"You must follow suit: {name} were led." if is_barred else ""


def trick_taken(step: Step, names: Sequence[str]) -> list[str]:
    """Who took the trick, if the step completed one."""
    is_taken = step.move < NUM_CARDS and step.before["trick"] and not step.after["trick"]
    return [f"{names[step.after['taker']]} took the trick"] if is_taken else []


def suits_in_play(table: Record, seat: int) -> list[list[int]]:
    """A seat's cards by suit, with the trumps last and in their order."""
    hand, promoted = int(table["hands"][seat]), int(table["_promoted"])
    order: list[int] = []
    while promoted:
        order, promoted = [promoted % 64 - 1, *order], promoted // 64
    trumps = members(hand & int(table["_trumps"][0]))
    plain = groupby((c for c in members(hand) if c not in trumps), lambda c: c // NUM_RANKS)
    trumps.sort(key=lambda card: order.index(card) if card in order else -1)
    return [*(list(suit) for _, suit in plain), trumps]


def trick_task(table: Record) -> str:
    return "to play" if table["trick"] else "to lead"


def bid_notes(table: Record, nothing: str = "0") -> dict[int, str]:
    """By seat that has bid. `nothing` is the word for a bid of no tricks."""
    is_playing = table["bids"][table["dealer"]] != NO_BID
    return {
        seat: f"bid {bid or nothing}" + f", took {table['tricks'][seat]}" * bool(is_playing)
        for seat, bid in enumerate(table["bids"].tolist())
        if bid != NO_BID
    }


def betting_middle(goal: str, table: Record, board: int = 0, to_come: int = 0) -> Middle:
    """`board` is the set of the cards that are turned up, and `to_come` counts the others."""
    stakes = table["stakes"][: table["players"]].tolist()
    owed = max(stakes) - stakes[table["turn"]]
    return Middle(
        goal,
        Piles([Pile("Board", members(board), to_come)] if board or to_come else []),
        pot=sum(stakes) * (not table["deal_over"]),
        task=f"to act, with {owed} to call" if owed else "to act",
        notes={
            seat: "folded" if table["_out"][0] >> seat & 1 else f"put in {stake}"
            for seat, stake in enumerate(stakes)
        },
    )
