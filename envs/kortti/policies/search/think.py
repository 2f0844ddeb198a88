"""The `think` player: search on a network, over deals that the moves so far make likely."""

import numpy as np

from kortti.core.compiled import Array
from kortti.policies.base import Policy
from kortti.policies.search.inference import Inference
from kortti.policies.search.policy import Rating, Search, standard_error
from kortti.policies.search.positions import Position

_MOST_SAMPLES = 2048
# The default stops after so many of the network's decisions: a count, so that games repeat.
_DECISIONS_A_MOVE = 24_000
_FIRST_ROUND = 32


class ThinkPolicy(Search):
    """Plays moves out in rounds, and drops those that fall clearly behind.

    Without `samples` it draws as many deals as a fixed amount of work allows.
    """

    def __init__(
        self, network: Policy, samples: int | None = None, seed: int | None = None, name: str = ""
    ) -> None:
        most = _MOST_SAMPLES if samples is None else samples
        super().__init__(name or "think", Inference(network), network, most, seed)
        self._most_work = _DECISIONS_A_MOVE if samples is None else np.inf
        self.decisions_trained = getattr(network, "decisions_trained", 0)

    def _ratings(self, position: Position, moves: Array, prior: Array) -> list[Rating]:
        deals, _ = self.sampler(position)(min(self.samples, 96), self._random)
        chips, _, _ = self._played(position, moves, deals)
        rows = zip(moves.tolist(), chips, strict=True)
        return [
            Rating(move, float(own.mean()), standard_error(own), len(own)) for move, own in rows
        ]
