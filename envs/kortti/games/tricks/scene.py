"""The middle of a table of tricks."""

from kortti.compiling.compiled import Record
from kortti.engine.options import Rules
from kortti.engine.scene import Middle, Trick
from kortti.games.tricks import rules as tricks
from kortti.text.words import counted

# By kind of deal: what to avoid, and its price.
PENALTIES = (
    ("tricks", f"{counted(tricks.CHIPS_A_TRICK[tricks.NO_TRICKS], 'chip')} each"),
    ("clubs", f"{counted(tricks.CHIPS_A_CARD[tricks.NO_CLUBS], 'chip')} each"),
    ("queens", f"{counted(tricks.CHIPS_A_CARD[tricks.NO_QUEENS], 'chip')} each"),
    ("the king of clubs", counted(tricks.CHIPS_A_CARD[tricks.NO_KING_OF_CLUBS], "chip")),
    ("the last trick", counted(tricks.CHIPS_FOR_LAST_TRICK[tricks.NO_LAST_TRICK], "chip")),
)


def middle(rules: Rules, table: Record, latest: int | None, previous: Record | None) -> Middle:
    avoid, price = PENALTIES[table["stage"]]
    return Middle(
        goal=f"Avoid {avoid}: {price}",
        cards=Trick.on(table, latest, previous),
        pot=int(table["pot"]),
        task="to play" if table["trick"] else "to lead",
    )
