"""Collecting experience: every table plays one whole deal.

Credit stops at the end of a deal. What carries over (a pot, boodle chips) is worth the same to
every seat, so it drops out of rewards that are taken relative to the table's mean. With whole
deals, no trajectory is ever cut short.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine import flow
from kortti.engine.bitsets import lowest, several, without_lowest
from kortti.engine.cards import NO_CARD
from kortti.engine.game import Game
from kortti.engine.history import rules_for, view_type, widened, with_history_at, words
from kortti.engine.options import Rules
from kortti.engine.script import UNSCRIPTED
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.networks.encoding import Reading
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy
from kortti.policies.stakes import play_deal_at_random, stakes
from kortti.support.errors import KorttiError
from kortti_training.ppo.experience import Decisions
from kortti_training.ppo.models import Player
from kortti_training.ppo.threads import own_code

Opponents = Sequence[tuple[Policy, float]]
"""Each with its share of the tables, where it has every seat but one."""

LEARNER = 0
# A table's queue is the learner's expert that it waits for, or this plus the opponent's number.
_OPPONENT_QUEUES = 100
_DEAL_OVER = -1


def fresh_tables(game: Game, counts: Mapping[Rules, int], random: np.random.Generator) -> Array:
    """So many tables under each set of rules, spread over the kinds of deal."""
    arrays = []
    for rules, count in counts.items():
        tables = Tables(game, rules, count)
        tables.reset_each(random.integers(1 << 63, size=count))
        policy = RandomPolicy(game, int(random.integers(1 << 63)))
        head_start = np.arange(count) % min(rules.deals_total, len(game.stages))
        for deal in range(head_start.max()):
            play_deal_at_random(tables, np.flatnonzero(head_start > deal), policy)
        arrays.append(tables.array)
    return np.concatenate(arrays).view(game.rules.TABLE)


class Collector:
    """One thread's tables. Between rollouts, each is at the end of a deal or at its very start.

    `repeats` says by stage how often a deal is played, on average, before a table moves on.
    """

    def __init__(
        self,
        reading: Reading,
        tables: Array,
        all_rules: Sequence[Rules],
        repeats: Mapping[int, float],
        history: bool,
    ) -> None:
        self.game = game = reading.game
        self.tables = widened(tables, rules_for(game, history).TABLE)
        self._deal, self._play_to_decisions = _kernels(reading, history)
        self._stakes = np.ones((MAX_PLAYERS + 1, max(game.stages) + 1))
        for rules in all_rules:
            self._stakes[rules.num_players] = stakes(game, rules)
        self._moves_on = np.array([1 / repeats.get(s, 1) for s in range(max(game.stages) + 1)])

    def compile(self) -> None:
        """Run the game's kernels on no table at all."""
        nothing, views = np.zeros(0, np.int64), np.zeros(0, self.game.layout.view_type)
        self._deal(self.tables[:0], nothing, UNSCRIPTED.hands)
        seating = np.zeros((0, MAX_PLAYERS), np.int64)
        self._play_to_decisions(
            self.tables, nothing, seating, nothing, nothing, views, nothing, nothing
        )

    def collect(
        self, opponents: Opponents, random: np.random.Generator, learner: Player
    ) -> Decisions:
        tables, size = self.tables, len(self.tables)
        before, was_over = words(tables).copy(), tables["deal_over"] != 0
        self._deal(tables, random.integers(1 << 63, size=size), UNSCRIPTED.hands)
        stages, seating = tables["stage"].copy(), self._seat([s for _, s in opponents], random)
        steps = self._play(learner, [policy for policy, _ in opponents], seating, random)
        rows, seats, leads, views, candidates, experts, *choices = map(
            np.concatenate, zip(*steps, strict=True)
        )

        next_rows = np.empty_like(rows)
        _link(rows * MAX_PLAYERS + seats, np.full(size * MAX_PLAYERS, -1), next_rows)
        players, chips = tables["players"][rows], tables["chips"]
        final_leads = players * chips[rows, seats] - chips.sum(axis=1)[rows]
        won = (np.where(next_rows < 0, final_leads, leads[next_rows]) - leads) / players
        by_expert = [np.flatnonzero(experts == n) for n in range(len(learner.reading.encoders))]

        repeat = was_over & (random.random(size) >= self._moves_on[stages])
        words(tables)[repeat] = before[repeat]
        views = views.view(view_type(self.game, learner.history)).ravel()
        stake = self._stakes[players, stages[rows]]
        actions, log_p, values = choices
        return Decisions(
            self.game, views, candidates, actions, log_p, values, stake, won, next_rows, by_expert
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
        self, learner: Player, opponents: list[Policy], seating: Array, random: np.random.Generator
    ) -> list[tuple[Array, ...]]:
        tables, size = self.tables, len(self.tables)
        moves, (queues, options, leads) = np.full(size, NO_CARD), np.zeros((3, size), np.int64)
        views = np.zeros(size, self.game.layout.view_type)

        def answer(expert: int, rows: Array) -> tuple[Array, ...]:
            seen, candidates = self._seen_by(learner, views, rows), options[rows]
            log_p, values = np.empty((2, len(rows)), np.float32)
            if len(rows):
                encoder = learner.reading.encoders[expert]
                logits, values = learner._judge(encoder, seen, candidates, np.arange(len(rows)))
                sample_moves(options, rows, logits, random.random(len(rows)), moves, log_p)
            position = (rows, tables["turn"][rows], leads[rows], words(seen))
            return (*position, candidates, queues[rows], moves[rows], log_p, values)

        # An empty first step gives the arrays their types, should the learner never get a choice.
        steps, rows = [answer(0, np.arange(0))], np.arange(size)
        while True:
            self._play_to_decisions(tables, rows, seating, moves, queues, views, options, leads)
            waiting = np.bincount(queues[queues != _DEAL_OVER])
            if not len(waiting):
                break
            # Serving only the longest queue lets the others grow, and large batches are cheaper.
            queue = int(waiting.argmax())
            rows = np.flatnonzero(queues == queue)
            if queue < _OPPONENT_QUEUES:
                steps.append(answer(queue, rows))
            else:
                opponent = opponents[queue - _OPPONENT_QUEUES - 1]
                with own_code if opponent.origin else nullcontext():
                    moves[rows] = opponent.choose(
                        self._seen_by(opponent, views, rows), options[rows]
                    )
        if not tables["deal_over"].all():
            raise KorttiError(f"a deal of {self.game.id} has no legal move: run check_game on it")
        return steps

    def _seen_by(self, policy: Policy, views: Array, rows: Array) -> Array:
        seen = views.take(rows)
        return with_history_at(self.game, seen, self.tables, rows) if policy.history else seen


