"""The `random` and `tips` players, users' own functions as players, and `:sample`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array, kernel
from kortti.engine.game import Game
from kortti.engine.moves import as_mask, first, get, has, has_choice, ids_of, pick, size
from kortti.engine.observation import is_possible
from kortti.engine.options import as_integer
from kortti.engine.views import not_a_position, unpack
from kortti.policies.base import AnyObservation, Judgement, Policy, drawn
from kortti.support.errors import IllegalMoveError


@kernel()
def _pick(legal: Array, fractions: Array, moves: Array) -> None:
    for row in range(len(legal)):
        moves[row] = pick(get(legal, row), int(fractions[row] * size(get(legal, row))))


class RandomPolicy(Policy):
    """Any legal move, with equal chances."""

    draws = True

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, "random")
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def _decide(self, views: Array, legal: Array) -> Array:
        moves = np.empty(len(legal), np.int64)
        _pick(legal, self._random.random(len(legal)), moves)
        return moves

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        moves, mask = self.choose(views, legal), as_mask(legal, self.game.num_actions)
        return Judgement(moves, odds=mask / mask.sum(axis=1, keepdims=True))


@cache
def _tips_kernel(game: Game) -> Callable[[Array, Array, Array], int]:
    tips = game.tips

    @kernel(game.id)
    def follow_tips(views: Array, legal: Array, moves: Array) -> int:
        """The first row that is no position or gets an illegal move, or -1."""
        for row in range(len(legal)):
            moves[row] = first(get(legal, row))
            if not is_possible(views[row]):
                return row
            if has_choice(get(legal, row)):
                if legal.ndim == 1:
                    moves[row] = tips.choose(views[row], legal[row])
                else:
                    moves[row] = tips.choose(views[row], get(legal, row))
                if not has(get(legal, row), moves[row]):
                    return row
        return -1

    return follow_tips


class TipsPolicy(Policy):
    """Fixed rules of thumb: the yardstick for strength."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, "tips")
        game.require("tips", "the tips player")

    def _decide(self, views: Array, legal: Array) -> Array:
        moves = np.empty(len(legal), np.int64)
        if (row := _tips_kernel(self.game)(views, legal, moves)) >= 0:
            self._if_legal(moves[row : row + 1], legal[row : row + 1])
            raise not_a_position(self.game)
        return moves

    _choose = _decide

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        return Judgement(self._decide(self._checked(views, legal), legal))


class FunctionPolicy(Policy):
    """A user's `function(observation)`, which gets the dict that `env.last()` returns.

    If it has a true attribute `batched`, it gets the same dict with a leading axis over
    tables, and returns an action for each. A true attribute `history` adds that key. Without it
    the dict still carries the order of the moves, for any policy that the function asks.
    """

    def __init__(self, game: Game, function: Callable[[dict[str, Array]], Any]) -> None:
        super().__init__(game, getattr(function, "__name__", type(function).__name__))
        self.function = function
        # An object may have a `history` of another kind, such as a list of its past losses.
        wish = getattr(function, "history", False)
        self._has_key = isinstance(wish, int | np.bool_) and bool(wish)
        is_optional = getattr(function, "history_is_optional", False) is True
        self.history, self.history_is_optional = True, is_optional or not self._has_key

    def decide(self, views: Array, legal: Array) -> Array:
        seen = unpack(self.game, self._matched(views, legal), legal)
        if not self._has_key:
            seen.history = seen.pop("history")
        if getattr(self.function, "batched", False):
            answers = np.asarray(self.function(seen))
            if answers.shape != legal.shape[:1]:
                raise IllegalMoveError(
                    f"{self.name} must answer with shape {legal.shape[:1]}, not {answers.shape}"
                )
            actions = answers.tolist()
        else:
            actions = [self.function(seen.row(row)) for row in range(len(legal))]
        pairs = zip(actions, legal.tolist(), strict=True)
        return np.array([self._as_move(*pair) for pair in pairs], np.int64)

    def _as_move(self, action: Any, legal: Any) -> int:
        move = as_integer(action)
        if move is None or move not in ids_of(legal):
            allowed = self.game.list_moves(legal)
            raise IllegalMoveError(f"{self.name} chose {action!r}; the legal moves are {allowed}")
        return move


class Sampling(RandomPolicy):
    """Draws its moves by another policy's probabilities."""

    def __init__(self, source: Policy, seed: int | None = None) -> None:
        super().__init__(source.game, seed)
        self.source, self.name, self.history = source, f"{source.name}:sample", source.history
        self.rating_unit, self.history_is_optional = source.rating_unit, source.history_is_optional
        self.decisions_trained = getattr(source, "decisions_trained", 0)

    def _decide(self, views: Array, legal: Array) -> Array:
        return self._if_legal(drawn(self.source.judge(views, legal), self._random), legal)

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        return self.source.judge(views, legal, values)

    def beliefs(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Array:
        return self.source.beliefs(observation, mask)
