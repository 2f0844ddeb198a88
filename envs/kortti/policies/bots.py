"""The `random` and `tips` players, and users' own functions as players."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from kortti.bitsets import count, nth
from kortti.cards import NUM_ACTIONS, list_moves
from kortti.compiled import Array, kernel
from kortti.engine import engine_for
from kortti.errors import IllegalMoveError
from kortti.game import Game
from kortti.games.options import as_integer
from kortti.policies.base import Policy


@kernel()
def _pick(legal: Array, fractions: Array, moves: Array) -> None:
    for row in range(len(legal)):
        moves[row] = nth(legal[row], int(fractions[row] * count(legal[row])))


class RandomPolicy(Policy):
    """Any legal move, with equal chances."""

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, "random")
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, views: Array, legal: Array) -> Array:
        moves = np.empty(len(legal), np.int64)
        _pick(legal, self._random.random(len(legal)), moves)
        return moves


@cache
def _tips_kernel(game: Game) -> Callable[[Array, Array, Array], None]:
    tips = game.part("policies.tips")

    @kernel(game.id)
    def follow_tips(views: Array, legal: Array, moves: Array) -> None:
        for row in range(len(legal)):
            moves[row] = tips.choose(views[row], legal[row])

    return follow_tips


class TipsPolicy(Policy):
    """Fixed rules of thumb: the yardstick for strength."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, "tips")

    def decide(self, views: Array, legal: Array) -> Array:
        moves = np.empty(len(legal), np.int64)
        _tips_kernel(self.game)(views, legal, moves)
        return moves


class FunctionPolicy(Policy):
    """A user's `function(observation)`, which gets the dict that `env.last()` returns.

    If it has a true attribute `batched`, it gets the same dict with a leading axis over
    tables, and returns an action for each.
    """

    def __init__(self, game: Game, function: Callable[[dict[str, Array]], Any]) -> None:
        super().__init__(game, getattr(function, "__name__", type(function).__name__))
        self.function = function

    def decide(self, views: Array, legal: Array) -> Array:
        observations = np.empty((len(legal), self.game.layout.size), np.int8)
        masks = np.empty((len(legal), NUM_ACTIONS), np.int8)
        engine_for(self.game).unpack(views, legal, observations, masks)
        if getattr(self.function, "batched", False):
            answers = np.asarray(self.function({"observation": observations, "action_mask": masks}))
            if answers.shape != legal.shape:
                raise IllegalMoveError(
                    f"{self.name} must answer with shape {legal.shape}, not {answers.shape}"
                )
            actions = answers.tolist()
        else:
            actions = [
                self.function({"observation": observation, "action_mask": mask})
                for observation, mask in zip(observations, masks, strict=True)
            ]
        return np.array(
            [self._checked(*pair) for pair in zip(actions, legal.tolist(), strict=True)]
        )

    def _checked(self, action: Any, legal: int) -> int:
        move = as_integer(action)
        if move is None or move < 0 or not legal >> move & 1:
            allowed = list_moves(legal)
            raise IllegalMoveError(f"{self.name} chose {action!r}; the legal moves are {allowed}")
        return move
