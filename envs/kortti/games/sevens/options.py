"""The packs and house rules of sevens."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import FULL_PACK
from kortti.engine.options import Rules, is_integer, is_list, refuse, true_or_false, whole_number
from kortti.games.sevens.rules import MAX_PLACES, SEVENS_DEAL
from kortti.text.typed import card_set

MAX_GAMES = 1000
MAX_WEIGHT = 1000

# By player count.
REMOVED = {3: "2D", 4: "", 5: "2D 2H", 6: "2C 2D 2H 2S", 7: "2D 2H 2S"}
DEFAULT_PAYOUT = {3: (1,), 4: (1,), 5: (2, 1), 6: (3, 2, 1), 7: (3, 2, 1)}


def numbers_up_to(values: Any, most: int, longest: int) -> bool:
    return (
        is_list(values)
        and 1 <= len(values) <= longest
        and all(is_integer(value) and 1 <= value <= most for value in values)
    )


@dataclass(frozen=True)
class FanTanRules(Rules):
    carries_over = False  # A pot is worth the same to every seat.

    games: int = field(default=1, metadata={"help": "How many games are played.", "repeats": True})
    payout: tuple[int, ...] | None = field(
        default=None, metadata={"help": "The shares of the pot by finishing place, such as 2 1."}
    )
    ace_low: bool = field(default=False, metadata={"help": "The ace goes below the two."})

    def __post_init__(self) -> None:
        super().__post_init__()
        payout = DEFAULT_PAYOUT[self.num_players] if self.payout is None else self.payout
        most_places = self.num_players - 1
        if not numbers_up_to(payout, MAX_WEIGHT, most_places):
            allowed = f"a list of 1 to {most_places} whole weights, each from 1 to {MAX_WEIGHT}"
            raise refuse("payout", payout, f"{allowed} (fewer places than players)")
        self.keep(
            games=whole_number("games", self.games, 1, MAX_GAMES),
            payout=tuple(map(int, payout)),
            ace_low=true_or_false("ace_low", self.ace_low),
        )

    @property
    def deals_of_a_game(self) -> tuple[int, ...]:
        return (SEVENS_DEAL + 1,)

    @property
    def pack(self) -> int:
        return FULL_PACK & ~card_set(REMOVED[self.num_players].split())

    @property
    def deals_total(self) -> int:
        return self.games * len(self.deals_of_a_game)

    @property
    def zero_sum(self) -> bool:
        """Shares are rounded down, so only a sole winner is sure to empty the pot."""
        return len(self.payout or ()) == 1 and SEVENS_DEAL + 1 in self.deals_of_a_game

    def pays_alike(self, views: Array) -> bool:
        weights = np.array([*(self.payout or ()), *[0] * MAX_PLACES][:MAX_PLACES])
        return bool((views["payout"] * weights[0] == views["payout"][:, :1] * weights).all())

    @property
    def stages(self) -> int:
        return sum(1 << deal - 1 for deal in self.deals_of_a_game)

    def set_up(self, tables: Array) -> None:
        super().set_up(tables)
        assert self.payout is not None
        tables["stages"] = self.stages
        tables["places_paid"] = len(self.payout)
        tables["payout"][:, : len(self.payout)] = self.payout
