"""The packs and house rules of Davoserjazz and Fan-Tan."""

from dataclasses import dataclass
from typing import Any

from kortti.cards import FULL_PACK, card_set
from kortti.compiled import Array
from kortti.games.davoserjazz import NUM_DEALS
from kortti.games.options import Rules, flag, is_integer, is_list, refuse, whole_number

MAX_GAMES = 1000
MAX_WEIGHT = 1000

# By player count.
REMOVED = {3: "2D", 4: "", 5: "2D 2H", 6: "2C 2D 2H 2S", 7: "2D 2H 2S"}
DEFAULT_PAYOUT = {3: (1,), 4: (1,), 5: (2, 1), 6: (3, 2, 1), 7: (3, 2, 1)}


def _numbers_up_to(values: Any, most: int, longest: int) -> bool:
    return (
        is_list(values)
        and 1 <= len(values) <= longest
        and all(is_integer(value) and 1 <= value <= most for value in values)
    )


@dataclass(frozen=True)
class FanTanRules(Rules):
    games: int = 1
    payout: tuple[int, ...] | None = None
    ace_low: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        payout = DEFAULT_PAYOUT[self.num_players] if self.payout is None else self.payout
        most_places = self.num_players - 1
        if not _numbers_up_to(payout, MAX_WEIGHT, most_places):
            allowed = f"a list of 1 to {most_places} whole weights, each from 1 to {MAX_WEIGHT}"
            raise refuse("payout", payout, f"{allowed} (fewer places than players)")
        self._keep(
            games=whole_number("games", self.games, 1, MAX_GAMES),
            payout=tuple(map(int, payout)),
            ace_low=flag("ace_low", self.ace_low),
        )

    @property
    def deals_of_a_game(self) -> tuple[int, ...]:
        return (NUM_DEALS,)

    @property
    def pack(self) -> int:
        return FULL_PACK & ~card_set(REMOVED[self.num_players].split())

    @property
    def hand_size(self) -> int:
        return self.pack.bit_count() // self.num_players

    @property
    def deals_total(self) -> int:
        return self.games * len(self.deals_of_a_game)

    def set_up(self, tables: Array) -> None:
        super().set_up(tables)
        assert self.payout is not None
        tables["stages"] = sum(1 << deal - 1 for deal in self.deals_of_a_game)
        tables["ace_low"] = self.ace_low
        tables["places_paid"] = len(self.payout)
        tables["payout"][:, : len(self.payout)] = self.payout


@dataclass(frozen=True)
class DavoserjazzRules(FanTanRules):
    deals: tuple[int, ...] = (1, 2, 3, 4, 5, 6)

    def __post_init__(self) -> None:
        super().__post_init__()
        deals = self.deals
        if not _numbers_up_to(deals, NUM_DEALS, NUM_DEALS) or list(deals) != sorted(set(deals)):
            raise refuse("deals", deals, "a rising list of deals from 1 to 6, without repeats")
        self._keep(deals=tuple(map(int, deals)))

    @property
    def deals_of_a_game(self) -> tuple[int, ...]:
        return self.deals
