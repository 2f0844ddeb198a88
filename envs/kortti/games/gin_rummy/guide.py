"""Gin Rummy in words and pictures."""

from collections.abc import Sequence
from itertools import groupby

from kortti import kit
from kortti.games.gin_rummy import melds
from kortti.games.gin_rummy.rules import DISCARD, KNOCK, KNOCKING, MOST_UPCARDS, WALL, GinRules
from kortti.kit import NO_CARD, NOBODY, Pile, Record, from_python

_TASKS = (
    "to take the upcard, or pass",
    "to take the upcard, or pass",
    "to draw from the stock",
    "to draw from the stock, or take the upcard",
    "to discard",
    "to discard for the knock",
    "to knock with the upcard, or pass",
)


def _rank(card: int) -> int:
    return (card + 1) % 13


def _by_rank(cards: int) -> list[int]:
    return sorted(kit.members(cards), key=_rank)


def _melds(sets: int, runs: int) -> list[list[int]]:
    in_order = enumerate(sorted(_by_rank(runs), key=lambda card: card // 13))
    stretches = groupby(in_order, lambda pair: (pair[1] // 13, _rank(pair[1]) - pair[0]))
    return [list(same) for _, same in groupby(_by_rank(sets), _rank)] + [
        [card for _, card in stretch] for _, stretch in stretches
    ]


def _after_knock(table: Record, seat: int) -> tuple[list[list[int]], list[int], list[int]]:
    """A seat's melds, lay-offs and deadwood."""
    left, sets = int(table["unmelded"][seat]), int(table["sets"][seat])
    rest = int(table["hands"][seat]) & ~left & ~sets
    runs = from_python(melds.runs_in, rest)
    return _melds(sets, runs), _by_rank(rest & ~runs), _by_rank(left)


def _laid_out(table: Record, seat: int, owner: str) -> list[Pile]:
    melded, laid_off, left = _after_knock(table, seat)
    value = from_python(melds.value, table["unmelded"][seat])
    return [
        *(Pile(f"{owner} meld", meld, is_small=True) for meld in melded),
        Pile("Laid off", laid_off, is_small=True),
        Pile(f"{owner} deadwood {value}", left, is_small=True),
    ]


def _told(table: Record, seat: int, name: str) -> list[str]:
    melded, laid_off, _ = _after_knock(table, seat)
    return [
        f"{name} {verb} {', '.join(' '.join(map(kit.card_label, group)) for group in groups)}"
        for verb, groups in (("melded", melded), ("laid off", [laid_off]))
        if any(groups)
    ]


def middle(rules: GinRules, table: Record, latest: int | None, previous: Record) -> kit.Middle:
    if (knocker := table["knocker"]) != NOBODY:
        piles = _laid_out(table, knocker, "Knocker's") + _laid_out(table, 1 - knocker, "Defender's")
    else:
        upcard = [] if table["upcard"] == NO_CARD else [int(table["upcard"])]
        buried = _by_rank(table["all_played"] & ~sum(1 << card for card in upcard))
        piles = [
            Pile("Stock", face_down=from_python(kit.stock_size, table)),
            Pile("Upcard", upcard),
            Pile("Discards", buried, is_small=True),
        ]
    return kit.Middle(
        f"Meld, and knock with {rules.knock_card} or less",
        kit.Piles([pile for pile in piles if pile.cards or not pile.is_small]),
        task=_TASKS[table["phase"]],
    )


def hand(table: Record, seat: int) -> kit.Hand:
    cards = int(table["hands"][seat])
    left, sets = from_python(melds.arranged, cards)
    note = f"deadwood {from_python(melds.value, left)}" if table["knocker"] == NOBODY else ""
    return kit.Hand([*_melds(sets, cards & ~left & ~sets), _by_rank(left)], note)


def rules_text(rules: GinRules) -> str:
    return (
        "Gin Rummy: make melds, which are three or four of a rank, or runs of three or more in a "
        "suit. Aces are low. Your other cards are deadwood: aces 1, pictures 10.\n"
        "- The first upcard is offered to both players. Then each in turn draws from the stock or "
        "takes the upcard, and discards.\n"
        f"- If a discard can leave you {rules.knock_card} or less, you may knock before it. The "
        "other player lays cards off on your melds, and you score the difference in deadwood.\n"
        f"- With no deadwood you have gin: {rules.gin_bonus} more, and no laying off. If the other "
        f"player has less than you, they score the difference and {rules.undercut_bonus}.\n"
        "- With two cards left in the stock, you may only knock with the upcard, or end the deal. "
        "Nobody scores then, nor if both players in a row put back the upcard."
    )


def why_not(table: Record, move: int) -> str:
    phase = table["phase"]
    if (move == KNOCK and phase in (DISCARD, WALL)) or (move < kit.NUM_CARDS and phase == KNOCKING):
        return f"That would leave more than {table['knock_card']} in deadwood."
    return f"You are {_TASKS[table['phase']]}."


def events(step: kit.Step, names: Sequence[str]) -> list[str]:
    table, knocker = step.after, step.after["knocker"]
    if knocker == NOBODY:
        cause = "the upcard was put back twice" if step.move < kit.NUM_CARDS else "the stock is out"
        cause = f"{MOST_UPCARDS} upcards were taken" if table["upcards"] == MOST_UPCARDS else cause
        return [f"nobody scores, as {cause}"] * step.ends_deal
    own, other = (from_python(melds.value, table["unmelded"][n]) for n in (knocker, 1 - knocker))
    result = f"knocked with {own}" if own else "went gin"
    winner = names[knocker if other >= own else 1 - knocker]
    score = f"{winner} {'scored' if other >= own else 'undercut, for'} {max(step.chips_moved)}"
    shown = [line for seat in (knocker, 1 - knocker) for line in _told(table, seat, names[seat])]
    return [f"{names[knocker]} {result} against {other}", *shown, score]
