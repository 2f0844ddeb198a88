"""How much is at stake in each kind of deal, so that rewards can be put on one scale."""

from functools import cache

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.tables import Tables
from kortti.policies.bots import RandomPolicy

_TABLES = 256
_MOST_DEALS = 12


def play_deal_at_random(tables: Tables, rows: Array, policy: RandomPolicy) -> None:
    deal, legal = tables.array["deal"], tables.array["legal"]
    started = deal.copy()
    while len(rows):
        tables.move(rows, policy.choose_at(tables, rows), flow.SKIP_WITHIN_DEAL)
        rows = rows[(deal[rows] == started[rows]) & (legal[rows] != 0)]


@cache
def stakes(game: Game, rules: Rules) -> Array:
    """By stage: the standard deviation of a seat's chips in one deal of random play.

    It depends on the rules alone, so a value head means the same in every run.
    """
    tables, policy = Tables(game, rules, _TABLES), RandomPolicy(game, seed=0)
    tables.reset(seed=0)
    chips = tables.array["chips"][:, : rules.num_players]
    variances: dict[int, list[float]] = {}
    for _ in range(min(rules.deals_total, _MOST_DEALS)):
        stages, before = tables.array["stage"].copy(), chips.copy()
        play_deal_at_random(tables, np.arange(_TABLES), policy)
        for stage in np.unique(stages).tolist():
            moved = (chips - before)[stages == stage]
            variances.setdefault(stage, []).append(moved.var(axis=1).mean())
    spread = np.ones(max(game.stages) + 1)
    for stage, measured in variances.items():
        spread[stage] = np.sqrt(np.mean(measured)) or 1
    return spread
