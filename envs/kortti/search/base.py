"""Search: sampling the unseen cards, and playing each move out on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array, taken
from kortti.engine.moves import ids_of
from kortti.engine.options import Rules, as_integer, whole_number
from kortti.engine.utility import LEAD_A_CHIP, leads_of
from kortti.engine.views import hands_at
from kortti.networks.encoding import equivalents
from kortti.policies.base import AnyObservation, Judgement, Policy
from kortti.policies.bots import RandomPolicy
from kortti.search.playing import play_on
from kortti.search.positions import Position
from kortti.search.trials import Trials
from kortti.support.errors import KorttiError

DEFAULT_SAMPLES = 64
MAX_SAMPLES = 100_000

# Small enough for the processor's cache, and for Ctrl-C to be heard between compiled calls.
DEALS_AT_ONCE = 8192


Draw = Callable[[int, np.random.Generator], tuple[Array, int]]
"""Gives so many tables, and the number of a policy's decisions that they took.
They are independent of each other, but each may resemble the one in its place in the last draw."""
Sampler = Callable[[Position], Draw]


def evenly(position: Position) -> Draw:
    return lambda samples, random: (position.evenly(samples, random), 0)


class Rating(NamedTuple):
    move: int
    chips: float
    """Above the table's mean, from this move to the end of the deal."""
    error: float
    """The standard error of `chips`; infinite after a single deal."""
    samples: int


class Search(Policy):
    """Deals the unseen cards by `sampler`, and has `player` play each move out in every seat."""

    rating_unit, history = "chips", True
    rules: Rules | None = None

    def __init__(
        self, name: str, sampler: Sampler, player: Policy, samples: int, seed: int | None = None
    ) -> None:
        super().__init__(player.game, name)
        self.sampler, self.player = sampler, player
        self.samples = whole_number("samples", samples, 1, MAX_SAMPLES)
        self.history_is_optional = self.game.restores and sampler is evenly and not player.history
        self.reseed(seed)

    def under(self, rules: Rules | None) -> Self:
        """They serve a game that is replayed, where an observation was rebuilt from its arrays."""
        self.rules = rules
        return self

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
        (group, distinct, prior), (legal,) = self._options(position), position.legal
        given = distinct if moves is None else moves if isinstance(moves, Iterable) else ()
        wanted: list[Any] = list(map(as_integer, given))
        if not wanted or not all(move in ids_of(legal) for move in wanted):
            raise KorttiError(
                f"moves must be some of the legal ones: {self.game.list_moves(legal)}"
            )
        tried = np.array(list(dict.fromkeys(group[wanted].tolist())))
        tables, _ = self.sampler(position)(samples, self._random)
        chips, ends, _ = self._played(position, tried, tables)
        prior = prior[np.searchsorted(distinct, tried)]
        return Trials(tried, group, chips, tables[0], ends(), prior)

    def sample_hands(self, observation: Mapping[str, Any]) -> Array:
        """Deals such as a search would try: bool [samples, seat, card].

        Seats are counted clockwise from the observer, who is 0. Cards set aside are in no hand.
        """
        position = self._position("sample_hands", observation)
        tables, _ = self.sampler(position)(self.samples, self._random)
        return hands_at(tables, np.full(len(tables), position.seat))

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        """A tie goes to the player's own move, or else to the lowest id."""
        ratings = self._rate(views := self._checked(views, legal), legal)
        moves = ratings.argmax(axis=1)
        if type(self.player) is not RandomPolicy:
            advised = self.player.choose(views, legal)
            as_good = ratings[np.arange(len(legal)), advised] == ratings.max(axis=1)
            moves = np.where(as_good, advised, moves)
        # The best of some noisy means is too high, so the move is rated again on other deals.
        return Judgement(
            moves, ratings, None, self._rate_again(views, legal, moves) if values else None
        )

    def _rate(self, views: Array, legal: Array) -> Array:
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

    def _rate_again(self, views: Array, legal: Array, moves: Array) -> Array:
        pairs = zip(self._positions(views, legal), moves[:, None], strict=True)
        return np.array([self._ratings(*pair, np.ones(1))[0].chips for pair in pairs])

    def _ratings(self, position: Position, moves: Array, prior: Array) -> list[Rating]:
        tables, _ = self.sampler(position)(self.samples, self._random)
        chips, _, _ = self._played(position, moves, tables)
        rows = zip(moves.tolist(), chips, strict=True)
        return [
            Rating(move, float(own.mean()), standard_error(own), len(own)) for move, own in rows
        ]

    def _played(
        self, position: Position, moves: Array, starts: Array
    ) -> tuple[Array, Callable[[], Array], int]:
        """Chips [move, sample], a function that gives the last tables, and the decisions made."""
        kept = each = np.arange(len(starts))
        if not (self.player.draws or self.game.has_draws or position.found):
            hands = np.ascontiguousarray(starts["hands"])  # Late in a deal, few of them differ.
            rows = hands.view(f"V{hands[0].nbytes}").ravel()
            _, kept, each = np.unique(rows, return_index=True, return_inverse=True)
        tables, first_moves = taken(starts, np.tile(kept, len(moves))), moves.repeat(len(kept))
        before, work = leads_of(tables, position.seat), 0
        for start in range(0, len(tables), DEALS_AT_ONCE):
            part = slice(start, start + DEALS_AT_ONCE)
            work += play_on(self.game, tables[part], first_moves[part], [self.player])
        cells = np.arange(len(moves))[:, None] * len(kept) + each
        chips = (leads_of(tables, position.seat) - before)[cells] / LEAD_A_CHIP
        return chips, lambda: taken(tables, cells.ravel()).reshape(cells.shape), work

    def _options(self, position: Position) -> tuple[Array, Array, Array]:
        """Each action's group, the moves that stand for the groups, and the player's odds."""
        views, legal = position.views, position.legal
        group = equivalents(self.game, views, legal)[0]
        (best,), _, all_odds, _ = self.player.judge(views, legal)
        odds = np.arange(len(group)) == best if all_odds is None else all_odds[0]
        moves = np.unique(group[group >= 0])
        return group, moves, np.array([odds[group == move].sum() for move in moves], float)

    def _position(self, caller: str, observation: Any, mask: Any = None) -> Position:
        views, legal, _ = self._packed(observation, mask)
        if len(legal) != 1:
            raise KorttiError(f"{caller} takes one observation, not a batch of {len(legal)}")
        return Position(self.game, views, legal, self.rules)

    def _positions(self, views: Array, legal: Array) -> Iterator[Position]:
        views = self._checked(views, legal)
        return (
            Position(self.game, views[n : n + 1], legal[n : n + 1], self.rules)
            for n in range(len(legal))
        )


def standard_error(samples: Array) -> float:
    return float(samples.std(ddof=1) / len(samples) ** 0.5) if len(samples) > 1 else np.inf
