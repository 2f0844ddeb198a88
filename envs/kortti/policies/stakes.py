"""How much is at stake in each kind of deal, so that rewards can be put on one scale, and
whether it reaches into later deals."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.tables import Tables
from kortti.engine.utility import LEAD_A_CHIP, leads_of
from kortti.policies.bots import RandomPolicy

_TABLES = 256
_MOST_DEALS, _MOST_DEALS_TO_PROBE = 12, 64


def play_deal_at_random(tables: Tables, rows: Array, policy: RandomPolicy) -> None:
    deal = tables.array["deal"]
    started = deal.copy()
    while len(rows):
        tables.move(rows, policy.choose_at(tables, rows), flow.SKIP_WITHIN_DEAL)
        rows = rows[(deal[rows] == started[rows]) & (tables.in_play[rows] != 0)]


def usual_rules(trained: Iterable[Rules]) -> dict[int, Rules]:
    """The first of each player count. Its stakes are the unit of value in its variants too."""
    usual: dict[int, Rules] = {}
    for rules in trained:
        usual.setdefault(rules.num_players, rules)
    return usual


@cache
def stakes(game: Game, rules: Rules) -> Array:
    """By stage: the standard deviation of a seat's lead in one deal of random play.

    It depends on the rules alone, so a value head means the same in every run.
    """
    tables, policy = Tables(game, rules, _TABLES), RandomPolicy(game, seed=0)
    tables.reset(seed=0)
    rows, seats = np.arange(_TABLES).repeat(rules.num_players), np.arange(rules.num_players)

    def leads() -> Array:
        by_seat = leads_of(tables.array, np.tile(seats, _TABLES), rows)
        return by_seat.reshape(_TABLES, -1) / LEAD_A_CHIP

    variances: dict[int, list[float]] = {}
    for _ in range(min(rules.deals_total, _MOST_DEALS)):
        stages, before = tables.array["stage"].copy(), leads()
        is_dealt = tables.in_play != 0
        play_deal_at_random(tables, np.flatnonzero(is_dealt), policy)
        for stage in np.unique(stages[is_dealt]).tolist():
            moved = (leads() - before)[is_dealt & (stages == stage)]
            variances.setdefault(stage, []).append(moved.var(axis=1).mean())
    spread = np.ones(max(game.stages) + 1)
    for stage, measured in variances.items():
        spread[stage] = np.sqrt(np.mean(measured)) or 1
    return spread


@cache
def carries_over(game: Game, rules: Rules) -> bool:
    """As the rules say, or else whether two ways to play a deal change the later ones."""
    if rules.carries_over is not None or rules.deals_total == 1:
        return bool(rules.carries_over) and rules.deals_total > 1
    courses = []
    for first_seed in (1, 2):
        tables, course = Tables(game, rules, _TABLES), []
        tables.reset(seed=0)
        for deal in range(min(rules.deals_total, _MOST_DEALS_TO_PROBE)):
            before, policy = (
                leads_of(tables.array, 0),
                RandomPolicy(game, 0 if deal else first_seed),
            )
            play_deal_at_random(tables, np.flatnonzero(tables.in_play), policy)
            course += [tables.in_play.copy(), (leads_of(tables.array, 0) - before) * bool(deal)]
        courses.append(course)
    return not np.array_equal(courses[0], courses[1])
