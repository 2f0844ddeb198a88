"""The `search:N` player."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.views import as_array, as_mask, pack
from kortti.policies.bots import RandomPolicy, TipsPolicy
from kortti.search.base import (
    DEALS_AT_ONCE,
    DEFAULT_SAMPLES,
    Search,
    as_hands,
    evenly,
)
from kortti.search.base import MAX_SAMPLES as MAX_SAMPLES
from kortti.search.positions import hidden_hands, not_a_turn
from kortti.search.trials import trial_kernel
from kortti.support.errors import KorttiError


class SearchPolicy(Search):
    """`search:N`: even deals, and `tips` playing on. A whole batch of that is one compiled loop."""

    def __init__(self, game: Game, samples: int = DEFAULT_SAMPLES, seed: int | None = None) -> None:
        player = TipsPolicy(game) if game.tips else RandomPolicy(game)
        super().__init__(f"search:{samples}", evenly, player, samples, seed)

    def _decide(self, views: Array, legal: Array) -> Array:
        return self._best(self.rate(views, legal), views, legal)

    def _values(self, views: Array, legal: Array) -> Array:
        moves = self.decide(views, legal)
        streams = self._random.integers(1 << 63, size=len(legal))
        return self._rate(views, np.int64(1) << moves, streams).max(axis=1)

    def rate(self, views: Array, legal: Array) -> Array:
        """The mean of the chips above the table's mean, from this move to the end of the deal."""
        views = self._checked(views, legal)
        streams = np.zeros(len(legal), np.int64)
        has_choice = legal & (legal - 1) != 0
        streams[has_choice] = self._random.integers(1 << 63, size=has_choice.sum())
        return self._rate(views, legal, streams)

    def _rate(self, views: Array, legal: Array, streams: Array) -> Array:
        game, stride = self.game, max(1, DEALS_AT_ONCE // self.samples)
        leads = np.zeros((len(legal), game.num_actions), np.int64)
        for start in range(0, len(legal), stride):
            rows = slice(start, start + stride)
            deals = hidden_hands(game, views[rows], streams[rows], self.samples)
            if not trial_kernel(game)(views[rows], legal[rows], deals, streams[rows], leads[rows]):
                raise not_a_turn(game)
        means = leads / (self.samples * views["players"][:, None])
        return np.where(as_mask(game, legal), means, -np.inf)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Here the observer need not be on turn."""
        flat = as_array(observation.get("observation") if hasattr(observation, "get") else None)
        if flat.ndim != 1:
            raise KorttiError("sample_hands takes one observation, as the dict that an env gives")
        views, _, _ = pack(self.game, flat, np.ones(self.game.num_actions))
        streams = self._random.integers(1 << 63, size=1)
        return as_hands(views, hidden_hands(self.game, views, streams, self.samples)[0])
