"""Hearts in words and pictures. This is plain Python, which reads a table as `table["trick"]`."""

from collections.abc import Sequence

from kortti.kit import SUIT_NAMES, Middle, Record, Rules, Step, Trick, counted, whole_suit
from kortti_hearts.rules import ALL_POINTS, PENALTY_CARDS


def middle(rules: Rules, table: Record, latest: int | None, previous: Record | None) -> Middle:
    broken = table["all_played"] & PENALTY_CARDS
    return Middle(
        goal="Avoid hearts (1 each) and the queen of spades (13)",
        cards=Trick.on(table, latest, previous),
        task="to play" if table["trick"] else "to lead" if broken else "to lead; hearts unbroken",
    )


def rules_text(rules: Rules) -> str:
    return (
        "Hearts: take as few points as you can. Each point costs a chip.\n"
        "- A heart is 1 point, and the queen of spades 13.\n"
        "- The two of clubs leads. Follow suit if you can. Aces are high, and the highest card of "
        "the suit led takes the trick. Its player leads next.\n"
        "- Unless you hold nothing else, play no points to the first trick, and lead no heart "
        "until a heart or the queen of spades has been played.\n"
        "- Whoever takes all 26 points shoots the moon: they pay nothing, and the others 26 each."
    )


def why_not(table: Record, move: int) -> str:
    if not table["all_played"]:
        return "The two of clubs leads to the first trick."
    if not table["trick"]:
        return "Hearts are not broken: lead another suit."
    if table["hands"][table["turn"]] & whole_suit(table["suit_led"]):
        return f"You must follow suit: {SUIT_NAMES[table['suit_led']]} were led."
    return "No points may be played to the first trick."


def events(step: Step, names: Sequence[str]) -> list[str]:
    if step.after["trick"]:
        return []
    taker = step.after["taker"]
    points = step.after["points"][taker] - step.before["points"][taker]
    took = f"{names[taker]} took the trick" + (f" and {counted(points, 'point')}" if points else "")
    if points and step.after["points"][taker] == ALL_POINTS:
        return [took, f"{names[taker]} shot the moon: the others pay {ALL_POINTS} each"]
    return [took]
