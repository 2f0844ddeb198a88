"""What every policy has in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kortti.bitsets import lowest, several
from kortti.cards import NO_CARD, NUM_ACTIONS, members
from kortti.compiled import Array, kernel
from kortti.engine import engine_for
from kortti.errors import KorttiError
from kortti.game import Game
from kortti.games.table import MIN_PLAYERS

AnyObservation = Mapping[str, Any] | ArrayLike


@kernel()
def _forced_moves(legal: Array, moves: Array) -> int:
    """Fill in the moves that have no alternative, and count them."""
    forced = 0
    for row in range(len(legal)):
        moves[row] = NO_CARD if several(legal[row]) else lowest(legal[row])
        forced += moves[row] != NO_CARD
    return forced


class Policy:
    """A player of one game, which is given observations and nothing else.

    A subclass implements `decide`, and `rate` if it can tell how good each move is.
    """

    rating_unit = "choice"
    """What the numbers of `ranked_moves` measure."""

    def __init__(self, game: Game, name: str) -> None:
        self.game, self.name = game, name

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.game.id}>"

    def __call__(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Any:
        """The action for one observation as an int, or for a batch of them as an array."""
        observations, masks = _arrays(observation, mask)
        moves = self.choose(*self._pack(observations, masks))
        return int(moves[0]) if observations.ndim == 1 else moves

    def ranked_moves(
        self, observation: AnyObservation, mask: ArrayLike | None = None
    ) -> list[tuple[int, float]]:
        """The legal moves of one observation with their ratings, best first."""
        views, legal = self._pack(*_arrays(observation, mask))
        if len(legal) != 1:
            raise KorttiError(f"ranked_moves takes one observation, not a batch of {len(legal)}")
        ratings = self.rate(views, legal)[0]
        rated = [(move, float(ratings[move])) for move in members(legal[0])]
        return sorted(rated, key=lambda pair: -pair[1])

    def choose(self, views: Array, legal: Array) -> Array:
        """A move for each view (an observation in packed form) and set of legal moves."""
        moves = np.empty(len(legal), np.int64)
        forced = _forced_moves(legal, moves)
        if forced == 0 and len(legal):
            return self.decide(views, legal)
        if forced < len(legal):
            rows = np.flatnonzero(moves == NO_CARD)
            moves[rows] = self.decide(views.take(rows), legal[rows])
        return moves

    def decide(self, views: Array, legal: Array) -> Array:
        """Like `choose`, where every row has more than one legal move."""
        raise NotImplementedError

    def rate(self, views: Array, legal: Array) -> Array:
        """Ratings [rows, 53], higher for better moves. Those of illegal moves mean nothing."""
        return np.eye(NUM_ACTIONS)[self.choose(views, legal)]

    def reseed(self, seed: int | None) -> None:
        """Start this policy's own random stream again, if it has one."""

    def _pack(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        layout = self.game.layout
        if observations.ndim not in (1, 2) or observations.shape[-1] != layout.size:
            raise KorttiError(
                f"an observation of {self.game.id} has {layout.size} entries, "
                f"and this array has shape {observations.shape}"
            )
        if masks.shape != (expected := (*observations.shape[:-1], NUM_ACTIONS)):
            raise KorttiError(f"the action mask must have shape {expected}, not {masks.shape}")
        observations = _as_bits(observations, "an observation").reshape(-1, layout.size)
        masks = _as_bits(masks, "an action mask").reshape(-1, NUM_ACTIONS)
        views = np.empty(len(masks), layout.view_type)
        legal = np.empty(len(masks), np.int64)
        engine_for(self.game).pack(observations, masks, views, legal)
        if not legal.all():
            raise KorttiError("the mask has no legal move: the seat is off turn, or the game over")
        if (views["players"] < MIN_PLAYERS).any():
            raise KorttiError(f"this array is not an observation of {self.game.id}")
        return views, legal


def _as_bits(array: Array, what: str) -> Array:
    """A cast would turn normalised values into another position. The envs' own type is trusted."""
    if array.dtype != np.int8 and not ((array == 0) | (array == 1)).all():
        raise KorttiError(f"{what} holds only zeros and ones: give it as the env gave it, unscaled")
    return np.ascontiguousarray(array, np.int8)


def _arrays(observation: AnyObservation, mask: ArrayLike | None) -> tuple[Array, Array]:
    flat: Any = observation
    if isinstance(observation, Mapping):
        flat = observation.get("observation")
        mask = observation.get("action_mask") if mask is None else mask
    if flat is None or mask is None:
        raise KorttiError(
            "a policy takes a dict with 'observation' and 'action_mask', or those two arrays"
        )
    return np.asarray(flat), np.asarray(mask)
