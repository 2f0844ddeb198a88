"""The `search:N` player."""

import re
import reprlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from kortti.core.cards import NUM_CARDS
from kortti.core.compiled import Array
from kortti.core.errors import KorttiError
from kortti.core.game import Game
from kortti.core.options import whole_number
from kortti.core.views import as_array, as_mask, pack
from kortti.policies.base import Policy
from kortti.policies.bots import TipsPolicy
from kortti.policies.search.positions import hidden_hands, not_a_turn, search_part
from kortti.policies.search.trials import trial_kernel

DEFAULT_SAMPLES = 64
MAX_SAMPLES = 100_000

# Small enough for the processor's cache, and for Ctrl-C to be heard between compiled calls.
_DEALS_AT_ONCE = 8192


class SearchPolicy(Policy):
    """Plays every legal move out on the same sampled deals, and takes the best on average."""

    rating_unit = "chips"

    def __init__(self, game: Game, samples: int = DEFAULT_SAMPLES, seed: int | None = None) -> None:
        self.samples = whole_number("samples", samples, 1, MAX_SAMPLES)
        super().__init__(game, f"search:{self.samples}")
        search_part(game)
        self._tips = TipsPolicy(game) if game.tips else None
        self.reseed(seed)

    @classmethod
    def from_spec(cls, game: Game, name: str, seed: int | None = None) -> Self:
        """The policy that `"search"` or `"search:N"` names."""
        match = re.fullmatch(r"search(?::\s*([0-9]{1,9}))?", name)
        samples = int(match[1] or DEFAULT_SAMPLES) if match else 0
        if not 1 <= samples <= MAX_SAMPLES:
            raise KorttiError(
                f"in search:N, N is the deals sampled for each move, a whole number from 1 to "
                f"{MAX_SAMPLES}; {reprlib.repr(name)} is not of that form"
            )
        return cls(game, samples, seed)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def _decide(self, views: Array, legal: Array) -> Array:
        return self._best(self.rate(views, legal), views, legal)

    def _best(self, ratings: Array, views: Array, legal: Array) -> Array:
        """A tie goes to the move of `tips`, or else to the lowest id."""
        if self._tips is None:
            return ratings.argmax(axis=1)
        advised = self._tips._decide(views, legal)
        as_good = ratings[np.arange(len(legal)), advised] == ratings.max(axis=1)
        return np.where(as_good, advised, ratings.argmax(axis=1))

    def _values(self, views: Array, legal: Array) -> Array:
        """The best of some noisy means is too high, so the move is rated again on other deals."""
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
        game, stride = self.game, max(1, _DEALS_AT_ONCE // self.samples)
        leads = np.zeros((len(legal), game.num_actions), np.int64)
        for start in range(0, len(legal), stride):
            rows = slice(start, start + stride)
            deals = hidden_hands(game, views[rows], streams[rows], self.samples)
            if not trial_kernel(game)(views[rows], legal[rows], deals, streams[rows], leads[rows]):
                raise not_a_turn(game)
        means = leads / (self.samples * views["players"][:, None])
        return np.where(as_mask(game, legal), means, -np.inf)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Deals such as a search would try: bool [samples, seat, card].

        Seats are counted clockwise from the observer, who is 0 and need not be on turn. Cards
        set aside are in no hand.
        """
        flat = as_array(observation.get("observation") if hasattr(observation, "get") else None)
        if flat.ndim != 1:
            raise KorttiError("sample_hands takes one observation, as the dict that an env gives")
        views, _, _ = pack(self.game, flat, np.ones(self.game.num_actions))
        streams = self._random.integers(1 << 63, size=1)
        hands = hidden_hands(self.game, views, streams, self.samples)[0]
        hands[:, 0] = views["hand"]
        return hands[:, : views["players"][0], None] >> np.arange(NUM_CARDS) & 1 == 1
