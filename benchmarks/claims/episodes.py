"""Episodes as people play them: every deal is fresh, and none is replayed."""

from collections.abc import Callable

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.options import Rules
from kortti.engine.tables import Tables
from kortti.policies.base import Policy
from kortti_training.seeds import Purpose, generator

_AT_ONCE = 2048

Watcher = Callable[[Array, Array, Array], None]
"""Called before moves with the numbers of their episodes, the views and the legal moves."""


def play_episodes(
    rules: Rules,
    first: Policy,
    others: Policy,
    episodes: int,
    seed: int,
    watch: Watcher | None = None,
) -> Array:
    """The final chips [episode, seat], with `first` in seat 0. The first dealer is random."""
    seeds = generator(seed, Purpose.REPORTING).integers(1 << 63, size=episodes)
    chips = []
    for start in range(0, episodes, _AT_ONCE):
        batch = seeds[start : start + _AT_ONCE]
        tables = Tables(first.game, rules, len(batch))
        tables.reset_each(batch)
        while len(rows := np.flatnonzero(tables.array["legal"])):
            # Seat 0 waits until it is on turn everywhere, which keeps its batches large.
            waiting = rows[tables.array["turn"][rows] != 0]
            policy, movers = (others, waiting) if len(waiting) else (first, rows)
            views, legal = tables.look(movers, first.history or others.history)
            if watch:
                watch(start + movers, views, legal)
            tables.move(movers, policy.choose(views, legal), flow.SKIP_ALL)
        chips.append(tables.array["chips"][:, : rules.num_players])
    return np.concatenate(chips)
