"""Collecting experience: every table plays one whole deal.

Credit stops at the end of a deal, so no trajectory is cut short. Where one deal bears on the next,
each seat's last decision is also credited with the value of its first in the next deal, which is
played that far on a copy.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, kernel, recast, taken, words
from kortti.engine import flow
from kortti.engine.cards import NO_CARD
from kortti.engine.game import Game
from kortti.engine.moves import as_mask, first, get, has_any, has_choice, legal_of, put, rest
from kortti.engine.observation import seat_at
from kortti.engine.options import Rules
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables, deal_on, in_last_deal
from kortti.engine.utility import LEAD_A_CHIP, lead_of, leads_of
from kortti.engine.views import view_type, with_history_at
from kortti.networks.encoding import Reading
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy
from kortti.policies.stakes import carries_over, play_deal_at_random, stakes, usual_rules
from kortti.support.errors import KorttiError
from kortti_training.ppo.experience import Decisions
from kortti_training.ppo.models import Player
from kortti_training.ppo.threads import own_code

Opponents = Sequence[tuple[Policy, float]]
"""Each with its share of the tables, where it has every seat but those of one team."""

LEARNER = 0
# A table's queue is the learner's expert that it waits for, or this plus the opponent's number.
_OPPONENT_QUEUES = 100
_DEAL_OVER = -1
_MOST_DEALS_AHEAD = 12


def fresh_tables(game: Game, counts: Mapping[Rules, int], random: np.random.Generator) -> Array:
    """So many tables under each set of rules, spread over the kinds of deal."""
    arrays = []
    for rules, count in counts.items():
        tables = Tables(game, rules, count)
        tables.reset_each(random.integers(1 << 63, size=count))
        policy = RandomPolicy(game, int(random.integers(1 << 63)))
        head_start = np.arange(count) % min(rules.deals_total, len(game.stages))
        for deal in range(head_start.max()):
            play_deal_at_random(
                tables, np.flatnonzero((head_start > deal) & (tables.in_play != 0)), policy
            )
        arrays.append(tables.array)
    return np.concatenate(arrays).view(game.rules.TABLE)


class Collector:
    """One thread's tables. Between rollouts, each is at the end of a deal or at its very start.

    The tables are in the order of `counts`. `repeats` says by stage how often a deal is played, on
    average, before a table moves on.
    """

    def __init__(
        self,
        reading: Reading,
        tables: Array,
        counts: Mapping[Rules, int],
        repeats: Mapping[int, float],
    ) -> None:
        self.game = game = reading.game
        self.tables, self._play_to_decisions = recast(tables, game.rules.TABLE), _kernel(reading)
        self._stakes = np.ones((MAX_PLAYERS + 1, max(game.stages) + 1))
        for players, rules in usual_rules(counts).items():
            self._stakes[players] = stakes(game, rules)
        carry = [carries_over(game, rules) for rules in counts]
        self._carries_over = np.repeat(carry, [*counts.values()])[: len(tables)]
        self._moves_on = np.array([1 / repeats.get(s, 1) for s in range(max(game.stages) + 1)])

    def collect(
        self,
        opponents: Opponents,
        random: np.random.Generator,
        learner: Player,
        bare_share: float = 0.0,
    ) -> Decisions:
        """At a `bare_share` of the tables, the learner has no history."""
        tables, size, policies = self.tables, len(self.tables), [policy for policy, _ in opponents]
        before, was_over = words(tables).copy(), tables["deal_over"] != 0
        self._deal(tables, np.flatnonzero(was_over), random)
        stages, seating = tables["stage"].copy(), self._seat([s for _, s in opponents], random)
        is_bare = evenly_spread(bare_share, size)
        steps = self._play(tables, np.arange(size), [learner, *policies], seating, is_bare, random)
        rows, seats, leads, views, hands, candidates, experts, *choices = map(
            np.concatenate, zip(*steps, strict=True)
        )
        if not tables["deal_over"].all():
            raise KorttiError(f"a deal of {self.game.id} has no legal move: run check_game on it")

        next_rows, final = np.empty_like(rows), _all_leads(tables)
        _link(rows * MAX_PLAYERS + seats, np.full(size * MAX_PLAYERS, -1), next_rows)
        won = (np.where(next_rows < 0, final[rows, seats], leads[next_rows]) - leads) / LEAD_A_CHIP
        by_expert = [np.flatnonzero(experts == n) for n in range(len(learner.reading.encoders))]
        views = views.view(view_type(self.game, learner.history)).ravel()
        stake = self._stakes[tables["players"][rows], stages[rows]]
        actions, log_p, values = choices
        decisions = Decisions(
            *(self.game, views, hands, candidates, actions, log_p, values),
            *(stake, won, next_rows, by_expert),
        )
        if self._carries_over.any():
            expected = self._expected_leads([learner, *policies], seating, is_bare, random)
            decisions.beyond = (expected - final)[rows, seats] * decisions.done / LEAD_A_CHIP

        repeat = was_over & (random.random(size) >= self._moves_on[stages])
        words(tables)[repeat] = before[repeat]
        return decisions

    def _deal(self, tables: Array, rows: Array, random: np.random.Generator) -> None:
        """The next deal comes from a new seed, so that a repeated one has new cards."""
        tables["seed"] = random.integers(1 << 63, size=len(tables))
        deal_on(self.game, tables, rows)

    def _seat(self, shares: list[float], random: np.random.Generator) -> Array:
        """Who sits where, [table, seat]: LEARNER, or an opponent's number counted from 1."""
        size = len(self.tables)
        opponent = np.searchsorted(np.cumsum(shares), random.random(size), side="right") + 1
        opponent[opponent > len(shares)] = LEARNER
        seats = random.integers(self.tables["players"])
        teams = self.tables["_team"][np.arange(size), seats] | 1 << seats
        return np.where(as_mask(teams, MAX_PLAYERS), LEARNER, opponent[:, None])

    def _expected_leads(
        self, players: list[Any], seating: Array, is_bare: Array, random: np.random.Generator
    ) -> Array:
        """[table, seat]: the learner's leads at the episode's end, as it judges them when it next
        has a choice."""
        tables, expected = taken(self.tables, np.arange(len(seating))), np.zeros(seating.shape)
        is_seated = (seating == LEARNER) & (np.arange(MAX_PLAYERS) < tables["players"][:, None])
        owed = is_seated & self._carries_over[:, None]
        is_judged = owed.copy()
        for _ in range(_MOST_DEALS_AHEAD):
            if not len(rows := np.flatnonzero(owed.any(axis=1) & ~in_last_deal(tables))):
                break
            self._deal(tables, rows, random)
            for at, seats, leads, *_, values in self._play(
                tables, rows, players, seating, is_bare, random, owed
            ):
                stake = self._stakes[tables["players"][at], tables["stage"][at]]
                expected[at, seats] += owed[at, seats] * (leads + values * stake * LEAD_A_CHIP)
                owed[at, seats] = False
        return np.where(is_judged & ~owed, expected, _all_leads(tables))

    def _play(
        self,
        tables: Array,
        rows: Array,
        players: list[Any],
        seating: Array,
        is_bare: Array,
        random: np.random.Generator,
        owed: Array | None = None,
    ) -> Iterator[tuple[Array, ...]]:
        """The learner's decisions, to the deal's end, or until no seat is `owed` one."""
        size, learner = len(tables), players[LEARNER]
        moves, queues, leads = (
            np.full(size, NO_CARD),
            np.full(size, _DEAL_OVER),
            np.zeros(size, np.int64),
        )
        views, options = np.zeros(size, self.game.layout.view_type), self.game.no_moves(size)

        def seen_by(policy: Policy, rows: Array) -> Array:
            seen = views.take(rows)
            return with_history_at(self.game, seen, tables, rows) if policy.history else seen

        def answer(expert: int, rows: Array) -> tuple[Array, ...]:
            seen, candidates = seen_by(learner, rows), options[rows]
            if learner.history:
                seen["history"][is_bare[rows]] = -1
            log_p, values = np.empty((2, len(rows)), np.float32)
            if len(rows):
                encoder = learner.reading.encoders[expert]
                logits, values = learner._forward(encoder, seen, candidates, np.arange(len(rows)))
                sample_moves(options, rows, logits, random.random(len(rows)), moves, log_p)
            position = (rows, tables["turn"][rows], leads[rows], words(seen), held(tables, rows))
            return (*position, candidates, queues[rows], moves[rows], log_p, values)

        yield answer(0, np.arange(0))  # It gives the arrays their types, should there be no choice.
        while True:
            self._play_to_decisions(tables, rows, seating, moves, queues, views, options, leads)
            if owed is not None:
                queues[~owed.any(axis=1)] = _DEAL_OVER
            if not len(waiting := np.bincount(queues[queues != _DEAL_OVER])):
                return
            # Serving only the longest queue lets the others grow, and large batches are cheaper.
            queue = int(waiting.argmax())
            rows = np.flatnonzero(queues == queue)
            if queue < _OPPONENT_QUEUES:
                yield answer(queue, rows)
            else:
                opponent = players[queue - _OPPONENT_QUEUES]
                with own_code if opponent.origin else nullcontext():
                    moves[rows] = opponent.choose(seen_by(opponent, rows), options[rows])


