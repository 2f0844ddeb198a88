"""The start of a real deal, and what a game's own rules make of some moves from there."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from kortti.compiling.compiled import Array, taken
from kortti.engine.game import Game
from kortti.engine.options import Rules, is_integer, refuse, whole_number
from kortti.render.guide import Guide
from kortti.search.positions import fresh_opening
from kortti.search.replay import Replay
from kortti.support.errors import KorttiError

MAX_STAKE = 4000
_MOST_SKIPPED = 64


@dataclass(frozen=True, eq=False)
class Opening:
    """A deal before its hands. `steps` are rows of (seat, move, cost); `hands` are [n, seat]."""

    game: Game
    rules: Rules
    deal: int
    """The kind of deal, from 1. Where only the size of the hands differs, that size."""
    table: Array

    @classmethod
    def of(cls, game: Game, rules: Rules, deal: int | None) -> "Opening":
        openings = _openings(game, rules)
        if deal is None or (len(openings) == len(game.stages) == 1 and deal == 1):
            return next(iter(openings.values()))
        if not is_integer(deal) or deal not in openings:
            if len(openings) == len(game.stages) == 1:
                raise KorttiError(f"{game.title} has only one kind of deal, so leave the deal out")
            kinds = (f"{kind} ({name})" for kind, name in deal_kinds(game, rules).items())
            raise refuse("the deal", deal, f"one of {', '.join(kinds)}")
        return openings[deal]

    @property
    def dealer(self) -> int:
        return int(self.table["dealer"][0])

    @property
    def hand_size(self) -> int:
        return int(self.table["hand_size"][0])

    def dealt_by(self, dealer: int) -> Self:
        table = self.table.copy()
        table["dealer"], table["turn"] = dealer, (dealer + 1) % self.rules.num_players
        return replace(self, table=table)

    def with_stakes(self, given: Mapping[str, int]) -> Self:
        stakes, table = usual_stakes(self.game, self.rules, self.deal), self.table.copy()
        for name, chips in given.items():
            if name not in stakes:
                known = f": its chips lie on {', '.join(stakes)}" if stakes else ""
                raise KorttiError(f"{self.game.title} has no stake named {name!r:.40}{known}")
            stakes[name] = whole_number(f"the chips of {name}", chips, 0, MAX_STAKE)
        Guide(self.game).put_stakes(self.rules, table[0], stakes)
        return replace(self, table=table)

    def replay(self, hands: Array, steps: Array) -> Replay:
        size = len(hands)
        movers, moves = (
            np.tile(column, (size, 1)) for column in (steps[:, 0] + steps[:, 2], steps[:, 1])
        )
        openings, draws = taken(self.table, np.zeros(size, np.int64)), np.full((size, 1), -1)
        return Replay(self.game, openings, np.ascontiguousarray(hands), draws, movers, moves)


@lru_cache(32)
def _openings(game: Game, rules: Rules) -> dict[int, Opening]:
    """The first deal of each kind."""
    found: dict[int, Opening] = {}
    by_size = len(game.stages) == 1 and not is_integer(rules.hand_size)
    for deal in range(min(rules.deals_total, _MOST_SKIPPED)):
        table, stage = fresh_opening(game, rules, deal)
        kind = int(table["hand_size"][0]) if by_size else stage + 1
        found.setdefault(kind, Opening(game, rules, kind, table))
        if not by_size and len(found) == len(game.stages):
            break
    return found


def deal_order(game: Game, rules: Rules) -> list[int]:
    """The kind of each deal of a game in turn, after which they start again."""
    if len(kinds := list(_openings(game, rules))) == 1 or len(game.stages) > 1:
        return kinds
    return [int(size) for size in np.atleast_1d(rules.hand_size)]


def deal_kinds(game: Game, rules: Rules) -> dict[int, str]:
    """The name of each kind of deal that is played under these rules, by its number."""
    openings = _openings(game, rules)
    if len(game.stages) == 1 < len(openings):
        return {size: f"hands of {size}" for size in openings}
    return {kind: game.stages.get(kind - 1, "deal") for kind in openings}


def usual_stakes(game: Game, rules: Rules, deal: int | None = None) -> dict[str, int]:
    """The chips that usually lie on the table as such a deal begins, by what they lie on."""
    stage = Opening.of(game, rules, deal).deal - 1
    return Guide(game).stakes(rules, stage if len(game.stages) > 1 else min(game.stages))
