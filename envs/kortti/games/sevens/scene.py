"""The middle of a table of sevens: a row for each suit."""

from kortti.compiling.compiled import Record
from kortti.engine.cards import ACE, NUM_RANKS, SEVENS, TWOS
from kortti.engine.scene import Middle, Rows
from kortti.games.sevens.options import FanTanRules
from kortti.games.sevens.rules import CHIPS_A_PASS
from kortti.text.words import counted, ordinal


def middle(
    rules: FanTanRules, table: Record, latest: int | None, previous: Record | None
) -> Middle:
    order = (ACE, *range(ACE)) if rules.ace_low else range(NUM_RANKS)
    ranks = tuple(rank for rank in order if rules.pack & TWOS << rank)
    places = enumerate(table["place"].tolist())
    return Middle(
        goal=f"Sevens: go out first; a pass costs {counted(CHIPS_A_PASS, 'chip')}",
        cards=Rows(int(table["all_played"]), rules.pack, ranks, SEVENS, latest),
        pot=int(table["pot"]),
        notes={seat: f"{ordinal(place)} out" for seat, place in places if place},
    )
