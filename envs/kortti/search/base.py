"""Search: sampling the unseen cards, and playing each move out on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.options import as_integer, whole_number
from kortti.networks.encoding import equivalents
from kortti.policies.base import AnyObservation, Policy
from kortti.policies.bots import RandomPolicy
from kortti.search.playing import leads_of, play_on, repeated
from kortti.search.positions import Position, search_part
from kortti.search.trials import Trials
from kortti.support.errors import KorttiError

DEFAULT_SAMPLES = 64
MAX_SAMPLES = 100_000

# Small enough for the processor's cache, and for Ctrl-C to be heard between compiled calls.
DEALS_AT_ONCE = 8192


Draw = Callable[[int, np.random.Generator], tuple[Array, int]]
"""Gives so many deals [sample, seat], and the number of a policy's decisions that they took.
They are independent of each other, but each may resemble the one in its place in the last draw."""
Sampler = Callable[[Position], Draw]


def evenly(position: Position) -> Draw:
    return lambda samples, random: (position.even_deals(samples, random), 0)


class Rating(NamedTuple):
    move: int
    chips: float
    """Above the table's mean, from this move to the end of the deal."""
    error: float
    """The standard error of `chips`; infinite after a single deal."""
    samples: int


class Search(Policy):
    """Deals the unseen cards by `sampler`, and has `player` play each move out in every seat."""

    rating_unit = "chips"

    def __init__(
        self, name: str, sampler: Sampler, player: Policy, samples: int, seed: int | None = None
    ) -> None:
        super().__init__(player.game, name)
        search_part(self.game)
        self.sampler, self.player = sampler, player
        self.samples = whole_number("samples", samples, 1, MAX_SAMPLES)
        self.history = player.history or getattr(sampler, "history", False)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)
        self.player.reseed(seed)

    def ratings(self, observation: AnyObservation, mask: ArrayLike | None = None) -> list[Rating]:
        """The legal moves of one observation, best first. Equivalent cards are rated alike."""
        position = self._position("ratings", observation, mask)
        group, moves, prior = self._options(position)
        rated = dict(zip(moves.tolist(), self._ratings(position, moves, prior), strict=True))
        order = sorted(rated, key=lambda move: (-rated[move].chips, -prior[moves == move][0]))
        return [
            rated[own]._replace(move=m)
            for own in order
            for m in np.flatnonzero(group == own).tolist()
        ]

    def trials(
        self,
        observation: AnyObservation,
        samples: int | None = None,
        moves: Iterable[int] | None = None,
    ) -> Trials:
        """Every distinct move, or only `moves`, played out on the same new deals."""
        position = self._position("trials", observation)
        samples = whole_number(
            "samples", self.samples if samples is None else samples, 1, MAX_SAMPLES
        )
        group, distinct, prior = self._options(position)
        given = distinct if moves is None else moves if isinstance(moves, Iterable) else ()
        wanted: list[Any] = list(map(as_integer, given))
        if not wanted or not all(move in members(position.legal) for move in wanted):
            legal = self.game.list_moves(position.legal)
            raise KorttiError(f"moves must be some of the legal ones: {legal}")
        tried = np.array(list(dict.fromkeys(group[wanted].tolist())))
        deals, _ = self.sampler(position)(samples, self._random)
        chips, ends, _ = self._played(position, tried, deals)
        prior = prior[np.searchsorted(distinct, tried)]
        return Trials(tried, group, chips, position.table[0], ends(), prior)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Deals such as a search would try: bool [samples, seat, card].

        Seats are counted clockwise from the observer, who is 0. Cards set aside are in no hand.
        """
        position = self._position("sample_hands", observation)
        return as_hands(position.views, self.sampler(position)(self.samples, self._random)[0])

    def rate(self, views: Array, legal: Array) -> Array:
        ratings = np.full((len(legal), self.game.num_actions), -np.inf)
        for own, position in zip(ratings, self._positions(views, legal), strict=True):
            group, moves, prior = self._options(position)
            for rating in self._ratings(position, moves, prior):
                own[group == rating.move] = rating.chips
        return ratings

    def _decide(self, views: Array, legal: Array) -> Array:
        chosen = np.empty(len(legal), np.int64)
        for row, position in enumerate(self._positions(views, legal)):
            _, moves, prior = self._options(position)
            chips = [0.0]
            if len(moves) > 1:
                chips = [rating.chips for rating in self._ratings(position, moves, prior)]
            chosen[row] = moves[np.lexsort((-prior, np.negative(chips)))[0]]
        return chosen

    def _best(self, ratings: Array, views: Array, legal: Array) -> Array:
        """A tie goes to the player's own move, or else to the lowest id."""
        if type(self.player) is RandomPolicy:
            return ratings.argmax(axis=1)
        advised = self.player.choose(views, legal)
        as_good = ratings[np.arange(len(legal)), advised] == ratings.max(axis=1)
        return np.where(as_good, advised, ratings.argmax(axis=1))

    def _values(self, views: Array, legal: Array) -> Array:
        """The best of some noisy means is too high, so the move is rated again on other deals."""
        pairs = zip(self._positions(views, legal), self.choose(views, legal)[:, None], strict=True)
        return np.array([self._ratings(*pair, np.ones(1))[0].chips for pair in pairs])

    def _ratings(self, position: Position, moves: Array, prior: Array) -> list[Rating]:
        deals, _ = self.sampler(position)(self.samples, self._random)
        chips, _, _ = self._played(position, moves, deals)
        rows = zip(moves.tolist(), chips, strict=True)
        return [
            Rating(move, float(own.mean()), standard_error(own), len(own)) for move, own in rows
        ]

    def _played(
        self, position: Position, moves: Array, deals: Array
    ) -> tuple[Array, Callable[[], Array], int]:
        """Chips [move, sample], a function that gives the last tables, and the decisions made."""
        each = np.arange(len(deals))
        if not isinstance(self.player, RandomPolicy):  # Late in a deal, few of the deals differ.
            rows = np.ascontiguousarray(deals).view(f"V{deals[0].nbytes}").ravel()
            _, first, each = np.unique(rows, return_index=True, return_inverse=True)
            deals = deals[first]
        tables = position.tables(np.tile(deals, (len(moves), 1)), self.player.history, self._random)
        first_moves, work = moves.repeat(len(deals)), 0
        for start in range(0, len(tables), DEALS_AT_ONCE):
            part = slice(start, start + DEALS_AT_ONCE)
            work += play_on(self.game, tables[part], first_moves[part], [self.player])
        cells = np.arange(len(moves))[:, None] * len(deals) + each
        return (
            leads_of(tables)[cells],
            lambda: repeated(tables, cells.ravel()).reshape(cells.shape),
            work,
        )

    def _options(self, position: Position) -> tuple[Array, Array, Array]:
        """Each action's group, the moves that stand for the groups, and the player's odds."""
        views, legal = position.views, np.array([position.legal])
        group = equivalents(self.game, views, legal)[0]
        odds = self.player._odds(self.player._matched(views, legal), legal)[0]
        moves = np.unique(group[group >= 0])
        return group, moves, np.array([odds[group == move].sum() for move in moves], float)

    def _position(self, caller: str, observation: Any, mask: Any = None) -> Position:
        views, legal, _ = self._packed(observation, mask)
        if len(legal) != 1:
            raise KorttiError(f"{caller} takes one observation, not a batch of {len(legal)}")
        return Position(self.game, views, legal[0])

    def _positions(self, views: Array, legal: Array) -> Iterator[Position]:
        views = self._checked(views, legal)
        return (Position(self.game, views[n : n + 1], legal[n]) for n in range(len(legal)))


def standard_error(samples: Array) -> float:
    return float(samples.std(ddof=1) / len(samples) ** 0.5) if len(samples) > 1 else np.inf


def as_hands(views: Array, deals: Array) -> Array:
    deals[:, 0] = views["hand"]
    return deals[:, : views["players"][0], None] >> np.arange(NUM_CARDS) & 1 == 1
