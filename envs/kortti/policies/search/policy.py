"""The `search:N` player."""

import re
import reprlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from kortti.cards import NUM_ACTIONS, NUM_CARDS
from kortti.compiled import Array
from kortti.errors import KorttiError
from kortti.game import Game
from kortti.games.options import whole_number
from kortti.games.table import MAX_PLAYERS
from kortti.policies.base import Policy
from kortti.policies.bots import TipsPolicy
from kortti.policies.search.places import CLUES
from kortti.policies.search.sampling import sample_deals
from kortti.policies.search.trials import trial_kernel
from kortti.script import UNSCRIPTED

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
        self._tips = TipsPolicy(game)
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

    def decide(self, views: Array, legal: Array) -> Array:
        """The best move. A tie goes to the move of `tips`, or else to the lowest id."""
        ratings = self.rate(views, legal)
        advised = self._tips.decide(views, legal)
        as_good = ratings[np.arange(len(legal)), advised] == ratings.max(axis=1)
        return np.where(as_good, advised, ratings.argmax(axis=1))

    def rate(self, views: Array, legal: Array) -> Array:
        """The mean of the chips above the table's mean, from this move to the end of the deal."""
        streams = np.zeros(len(legal), np.int64)
        has_choice = legal & (legal - 1) != 0
        streams[has_choice] = self._random.integers(1 << 63, size=has_choice.sum())
        leads = np.zeros((len(legal), NUM_ACTIONS), np.int64)
        try_moves, stride = trial_kernel(self.game), max(1, _DEALS_AT_ONCE // self.samples)
        for start in range(0, len(legal), stride):
            rows = slice(start, start + stride)
            deals = self._deals(views[rows], streams[rows])
            if not try_moves(views[rows], legal[rows], deals, UNSCRIPTED.hands, leads[rows]):
                raise KorttiError(f"this observation and mask are not a turn in {self.game.id}")
        is_legal = legal[:, None] >> np.arange(NUM_ACTIONS) & 1
        return np.where(is_legal, leads / (self.samples * views["players"][:, None]), -np.inf)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Deals such as a search would try: bool [samples, seat, card].

        Seats are counted clockwise from the observer, who is 0 and need not be on turn. Cards
        set aside are in no hand.
        """
        flat = np.asarray(observation.get("observation") if hasattr(observation, "get") else None)
        if flat.ndim != 1:
            raise KorttiError("sample_hands takes one observation, as the dict that an env gives")
        views, _ = self._pack(flat, np.ones(NUM_ACTIONS))
        hands = self._deals(views, self._random.integers(1 << 63, size=1))[0]
        hands[:, 0] = views["hand"]
        return hands[:, : views["players"][0], None] >> np.arange(NUM_CARDS) & 1 == 1

    def _deals(self, views: Array, streams: Array) -> Array:
        clues = np.empty(len(views), CLUES)
        for name in ("players", "unseen", "hand_sizes", "lacks"):
            clues[name] = views[name]
        clues["unexplained_leads"] = self.game.part("policies.search").unexplained_leads(views)
        deals = np.empty((len(views), self.samples, MAX_PLAYERS), np.int64)
        if not sample_deals(clues, streams, deals):
            raise KorttiError("no deal of the unseen cards agrees with this observation")
        return deals
