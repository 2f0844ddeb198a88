"""Matches: deal after deal until someone has a target score."""

from dataclasses import dataclass, field

from kortti.compiling.compiled import Record, compiled
from kortti.engine.flow import make_last_deal
from kortti.engine.layout import Field, by_seat, number
from kortti.engine.observation import seat_at
from kortti.engine.options import Rules, whole_number
from kortti.engine.table import MAX_PLAYERS

MOST_DEALS = 1000
_HIGHEST_TARGET, _FARTHEST = 10_000, (1 << 14) - 1


@dataclass(frozen=True)
class MatchRules(Rules):
    """The table needs a field named `target`."""

    target: int | None = field(
        default=None, metadata={"help": "Play on until someone has so many points."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is not None:
            self.keep(target=whole_number("target", self.target, 1, _HIGHEST_TARGET))

    @property
    def deals_without_target(self) -> int:
        return 1

    @property
    def deals_total(self) -> int:
        """Poor players may never get there."""
        return MOST_DEALS if self.target else self.deals_without_target

    @property
    def is_open_ended(self) -> bool:
        return self.target is not None


def match_view(seats: int = MAX_PLAYERS) -> Field:
    return by_seat(number("to_go", _FARTHEST, "The points up to the target, or 0."), seats)


@compiled
def end_deal(table: Record, point: int) -> None:
    """It is the last if a seat has the target. A `point` is 1 chip, or -1 if points are bad."""
    table.deal_over = True
    for seat in range(table.players):
        if table.target and point * table.chips[seat] >= table.target:
            make_last_deal(table)


@compiled
def observe_match(table: Record, observer: int, view: Record, point: int) -> None:
    for places in range(len(view.to_go)):
        to_go = table.target - point * table.chips[seat_at(table, observer, places)]
        is_counted = table.target != 0 and places < table.players
        view.to_go[places] = min(max(to_go, 0), _FARTHEST) * is_counted