def evenly_spread(share: float, size: int) -> Array:
    """A mask with that share of its places set."""
    return np.diff(np.floor(share * np.arange(size + 1))) > 0


def held(tables: Array, rows: Array) -> Array:
    """The sets of cards [row, seat], from that of the seat on turn."""
    _write_hands(tables, rows, hands := np.zeros((len(rows), MAX_PLAYERS), np.int64))
    return hands


@kernel()
def _write_hands(tables: Array, rows: Array, hands: Array) -> None:
    for index, row in enumerate(rows):
        for places in range(MAX_PLAYERS):
            hands[index, places] = tables[row].hands[seat_at(tables[row], tables[row].turn, places)]


def _all_leads(tables: Array) -> Array:
    return np.column_stack([leads_of(tables, seat) for seat in range(MAX_PLAYERS)])


@cache
def _kernel(reading: Reading) -> Callable[..., None]:
    game, sorter = reading.game, reading.sorter
    rules, sight = game.rules, game.observation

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
                if not table._in_play:
                    queues[row] = _DEAL_OVER
                    break
                view, player, legal = views[row], seating[row, table.turn], legal_of(table)
                sight.observe(table, table.turn, view)
                queues[row] = _OPPONENT_QUEUES + player
                if player == LEARNER and has_choice(legal):
                    legal = sorter.candidates(view, legal[0]), legal[1]
                    queues[row] = sorter.expert_for(view)
                if has_choice(legal):
                    put(options, row, legal)
                    leads[row] = lead_of(table, table.turn)
                    break
                move = first(legal)

    return play_to_decisions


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
        own, top, total, others = logits[index], -math.inf, 0.0, get(candidates, row)
        while has_any(others):
            top, others = max(top, own[first(others)]), rest(others)
        others = get(candidates, row)
        while has_any(others):
            total, others = total + math.exp(own[first(others)] - top), rest(others)
        others = get(candidates, row)
        left = fractions[index] * total - math.exp(own[first(others)] - top)
        while left > 0 and has_choice(others):
            others = rest(others)
            left -= math.exp(own[first(others)] - top)
        moves[row], log_p[index] = first(others), own[first(others)] - top - math.log(total)
