"""The game of sevens in words."""

from collections.abc import Sequence

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.cards import FULL_PACK, NUM_CARDS, NUM_RANKS, PASS, SEVEN, SUIT_NAMES, members
from kortti.engine.step import Step
from kortti.games.sevens.options import FanTanRules
from kortti.games.sevens.rules import CHIPS_A_PASS, playable
from kortti.text.words import card_label, card_labels, counted, ordinal


def rules_text(rules: FanTanRules) -> str:
    return "\n".join(["Fan-Tan: be first out of cards.", *sevens_rules(rules), *pack_rules(rules)])


def sevens_rules(rules: FanTanRules) -> list[str]:
    assert rules.payout is not None
    if len(rules.payout) == 1:
        shares = "The first player out of cards takes the pot."
    else:
        weights = " : ".join(map(str, rules.payout))
        shares = f"The first {len(rules.payout)} players out of cards share the pot as {weights}."
    ends = "ace to the king" if rules.ace_low else "lowest card to the ace"
    return [
        "- The player on the dealer's left starts. On your turn play a seven, or a card next to "
        f"its suit's row on the table. A row runs from the {ends}.",
        "- If you can play, you must. If you cannot, you pass and pay "
        f"{counted(CHIPS_A_PASS, 'chip')} into the pot.",
        f"- {shares}",
    ]


def pack_rules(rules: FanTanRules) -> list[str]:
    lines = []
    if removed := members(FULL_PACK & ~rules.pack):
        lines.append(f"- Not in the pack: {' '.join(map(card_label, removed))}.")
    if rules.games > 1:
        lines.append(f"- There are {rules.games} games, and what is left in the pot carries over.")
    return lines


def why_not(table: Record, move: int) -> str:
    if move == PASS:
        return f"You may pass only when you cannot play, and {_fitting(table)}."
    return f"{_misfit(table, move)}; {_fitting(table)}."


def rule_against(table: Record, move: int) -> str:
    if move == PASS:
        return "A player who can play may not pass."
    return "" if _fits(table, move) else f"{_misfit(table, move)}."


def _fits(table: Record, card: int) -> bool:
    rows, pack = int(table["all_played"]), int(table["pack"])
    return bool(playable(rows, pack, bool(table["ace_low"])) >> card & 1)


def _misfit(table: Record, card: int) -> str:
    suit = card // NUM_RANKS
    seven = NUM_RANKS * suit + SEVEN
    if table["all_played"] >> seven & 1:
        return f"{card_label(card)} is not next to the row of {SUIT_NAMES[suit]}"
    return f"The row of {SUIT_NAMES[suit]} must start with {card_label(seven)}"


def _fitting(table: Record) -> str:
    legal = members(table["legal"])
    return "you must pass" if legal == [PASS] else f"you can play {card_labels(legal)}"


def events(step: Step, names: Sequence[str]) -> list[str]:
    places = step.after["place"].tolist()
    if not places[step.seat]:
        return []
    told = [f"{names[step.seat]} went out {ordinal(places[step.seat])}"]
    if step.ends_deal:
        paid = sorted((place, seat) for seat, place in enumerate(places) if place)
        told += [
            f"{names[seat]} took {counted(step.chips_moved[seat], 'chip')} from the pot"
            for _, seat in paid
        ]
    return told


def stakes(rules: FanTanRules, stage: int) -> dict[str, int]:
    return {"pot": 0}


def outcomes(start: Record, ends: Array) -> dict[str, Array]:
    place, found = ends["place"][..., 0], {}
    if not start["places_filled"]:
        found["going out first"] = place == 1
    if start["places_paid"] > 1:
        found["sharing the pot"] = place > 0
    return found | {"cards left": (ends["hands"][..., :1] >> np.arange(NUM_CARDS) & 1).sum(axis=-1)}
