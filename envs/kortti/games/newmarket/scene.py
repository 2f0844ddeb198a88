"""The middle of a Newmarket table: the boodle cards with their chips, and the cards played."""

from kortti.compiling.compiled import Record
from kortti.engine.cards import NO_CARD, NO_SUIT, NUM_RANKS, SUIT_NAMES, members
from kortti.engine.scene import Middle, Rows, Stakes
from kortti.games.newmarket.options import NewmarketRules


def middle(
    rules: NewmarketRules, table: Record, latest: int | None, previous: Record | None
) -> Middle:
    if table["run_card"] != NO_CARD:
        latest = int(table["run_card"])
        task = f"to continue the run in {SUIT_NAMES[latest // NUM_RANKS]}"
    elif table["stopped_suit"] != NO_SUIT:
        task = f"to lead after a stop in {SUIT_NAMES[table['stopped_suit']]}"
    else:
        task = "to lead"
    chips = dict(zip(members(table["boodle"]), table["boodle_chips"].tolist(), strict=True))
    false_leads = (table["played"] & table["false_leads"]).tolist()
    return Middle(
        goal="Play the boodle cards and go out first",
        cards=Stakes("Boodle", chips, Rows(int(table["all_played"]), rules.pack, latest=latest)),
        task=task,
        notes={seat: "false lead" for seat, cards in enumerate(false_leads) if cards},
    )
