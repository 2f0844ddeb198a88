"""The `search:N` player."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.moves import as_mask
from kortti.engine.utility import LEAD_A_CHIP
from kortti.engine.views import as_array, hands_at, pack, without_history
from kortti.policies.bots import RandomPolicy, TipsPolicy
from kortti.search.base import (
    DEALS_AT_ONCE,
    DEFAULT_SAMPLES,
    Search,
    evenly,
)
from kortti.search.base import MAX_SAMPLES as MAX_SAMPLES
from kortti.search.positions import Position, hidden_hands, needs_replay, not_a_turn
from kortti.search.trials import trial_kernel
from kortti.support.errors import KorttiError


class SearchPolicy(Search):
    """`search:N`: even deals, and `tips` playing on. A whole batch of that is one compiled loop."""

    def __init__(self, game: Game, samples: int = DEFAULT_SAMPLES, seed: int | None = None) -> None:
        player = TipsPolicy(game) if game.tips else RandomPolicy(game)
        super().__init__(f"search:{samples}", evenly, player, samples, seed)

    def _decide(self, views: Array, legal: Array) -> Array:
        return self.judge(views, legal).moves

    def _rate_again(self, views: Array, legal: Array, moves: Array) -> Array:
        if not self._is_quick(views):
            return super()._rate_again(views, legal, moves)
        streams = self._random.integers(1 << 63, size=len(legal))
        return self._try(views, np.int64(1) << moves, streams).max(axis=1)

    def _rate(self, views: Array, legal: Array) -> Array:
        """The mean of the chips above the table's mean, from this move to the end of the deal."""
        if not self._is_quick(views):
            return super()._rate(views, legal)
        streams = np.zeros(len(legal), np.int64)
        has_choice = legal & (legal - 1) != 0
        streams[has_choice] = self._random.integers(1 << 63, size=has_choice.sum())
        return self._try(views, legal, streams)

    def _is_quick(self, views: Array) -> bool:
        return not self.game.is_wide and not needs_replay(self.game, views).any()

    def _try(self, views: Array, legal: Array, streams: Array) -> Array:
        game, stride = self.game, max(1, DEALS_AT_ONCE // self.samples)
        views = without_history(game, views)
        leads = np.zeros((len(legal), game.num_actions), np.int64)
        for start in range(0, len(legal), stride):
            rows = slice(start, start + stride)
            deals = hidden_hands(game, views[rows], streams[rows], self.samples)
            if not trial_kernel(game)(views[rows], legal[rows], deals, streams[rows], leads[rows]):
                raise not_a_turn(game)
        means = leads / (self.samples * LEAD_A_CHIP)
        return np.where(as_mask(legal, game.num_actions), means, -np.inf)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Here the observer need not be on turn."""
        flat = as_array(observation.get("observation") if hasattr(observation, "get") else None)
        if flat.ndim != 1:
            raise KorttiError("sample_hands takes one observation, as the dict that an env gives")
        any_move = np.ones(self.game.num_actions)
        views, _, _ = pack(self.game, observation, any_move, True, self.history_is_optional)
        if np.any(observation.get("action_mask", 0)) and needs_replay(self.game, views)[0]:
            return super().sample_hands(observation)
        if not self.game.restores:
            position = Position(self.game, views, self.game.no_moves(1), self.rules)
            tables = position.evenly(self.samples, self._random)
            return hands_at(tables, np.full(self.samples, position.seat))
        deals = hidden_hands(
            self.game, views, self._random.integers(1 << 63, size=1), self.samples
        )[0]
        deals[:, 0] = views["hand"]
        return as_mask(deals[:, : views["players"][0]].ravel()).reshape(self.samples, -1, NUM_CARDS)
