"""The exact exploitability of a policy, from the whole tree of a small game."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np

from kortti.compiling.compiled import Array, taken, words
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game
from kortti.engine.kernels import engine_for
from kortti.engine.moves import as_mask, legal_at
from kortti.engine.options import Rules, hand_size_in
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.utility import LEAD_A_CHIP, leads_of
from kortti.engine.views import view_type, views_at
from kortti.policies.base import Policy
from kortti.search.base import Search
from kortti.support.errors import KorttiError

MOST_DEALS, MOST_POSITIONS = 10_000, 200_000
_TIMES_ASKED = 8


class TooLarge(KorttiError):
    def __init__(self, game: Game, cause: str) -> None:
        super().__init__(f"{game.title} is too large for an exact answer: {cause}")


class NoExactStrategy(KorttiError):
    pass


def is_small(game: Game, rules: Rules) -> bool:
    """Whether the largest hands, and a first draw, can fall in at most MOST_DEALS ways."""
    size = max(hand_size_in(rules, deal) for deal in range(rules.deals_total))
    left = [max(rules.pack.bit_count() - n * size, 0) for n in range(rules.num_players + 1)]
    hands = math.prod(math.comb(cards, size) for cards in left[:-1])
    return hands * max(left[-1] * game.has_draws, 1) <= MOST_DEALS


@dataclass
class _Level:
    """The positions after so many moves. The arrays of the first three lead to them."""

    parents: Array
    moves: Array
    chances: Array
    """Of the deal, or of the draws that came with the move."""
    turns: Array
    """-1 at an end."""
    states: Array
    """The information state of the seat on turn."""
    leads: Array


class Tree:
    def __init__(self, game: Game, rules: Rules) -> None:
        if rules.deals_total > 1:
            raise TooLarge(game, "an episode has several deals")
        if not is_small(game, rules):
            raise TooLarge(game, f"its cards can be dealt in over {MOST_DEALS:,} ways")
        self.game, self.rules, self._levels, self._size = game, rules, list[_Level](), 0
        seen, legal, players = list[Array](), list[Array](), rules.num_players
        tables, chances = self._dealt()
        parents = moves = np.zeros(len(tables), np.int64)
        memories = np.zeros((len(tables), players), np.int64)  # Each seat's last state.
        while len(tables):
            rows, states = np.flatnonzero(tables["_in_play"]), np.full(len(tables), -1)
            turns = np.where(tables["_in_play"], tables["turn"], -1)
            views, sets = views_at(game, tables, rows, turns[rows], True), legal_at(tables, rows)
            keys = np.column_stack([turns[rows], memories[rows, turns[rows]], sets, words(views)])
            _, firsts, numbers = np.unique(_as_bytes(keys), return_index=True, return_inverse=True)
            states[rows] = memories[rows, turns[rows]] = numbers + sum(map(len, legal))
            memories[rows, turns[rows]] += 1
            seen.append(words(views)[firsts])
            legal.append(sets[firsts])
            leads = np.column_stack([leads_of(tables, n) for n in range(players)]) / LEAD_A_CHIP
            self._levels.append(_Level(parents, moves, chances, turns, states, leads))
            parents, moves = np.nonzero(as_mask(sets, game.num_actions))
            tables, ways, chances = self._played(tables, rows[parents], moves)
            parents, moves, memories = (
                rows[parents][ways],
                moves[ways],
                memories[rows[parents][ways]],
            )
        self._views = np.concatenate(seen).view(view_type(game, True)).ravel()
        self._legal = np.concatenate(legal)

    @property
    def information_states(self) -> int:
        return len(self._legal)

    @property
    def choices(self) -> int:
        """The legal moves of all information states."""
        return int(as_mask(self._legal, self.game.num_actions).sum())

    def _admit(self, positions: int) -> None:
        if self._size + positions > MOST_POSITIONS:
            raise TooLarge(self.game, f"its tree has over {MOST_POSITIONS:,} positions")

    def _dealt(self) -> tuple[Array, Array]:
        rules, size = self.rules, hand_size_in(self.rules, 0)
        deals: list[tuple[int, ...]] = [()]
        for _ in range(rules.num_players):
            deals = [
                (*deal, sum(1 << card for card in hand))
                for deal in deals
                for hand in combinations(members(rules.pack & ~sum(deal)), size)
            ]
        dealers = range(rules.num_players)[-rules.fixed_seats :]
        starts = [(dealer, deal) for dealer in dealers for deal in deals]

        def deal(ways: Array, draws: Array) -> Array:
            tables = np.zeros(len(ways), self.game.rules.TABLE)
            rules.set_up(tables)
            tables["scripted_deals"] = 1
            for row, (way, planned) in enumerate(zip(ways, draws.tolist(), strict=True)):
                dealer, hands = starts[way]
                script = np.array([[*hands, *[0] * (MAX_PLAYERS - len(hands)), *planned]])
                engine_for(self.game).deal(tables, np.array([row]), script, dealer)
            return tables

        tables, _, chances = self._with_every_draw(len(starts), deal)
        return tables, chances / len(starts)

    def _played(self, tables: Array, rows: Array, moves: Array) -> tuple[Array, Array, Array]:
        def play(ways: Array, draws: Array) -> Array:
            after, each = taken(tables, rows[ways]), np.arange(len(ways))
            after["_planned"] = after["_drawn"] + draws.shape[1]
            after["_draws"][each[:, None], after["_drawn"][:, None] + np.arange(draws.shape[1])] = (
                draws
            )
            engine_for(self.game).play(after, each, moves[ways], False)
            return after

        return self._with_every_draw(len(rows), play)

    def _with_every_draw(
        self, size: int, make: Callable[[Array, Array], Array]
    ) -> tuple[Array, Array, Array]:
        """The tables of each of so many ways to go on, with their ways and their draws' chances.
        A table that draws more than was planned is made again, with each card planned."""
        ways, draws, chances = np.arange(size), np.zeros((size, 0), np.int64), np.ones(size)
        found = [(words(np.zeros(0, self.game.rules.TABLE)), ways[:0], chances[:0])]
        while len(ways):
            self._admit(len(ways))
            tables = make(ways, draws)
            is_done = tables["_drawn"] <= tables["_planned"]
            found.append((words(tables)[is_done], ways[is_done], chances[is_done]))
            self._size += int(is_done.sum())
            offered = as_mask(tables["_first_offered"] * ~is_done, NUM_CARDS)
            rows, cards = np.nonzero(offered)
            ways, chances = ways[rows], chances[rows] / offered.sum(axis=1)[rows]
            draws = np.column_stack([draws[rows], cards])
        rows, ways, chances = map(np.concatenate, zip(*found, strict=True))
        return rows.view(self.game.rules.TABLE).ravel(), ways, chances

    def odds_of(self, policy: Policy) -> Array:
        """[information state, action], as the policy plays."""
        if isinstance(policy, Search):
            raise NoExactStrategy(
                f"{policy.name} moves by chance samples, so has no exact strategy"
            )
        if policy.draws and (odds := policy.judge(self._views, self._legal).odds) is not None:
            return odds
        moves, *again = (policy.choose(self._views, self._legal) for _ in range(_TIMES_ASKED))
        if any((each != moves).any() for each in again):
            raise NoExactStrategy(
                f"{policy.name} draws its moves without giving their odds: make it a kortti.Policy "
                "with draws = True, whose judge gives them"
            )
        return np.eye(self.game.num_actions)[moves]

    def gains(self, policy: Policy) -> list[float]:
        """By seat: the chips above the table's mean that a best response adds to the policy's."""
        odds = self.odds_of(policy)
        return [
            max(self._value(odds, seat, True) - self._value(odds, seat, False), 0.0)
            for seat in range(self.rules.num_players)
        ]

    def exploitability(self, policy: Policy) -> float:
        return float(np.mean(self.gains(policy)))

    def _value(self, odds: Array, seat: int, responds: bool) -> float:
        levels = self._levels
        reaches, steps = [levels[0].chances], []
        for before, level in pairwise(levels):
            is_chosen = responds & (before.turns[level.parents] == seat)
            cells = before.states[level.parents] * odds.shape[1] + level.moves
            steps.append((is_chosen, cells))
            own_odds = np.where(is_chosen, 1, odds.flat[cells])
            reaches.append(reaches[-1][level.parents] * own_odds * level.chances)
        # Each value is weighed by the chance that the others and the cards lead there.
        values = reaches[-1] * levels[-1].leads[:, seat]
        allowed = as_mask(self._legal, self.game.num_actions)
        for depth, (is_chosen, cells) in reversed([*enumerate(steps)]):
            before, level = levels[depth : depth + 2]
            worth = np.bincount(cells, values, odds.size).reshape(odds.shape)
            best = np.where(allowed, worth, -np.inf).argmax(axis=1)
            values *= ~is_chosen | (best[before.states[level.parents]] == level.moves)
            values = np.bincount(level.parents, values, len(before.turns))
            values += (before.turns < 0) * reaches[depth] * before.leads[:, seat]
        return float(values.sum())


def _as_bytes(rows: Array) -> Array:
    return np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel()


tree_of = lru_cache(4)(Tree)
