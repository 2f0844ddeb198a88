"""Collecting experience: every table plays one whole deal.

Credit stops at the end of a deal. What carries over (a pot, boodle chips) is worth the same to
every seat, so it drops out of rewards that are taken relative to the table's mean. With whole
deals, no trajectory is ever cut short.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kortti.core.cards import NO_CARD
from kortti.core.compiled import Array
from kortti.core.script import UNSCRIPTED
from kortti.core.table import MAX_PLAYERS
from kortti.core.tables import Tables
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy
from kortti.policies.encoding import by_features
from kortti.policies.stakes import play_deal_at_random, stakes
from kortti_training.config.keys import Config, stage_keys
from kortti_training.ppo.advantages import estimate_advantages
from kortti_training.ppo.model import FrozenModel, padded
from kortti_training.ppo.rollout_kernels import (
    DEAL_OVER,
    LEARNER,
    OPPONENT_QUEUES,
    kernels_for,
    sample_moves,
)


class Experience(NamedTuple):
    """The learner's decisions. Values and advantages are in units of the deal's stake."""

    views: Array
    candidates: Array
    experts: Array
    choices: Array
    log_probabilities: Array
    values: Array
    advantages: Array


def _words(records: Array) -> Array:
    """Records as rows of integers, which NumPy copies whole rather than field by field."""
    return records.view(np.int64).reshape(len(records), records.itemsize // 8)


def _table_counts(config: Config, size: int) -> Array:
    """By player count: one table, and its share of the rest."""
    weights = np.cumsum([config.ppo.player_weights.get(str(n), 1) for n in config.players])
    ends = np.rint(weights / weights[-1] * (size - len(weights))).astype(int)
    return 1 + np.diff(ends, prepend=0)


def fresh_tables(config: Config, size: int, random: np.random.Generator) -> Array:
    """Tables of every player count, spread over the kinds of deal."""
    game, arrays = config.played_game(), []
    for rules, count in zip(config.table_rules(), _table_counts(config, size), strict=True):
        tables = Tables(game, rules, int(count))
        tables.reset_each(random.integers(1 << 63, size=len(tables)))
        policy = RandomPolicy(game, int(random.integers(1 << 63)))
        head_start = np.arange(len(tables)) % min(rules.deals_total, len(game.stages))
        for deal in range(head_start.max()):
            play_deal_at_random(tables, np.flatnonzero(head_start > deal), policy)
        arrays.append(tables.array)
    return np.concatenate(arrays).view(game.rules.TABLE)


class Collector:
    """One thread's tables. Between rollouts, each is at the start of a deal."""

    def __init__(self, config: Config, tables: Array) -> None:
        self.game, self.tables = config.played_game(), tables
        self._gae_lambda = config.ppo.gae_lambda
        self._kernels = kernels_for(self.game)
        self._stakes = np.ones((MAX_PLAYERS + 1, max(self.game.stages) + 1))
        for rules in config.table_rules():
            self._stakes[rules.num_players] = stakes(self.game, rules)
        self._moves_on = np.ones(max(self.game.stages) + 1)
        for name, repeats in config.ppo.deal_repeats.items():
            self._moves_on[stage_keys(self.game)[name]] = 1 / repeats

    def collect(
        self,
        learner: FrozenModel,
        opponents: Sequence[tuple[Policy, float]],
        random: np.random.Generator,
    ) -> Experience:
        """Play a deal everywhere. Each opponent gets its share of tables, but for one seat."""
        tables, size = self.tables, len(self.tables)
        self._kernels.deal_again(tables, random.integers(1 << 63, size=size), UNSCRIPTED.hands)
        at_start = _words(tables).copy().view(tables.dtype).ravel()
        seating = self._seat([share for _, share in opponents], random)
        steps = self._play(learner, [policy for policy, _ in opponents], seating, random)
        rows, seats, leads, words, candidates, experts, choices, log_probabilities, values = map(
            np.concatenate, zip(*steps, strict=True)
        )

        stake = self._stakes[at_start["players"], at_start["stage"]]
        chips = tables["chips"]
        final_leads = (chips - (chips.sum(axis=1) / tables["players"])[:, None]) / stake[:, None]
        advantages = estimate_advantages(
            rows * MAX_PLAYERS + seats,
            leads / stake[rows],
            values,
            final_leads.ravel(),
            self._gae_lambda,
        )
        repeat = random.random(size) >= self._moves_on[at_start["stage"]]
        _words(tables)[repeat] = _words(at_start)[repeat]
        views = words.view(self.game.layout.view_type).ravel()
        return Experience(
            views, candidates, experts, choices, log_probabilities, values, advantages
        )

    def _seat(self, shares: list[float], random: np.random.Generator) -> Array:
        """Who sits where, [table, seat]: LEARNER, or an opponent's number counted from 1."""
        size = len(self.tables)
        opponent = np.searchsorted(np.cumsum(shares), random.random(size), side="right") + 1
        opponent[opponent > len(shares)] = LEARNER
        seating = np.repeat(opponent[:, None], MAX_PLAYERS, axis=1)
        seating[np.arange(size), random.integers(self.tables["players"])] = LEARNER
        return seating

    def _play(
        self,
        learner: FrozenModel,
        opponents: list[Policy],
        seating: Array,
        random: np.random.Generator,
    ) -> list[tuple[Array, ...]]:
        size = len(self.tables)
        moves, queues = np.full(size, NO_CARD), np.zeros(size, np.int64)
        options, leads = np.zeros(size, np.int64), np.zeros(size)
        views = np.zeros(size, self.game.layout.view_type)
        words = _words(views)
        steps: list[tuple[Array, ...]] = []

        def answer(expert: int, rows: Array) -> None:
            encoder = by_features(self.game).encoders[expert]
            inputs = encoder(views, options, rows, padded)
            logits, values = learner.logits_and_values(encoder, inputs)
            choices, log_probabilities = np.empty_like(rows), np.empty_like(values)
            fractions = random.random(len(rows))
            sample_moves(options, rows, logits, fractions, moves, choices, log_probabilities)
            record(rows, log_probabilities, values, choices)

        def record(rows: Array, log_probabilities: Array, values: Array, choices: Array) -> None:
            position = (rows, self.tables["turn"][rows], leads[rows], words.take(rows, axis=0))
            decision = (options[rows], queues[rows], choices, log_probabilities, values)
            steps.append(position + decision)

        # An empty first step gives the arrays their types, should the learner never get a choice.
        no_rows, no_numbers = np.arange(0), np.zeros(0, np.float32)
        record(no_rows, no_numbers, no_numbers, no_rows)
        rows = np.arange(size)
        while True:
            self._kernels.play_to_decisions(
                self.tables, rows, UNSCRIPTED.hands, seating, moves, queues, views, options, leads
            )
            waiting = np.bincount(queues[queues != DEAL_OVER])
            if not len(waiting):
                return steps
            # Serving only the longest queue lets the others grow, and large batches are cheaper.
            queue = int(waiting.argmax())
            rows = np.flatnonzero(queues == queue)
            if queue < OPPONENT_QUEUES:
                answer(queue, rows)
            else:
                opponent = opponents[queue - OPPONENT_QUEUES - 1]
                moves[rows] = opponent.decide(views.take(rows), options[rows])
