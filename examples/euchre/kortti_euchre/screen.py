"""The scene and the guide, in plain Python."""

from kortti import kit
from kortti.kit import Record

from .rules import BIDDING, DISCARDING, PLAYING, SEATS, EuchreRules, partner

TASKS = ("to bid", "to discard", "to go alone or together")


def middle(
    rules: EuchreRules, table: Record, latest: int | None, previous: Record | None
) -> kit.Middle:
    goal, phase, maker = "Call trumps and take three tricks", table["phase"], table["maker"]
    if phase == BIDDING:
        label = "Turned up" if table["passes"] < SEATS else "Turned down"
        return kit.Middle(goal, kit.Piles([kit.Pile(label, [table["upcard"]])]), task=TASKS[phase])
    notes = {seat: kit.counted(table["tricks"][seat], "trick") for seat in range(SEATS)}
    notes[maker] += ", maker"
    if kit.from_python(kit.is_out, table, partner(maker)):
        notes[partner(maker)] = "sits out"
    task = kit.trick_task(table) if phase == PLAYING else TASKS[phase]
    facts = [f"Trumps are {kit.SUIT_NAMES[kit.from_python(kit.trump_suit, table)]}"]
    return kit.Middle(goal, kit.Trick.on(table, latest, previous), None, task, notes, facts)


def hand(table: Record, seat: int) -> kit.Hand:
    return kit.Hand(kit.suits_in_play(table, seat))


def rules_text(rules: EuchreRules) -> str:
    return (
        "Partners sit opposite. In turn, pass or call the turned card's suit as trumps; the dealer "
        "then takes that card and discards another. If all pass, call another suit or pass again, "
        "but the dealer must call. The caller, or maker, may go alone, without the partner.\n\n"
        "The highest trumps are their jack and the other jack of that colour, which leaves its own "
        "suit. Follow suit if you can. The makers win 1 point from the others for three or four "
        "tricks, 2 for all five and 4 for all five alone. With fewer than three they lose 2."
    )


def why_not(table: Record, move: int) -> str:
    if table["phase"] == BIDDING:
        if table["passes"] < SEATS:
            return "Call the turned card's suit, or pass."
        return "Call a suit that was not turned down. All but the dealer may pass."
    if table["phase"] == DISCARDING:
        return "Discard a card that you were dealt."
    if table["phase"] == PLAYING:
        return kit.must_follow(table, move)
    return "Choose alone or together."


def events(step: kit.Step, names: list[str]) -> list[str]:
    return kit.trick_taken(step, names)
