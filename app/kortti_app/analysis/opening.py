"""The start of a real deal, and what a game's own rules make of some moves from there."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np

from kortti.compiling.compiled import Array, Kernels, copy_of
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.history import rules_for, words
from kortti.engine.options import Rules, is_integer, refuse, whole_number
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.render.guide import Guide
from kortti.support.errors import KorttiError

MAX_STAKE = 4000
# Whether a move cost its player chips.
FREE, COSTLY, EITHER = 0, 1, -1

_NO_STEPS = np.zeros((0, 3), np.int64)
_MOST_SKIPPED = 64


@cache
def _kernels(game: Game) -> Kernels:
    rules, entry_point = rules_for(game, True), Kernels(game.id)

    @entry_point
    def begin(tables: Array) -> None:
        rules.begin_episode(tables[0])

    @entry_point
    def replay(
        before: Array, script: Array, hands: Array, steps: Array, fits: Array, ends: Array
    ) -> None:
        for row in range(len(hands)):
            table = ends[row] if len(ends) else copy_of(before[0])
            for seat in range(MAX_PLAYERS):
                script[table.deal + 1, seat] = hands[row, seat]
            flow.next_deal(rules, table, script)
            fits[row] = True
            for index in range(len(steps)):
                seat, move, cost = steps[index, 0], steps[index, 1], steps[index, 2]
                if table.turn != seat or not flow.is_legal(table.legal, move):
                    fits[row] = False
                    break
                chips = table.chips[seat]
                flow.play_in_deal(rules, table, move, False)
                if cost != EITHER and cost != (table.chips[seat] < chips):
                    fits[row] = False
                    break

    return entry_point


@dataclass(frozen=True, eq=False)
class Opening:
    """A table about to be dealt. `steps` are rows of (seat, move, cost); `hands` are [n, seat]."""

    game: Game
    rules: Rules
    deal: int
    """The kind of deal, from 1."""
    before: Array

    @classmethod
    def of(cls, game: Game, rules: Rules, deal: int | None) -> "Opening":
        openings = _openings(game, rules)
        if deal is None or (len(game.stages) == 1 and deal == 1):
            return next(iter(openings.values()))
        if not is_integer(deal) or deal not in openings:
            if len(game.stages) == 1:
                raise KorttiError(f"{game.title} has only one kind of deal, so leave the deal out")
            kinds = (f"{kind} ({name})" for kind, name in deal_kinds(game, rules).items())
            raise refuse("the deal", deal, f"one of {', '.join(kinds)}")
        return openings[deal]

    @property
    def dealer(self) -> int:
        return int(self.before["dealer"][0] + 1) % self.rules.num_players

    def dealt_by(self, dealer: int) -> Self:
        before = self.before.copy()
        before["dealer"] = (dealer - 1) % self.rules.num_players
        return replace(self, before=before)

    def with_stakes(self, given: Mapping[str, int]) -> Self:
        stakes, before = usual_stakes(self.game, self.rules, self.deal), self.before.copy()
        for name, chips in given.items():
            if name not in stakes:
                known = f": its chips lie on {', '.join(stakes)}" if stakes else ""
                raise KorttiError(f"{self.game.title} has no stake named {name!r:.40}{known}")
            stakes[name] = whole_number(f"the chips of {name}", chips, 0, MAX_STAKE)
        Guide(self.game).put_stakes(self.rules, before[0], stakes)
        return replace(self, before=before)

    def fits(self, hands: Array, steps: Array) -> Array:
        """For each deal, whether the rules let those seats make those moves."""
        return self._replay(hands, steps, self.before[:0])

    def after(self, hands: Array, steps: Array) -> Tables:
        tables = Tables(self.game, self.rules, len(hands), history=True)
        words(tables.array)[:] = words(self.before)
        self._replay(hands, steps, tables.array)
        return tables

    def _replay(self, hands: Array, steps: Array, ends: Array) -> Array:
        script = np.zeros((self.before["deal"][0] + 2, MAX_PLAYERS), np.int64)
        fits = np.zeros(len(hands), np.bool_)
        _kernels(self.game).replay(self.before, script, hands, steps, fits, ends)
        return fits


@lru_cache(32)
def _openings(game: Game, rules: Rules) -> dict[int, Opening]:
    """The first deal of each kind, reached by dealing those before it and playing none."""
    tables, shuffled = Tables(game, rules, 1, history=True), np.zeros((1, MAX_PLAYERS), np.int64)
    _kernels(game).begin(tables.array)
    tables.array["deal"], tables.array["scripted_deals"] = -1, rules.deals_total
    found: dict[int, Opening] = {}
    for _ in range(min(rules.deals_total, _MOST_SKIPPED)):
        opening = Opening(game, rules, 0, tables.array)
        tables = opening.after(shuffled, _NO_STEPS)
        tables.array["chips"] = 0
        kind = int(tables.array["stage"][0]) + 1
        found.setdefault(kind, replace(opening, deal=kind))
        if len(found) == len(game.stages):
            break
    return found


def deal_kinds(game: Game, rules: Rules) -> dict[int, str]:
    """The name of each kind of deal that is played under these rules, by its number."""
    return {kind: game.stages.get(kind - 1, "deal") for kind in _openings(game, rules)}


def usual_stakes(game: Game, rules: Rules, deal: int | None = None) -> dict[str, int]:
    """The chips that usually lie on the table as such a deal begins, by what they lie on."""
    return Guide(game).stakes(rules, Opening.of(game, rules, deal).deal - 1)
