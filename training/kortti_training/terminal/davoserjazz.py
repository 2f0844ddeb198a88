"""Davoserjazz in words."""

from collections.abc import Sequence

from kortti.cards import PASS, SUIT_NAMES, members
from kortti.compiled import Record
from kortti.games.davoserjazz import SEVENS_DEAL
from kortti.games.davoserjazz_options import DavoserjazzRules
from kortti.records import Step
from kortti.render.davoserjazz import PENALTIES
from kortti.render.words import card_labels, counted
from kortti_training.terminal import fan_tan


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
            lines += [f"Deal {number} is a game of sevens.", *fan_tan.sevens_rules(rules)]
        else:
            lines.append("Deal {}: avoid {} ({}).".format(number, *PENALTIES[stage]))
    if SEVENS_DEAL not in stages:
        lines.append("- There is no deal of sevens, so the pot is never paid.")
    return "\n".join([*lines, *fan_tan.pack_rules(rules)])


def why_not(table: Record, move: int) -> str:
    if table["stage"] == SEVENS_DEAL:
        return fan_tan.why_not(table, move)
    if move == PASS:
        return "Nobody passes in a deal of tricks: play a card."
    following = card_labels(members(table["legal"]))
    return (
        f"You must follow suit: {SUIT_NAMES[table['suit_led']]} were led, and you hold {following}."
    )


def events(step: Step, names: Sequence[str]) -> list[str]:
    if step.before["stage"] == SEVENS_DEAL:
        return fan_tan.events(step, names)
    if step.after["trick"]:
        return []
    taker = step.after["taker"]
    penalty = -step.chips_moved[taker]
    paid = f" and paid {counted(penalty, 'chip')}" if penalty else ""
    return [f"{names[taker]} took the trick{paid}"]
