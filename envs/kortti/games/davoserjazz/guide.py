"""Davoserjazz in words and pictures."""

from collections.abc import Sequence

from kortti.compiling.compiled import Array, Record
from kortti.engine.cards import NUM_RANKS, PASS, SUIT_NAMES, members
from kortti.engine.options import hand_size_in
from kortti.engine.scene import Middle
from kortti.engine.step import Step
from kortti.games.davoserjazz.options import DavoserjazzRules
from kortti.games.sevens import guide as sevens
from kortti.games.sevens import scene as sevens_scene
from kortti.games.sevens.rules import SEVENS_DEAL
from kortti.games.tricks import rules as tricks
from kortti.games.tricks import scene as tricks_scene
from kortti.text.words import card_labels, counted

_NO_PASSING = "Nobody passes in a deal of tricks"


def middle(
    rules: DavoserjazzRules, table: Record, latest: int | None, previous: Record | None
) -> Middle:
    kind = sevens_scene if table["stage"] == SEVENS_DEAL else tricks_scene
    return kind.middle(rules, table, latest, previous)


def rules_text(rules: DavoserjazzRules) -> str:
    stages = [deal - 1 for deal in rules.deals]
    lines = ["Davoserjazz: end with the most chips. Every penalty goes into one pot."]
    if stages != [SEVENS_DEAL]:
        lines.append(
            "- Tricks have no trumps, and aces are high. The player on the dealer's left leads "
            "first. Follow suit if you can. The highest card of the suit led takes the trick, "
            "and its player pays for it and leads next."
        )
    for number, stage in enumerate(stages, 1):
        if stage == SEVENS_DEAL:
            lines += [f"Deal {number} is a game of sevens.", *sevens.sevens_rules(rules)]
        else:
            lines.append("Deal {}: avoid {} ({}).".format(number, *tricks_scene.PENALTIES[stage]))
    if SEVENS_DEAL not in stages:
        lines.append("- There is no deal of sevens, so the pot is never paid.")
    return "\n".join([*lines, *sevens.pack_rules(rules)])


def why_not(table: Record, move: int) -> str:
    if table["stage"] == SEVENS_DEAL:
        return sevens.why_not(table, move)
    if move == PASS:
        return f"{_NO_PASSING}: play a card."
    following = card_labels(members(table["legal"]))
    return (
        f"You must follow suit: {SUIT_NAMES[table['suit_led']]} were led, and you hold {following}."
    )


def rule_against(table: Record, move: int) -> str:
    if table["stage"] == SEVENS_DEAL:
        return sevens.rule_against(table, move)
    if move == PASS:
        return f"{_NO_PASSING}."
    suit = table["suit_led"]
    if move // NUM_RANKS != suit and {card // NUM_RANKS for card in members(table["legal"])} == {
        suit
    }:
        return f"It must follow suit, and {SUIT_NAMES[suit]} were led."
    return ""


def events(step: Step, names: Sequence[str]) -> list[str]:
    if step.before["stage"] == SEVENS_DEAL:
        return sevens.events(step, names)
    if step.after["trick"]:
        return []
    taker = step.after["taker"]
    penalty = -step.chips_moved[taker]
    paid = f" and paid {counted(penalty, 'chip')}" if penalty else ""
    return [f"{names[taker]} took the trick{paid}"]


def stakes(rules: DavoserjazzRules, stage: int) -> dict[str, int]:
    """What the deals of tricks before it have put in the pot."""
    pot = sum(
        tricks.CHIPS_A_TRICK[kind] * hand_size_in(rules, 0)
        + tricks.CHIPS_A_CARD[kind] * (tricks.PENALTY_CARDS[kind] & rules.pack).bit_count()
        + tricks.CHIPS_FOR_LAST_TRICK[kind]
        for kind in range(stage)
        if kind + 1 in rules.deals
    )
    return {"pot": pot}


def outcomes(start: Record, ends: Array) -> dict[str, Array]:
    kind = int(start["stage"])
    if kind == SEVENS_DEAL:
        return sevens.outcomes(start, ends)
    avoided, paid = tricks_scene.PENALTIES[kind][0], start["chips"][0] - ends["chips"][..., 0]
    if kind in (tricks.NO_KING_OF_CLUBS, tricks.NO_LAST_TRICK):
        return {f"taking {avoided}": paid > 0}
    return {f"{avoided} taken": paid // (tricks.CHIPS_A_TRICK[kind] + tricks.CHIPS_A_CARD[kind])}
