"""Players that differ from `tips`, or from an agent, in one habit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from benchmarks.claims.habits import Habit, as_cards, as_sets
from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.policies.base import Policy
from kortti.policies.bots import TipsPolicy

Stance: TypeAlias = Literal["follow", "ignore", "oppose"]


class VariedTips(Policy):
    """`tips`, but where the habit matters it draws a suit or a card that its stance allows.

    Ties are drawn too, so that no stance gets the help of the other rules of `tips`.
    """

    def __init__(self, game: Game, habit: Habit, stance: Stance, seed: int) -> None:
        super().__init__(game, f"tips, set to {stance} a habit")
        self._tips, self._habit, self._stance = TipsPolicy(game), habit, stance
        self._random = np.random.default_rng(seed)

    def decide(self, views: Array, legal: Array) -> Array:
        rows, advice = self._habit.advice(views, legal)
        cards = as_cards(legal[rows])
        allowed = {"follow": advice.follow, "ignore": cards, "oppose": advice.oppose}[self._stance]
        options = allowed.any(axis=2, keepdims=True) if self._habit.picks_suit else allowed
        lots = np.where(options, self._random.random(options.shape), -1)
        drawn = as_sets(allowed & (lots == lots.max(axis=(1, 2), keepdims=True)))
        narrowed = legal.copy()
        narrowed[rows] = np.where(drawn, drawn, legal[rows])
        return self._tips.choose(views, narrowed)


@dataclass
class Tally:
    """Counts over the decisions in which a habit matters."""

    decisions: int = 0
    followed: int = 0
    by_chance: float = 0.0


class SteeredAgent(Policy):
    """An agent in the deals of some habits, and `tips` in the other deals.

    `tallies` count how often it would follow each. It is made to follow the `forced` one, by
    the move that it rates highest among those that do.
    """

    def __init__(self, agent: Policy, habits: Sequence[Habit], forced: Habit | None = None) -> None:
        super().__init__(agent.game, agent.name)
        self._tips, self._forced, self.history = TipsPolicy(agent.game), forced, agent.history
        # Probabilities would round the moves that a network dislikes to equal zeros.
        self._rate = getattr(agent, "logits", lambda *turns: agent.judge(*turns).ratings)
        self.tallies = {habit: Tally() for habit in habits}

    def decide(self, views: Array, legal: Array) -> Array:
        moves = self._tips.decide(views, legal)
        rows = np.flatnonzero(np.any([habit.in_its_deals(views) for habit in self.tallies], axis=0))
        if len(rows):
            moves[rows] = self._agent_moves(views.take(rows), legal[rows])
        return moves

    def _agent_moves(self, views: Array, legal: Array) -> Array:
        is_legal = as_cards(legal).reshape(-1, NUM_CARDS)
        ratings = np.where(is_legal, self._rate(views, legal)[:, :NUM_CARDS], -np.inf)
        own = ratings.argmax(axis=1)
        moves = own.copy()
        for habit, tally in self.tallies.items():
            rows, advice = habit.advice(views, legal)
            rated = np.isfinite(ratings[rows])
            follow = _stand_ins(advice.follow.reshape(-1, NUM_CARDS), rated)
            matters = (follow != rated).any(axis=1)
            rows, rated, follow = rows[matters], rated[matters], follow[matters]
            tally.decisions += len(rows)
            tally.followed += int(follow[np.arange(len(rows)), own[rows]].sum())
            tally.by_chance += float((follow.sum(axis=1) / rated.sum(axis=1)).sum())
            if habit is self._forced:
                moves[rows] = np.where(follow, ratings[rows], -np.inf).argmax(axis=1)
        return moves


def _stand_ins(cards: Array, rated: Array) -> Array:
    """The rated cards that stand for some cards: a network rates only the lowest of equals."""
    nearest_below = np.maximum.accumulate(rated * np.arange(NUM_CARDS, dtype=np.int8), axis=1)
    rows, columns = np.nonzero(cards)
    stand_ins = np.zeros_like(rated)
    stand_ins[rows, nearest_below[rows, columns]] = True
    return stand_ins
