"""How much is at stake in each kind of deal, so that rewards can be put on one scale."""

from functools import cache

import numpy as np

from kortti import flow
from kortti.compiled import Array
from kortti.game import Game
from kortti.games.options import Rules
from kortti.policies.bots import RandomPolicy
from kortti.tables import Tables

_TABLES = 256
_MOST_DEALS = 12


def play_deal_at_random(tables: Tables, rows: Array, policy: RandomPolicy) -> None:
    deal, legal = tables.array["deal"], tables.array["legal"]
    started = deal.copy()
    while len(rows):
        tables.move(rows, policy.choose(*tables.look(rows)), flow.SKIP_WITHIN_DEAL)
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
        stage, before = int(tables.array["stage"][0]), chips.copy()
        play_deal_at_random(tables, np.arange(_TABLES), policy)
        variances.setdefault(stage, []).append((chips - before).var(axis=1).mean())
    spread = np.ones(max(game.stages) + 1)
    for stage, measured in variances.items():
        spread[stage] = np.sqrt(np.mean(measured))
    return spread
