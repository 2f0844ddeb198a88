"""Davoserjazz in words and pictures."""

from collections.abc import Sequence

from kortti.core.cards import PASS, SUIT_NAMES, members
from kortti.core.compiled import Record
from kortti.core.scene import Middle
from kortti.core.step import Step
from kortti.core.words import card_labels, counted
from kortti.games.davoserjazz.options import DavoserjazzRules
from kortti.games.sevens import guide as sevens
from kortti.games.sevens import scene as sevens_scene
from kortti.games.sevens.rules import SEVENS_DEAL
from kortti.games.tricks import scene as tricks_scene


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
        return "Nobody passes in a deal of tricks: play a card."
    following = card_labels(members(table["legal"]))
    return (
        f"You must follow suit: {SUIT_NAMES[table['suit_led']]} were led, and you hold {following}."
    )


def events(step: Step, names: Sequence[str]) -> list[str]:
    if step.before["stage"] == SEVENS_DEAL:
        return sevens.events(step, names)
    if step.after["trick"]:
        return []
    taker = step.after["taker"]
    penalty = -step.chips_moved[taker]
    paid = f" and paid {counted(penalty, 'chip')}" if penalty else ""
    return [f"{names[taker]} took the trick{paid}"]
