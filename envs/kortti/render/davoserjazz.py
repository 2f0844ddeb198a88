"""The middle of a Davoserjazz table: the trick, or in the last deal the rows of sevens."""

from kortti.cards import members
from kortti.compiled import Record
from kortti.games import tricks
from kortti.games.davoserjazz import SEVENS_DEAL
from kortti.games.davoserjazz_options import DavoserjazzRules
from kortti.render import fan_tan
from kortti.render.scene import Middle, Trick
from kortti.render.words import counted

# By kind of deal: what to avoid, and its price.
PENALTIES = (
    ("tricks", f"{counted(tricks.CHIPS_A_TRICK[tricks.NO_TRICKS], 'chip')} each"),
    ("clubs", f"{counted(tricks.CHIPS_A_CARD[tricks.NO_CLUBS], 'chip')} each"),
    ("queens", f"{counted(tricks.CHIPS_A_CARD[tricks.NO_QUEENS], 'chip')} each"),
    ("the king of clubs", counted(tricks.CHIPS_A_CARD[tricks.NO_KING_OF_CLUBS], "chip")),
    ("the last trick", counted(tricks.CHIPS_FOR_LAST_TRICK[tricks.NO_LAST_TRICK], "chip")),
)


def middle(
    rules: DavoserjazzRules, table: Record, latest: int | None, previous: Record | None
) -> Middle:
    if table["stage"] == SEVENS_DEAL:
        return fan_tan.middle(rules, table, latest, previous)
    cards, leader = int(table["trick"]), int(table["leader"])
    if not cards and latest is not None and previous is not None:
        cards, leader = int(previous["trick"]) | 1 << latest, int(previous["leader"])
    seats = [(leader + offset) % rules.num_players for offset in range(rules.num_players)]
    plays = [(seat, card) for seat in seats for card in members(table["played"][seat] & cards)]
    avoid, price = PENALTIES[table["stage"]]
    return Middle(
        goal=f"Avoid {avoid}: {price}",
        cards=Trick(plays, int(table["taker"]), complete=len(plays) == len(seats)),
        pot=int(table["pot"]),
        task="to play" if table["trick"] else "to lead",
    )