@cache
def _kernels(reading: Reading, history: bool) -> tuple[Callable[..., None], Callable[..., None]]:
    game, sorter = reading.game, reading.sorter
    rules, sight = rules_for(game, history), game.observation

    @kernel(game.id)
    def deal(tables: Array, seeds: Array, script: Array) -> None:
        """The next deal comes from a new seed, so that a repeated one has new cards."""
        for row in range(len(tables)):
            table = tables[row]
            table.seed = seeds[row]
            if table.deal_over and flow.in_last_deal(table):
                flow.next_episode(rules, table, script)
            elif table.deal_over:
                flow.next_deal(rules, table, script)

    @kernel(game.id)
    def play_to_decisions(
        tables: Array,
        rows: Array,
        seating: Array,
        moves: Array,
        queues: Array,
        views: Array,
        options: Array,
        leads: Array,
    ) -> None:
        """Make the tables' moves, and go on until a seat has a real choice or the deal ends."""
        for row in rows:
            table, move = tables[row], moves[row]
            while True:
                if move != NO_CARD:
                    flow.play_in_deal(rules, table, move, True)
                if not table.legal:
                    queues[row] = _DEAL_OVER
                    break
                view, player = views[row], seating[row, table.turn]
                sight.observe(table, table.turn, view)
                if player == LEARNER and several(table.legal):
                    options[row] = sorter.candidates(view, table.legal)
                    queues[row] = sorter.expert_for(view)
                else:
                    options[row] = table.legal
                    queues[row] = _OPPONENT_QUEUES + player
                if several(options[row]):
                    leads[row] = flow.lead_of(table, table.turn)
                    break
                move = lowest(options[row])

    return deal, play_to_decisions


@kernel()
def _link(seats: Array, latest: Array, next_rows: Array) -> None:
    for row in range(len(seats) - 1, -1, -1):
        next_rows[row], latest[seats[row]] = latest[seats[row]], row


@kernel()
def sample_moves(
    candidates: Array, rows: Array, logits: Array, fractions: Array, moves: Array, log_p: Array
) -> None:
    """Draw from the softmax of each row's logits, over its candidates."""
    for index, row in enumerate(rows):
        own, top, total, rest = logits[index], -math.inf, 0.0, candidates[row]
        while rest:
            top, rest = max(top, own[lowest(rest)]), without_lowest(rest)
        rest = candidates[row]
        while rest:
            total, rest = total + math.exp(own[lowest(rest)] - top), without_lowest(rest)
        rest = candidates[row]
        left = fractions[index] * total - math.exp(own[lowest(rest)] - top)
        while left > 0 and several(rest):
            rest = without_lowest(rest)
            left -= math.exp(own[lowest(rest)] - top)
        moves[row], log_p[index] = lowest(rest), own[lowest(rest)] - top - math.log(total)
