"""What every policy has in common.

Inside, a policy works on *views*, which are observations in packed form, and on sets of legal
moves. Compiled code checks no bounds, so every public method checks what it is given.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array, kernel
from kortti.engine.cards import NO_CARD, NUM_CARDS
from kortti.engine.moves import (
    first,
    first_illegal,
    get,
    has_any,
    has_choice,
    ids_of,
    pick,
    size,
)
from kortti.engine.registry import game_of
from kortti.engine.tables import Tables
from kortti.engine.views import check_views, pack, view_type, with_empty_history, without_history
from kortti.networks.encoding import equivalents
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.own_code import PickledWithItsFiles, blamed

AnyObservation = Mapping[str, Any] | ArrayLike


@kernel()
def _are_moves(legal: Array, actions: int) -> bool:
    for row in range(len(legal)):
        moves = get(legal, row)
        if not has_any(moves) or pick(moves, size(moves) - 1) >= actions:
            return False
        if legal.ndim == 2 and moves[0] >> NUM_CARDS:
            return False
    return True


@kernel()
def _forced_moves(legal: Array, moves: Array) -> int:
    """Fill in the moves that have no alternative, and count them."""
    forced = 0
    for row in range(len(legal)):
        moves[row] = NO_CARD if has_choice(get(legal, row)) else first(get(legal, row))
        forced += moves[row] != NO_CARD
    return forced


def _unless_forced(decide: Callable[[Array, Array], Array], views: Array, legal: Array) -> Array:
    moves = np.empty(len(legal), np.int64)
    forced = _forced_moves(legal, moves)
    if forced == 0 and len(legal):
        return decide(views, legal)
    if forced < len(legal):
        rows = np.flatnonzero(moves == NO_CARD)
        moves[rows] = decide(views.take(rows), legal[rows])
    return moves


class Judgement(NamedTuple):
    """What a policy makes of some positions. The arrays of moves are [rows, actions]."""

    moves: Array
    """Those that it thinks best."""
    ratings: Array | None = None
    """In its `rating_unit`. Those of illegal moves mean nothing."""
    odds: Array | None = None
    """The weight of each move, where it is not all on the best. Equivalent cards share it."""
    values: Array | None = None
    """The chips that it expects, if they were asked for and it can tell."""


def drawn(judgement: Judgement, random: np.random.Generator) -> Array:
    """Moves by their odds."""
    if judgement.odds is None:
        return judgement.moves
    running = judgement.odds.cumsum(axis=1)
    return (running > random.random((len(running), 1)) * running[:, -1:]).argmax(axis=1)


class Policy(PickledWithItsFiles):
    """A player of one game, which is given observations and nothing else.

    A subclass implements `decide`, and `judge` if it can tell more than its move.
    """

    rating_unit = "choice"
    """What the numbers of `ranked_moves` measure."""
    history = False
    """Whether it is given the order of the moves."""
    history_is_optional = False
    """Whether it also plays where there is none. It is then given an empty one."""
    draws = False
    """Whether it draws its moves by their odds, and does not just play the best."""
    is_slow = False
    """Whether a match should play few games at a time, so as to show progress."""
    origin: str | None = None
    """The spec of the user's code that it came from, which its errors then name."""

    def __init__(self, game: Any, name: str = "") -> None:
        self.game, self.name = game_of(game), name or type(self).__name__

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self.game.id}>"

    def __call__(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Any:
        """The action for one observation as an int, or for a batch of them as an array."""
        views, legal, is_batch = self._packed(observation, mask)
        moves = self._choose_for_real(views, legal)
        return moves if is_batch else int(moves[0])

    def ranked_moves(
        self, observation: AnyObservation, mask: ArrayLike | None = None
    ) -> list[tuple[int, float]]:
        """The legal moves of one observation with their ratings, best first.

        The first is the move that the policy plays. Equivalent cards are rated alike, except by
        `search:N`, which gives what each card's own playouts gave.
        """
        views, legal, _ = self._packed(observation, mask)
        if len(legal) != 1:
            raise KorttiError(f"ranked_moves takes one observation, not a batch of {len(legal)}")
        with blamed(self.origin):
            (best,), ratings, _, _ = self.judge(views, legal)
        ratings = np.eye(self.game.num_actions)[best] if ratings is None else ratings[0]
        group = np.arange(self.game.num_actions)
        if self.rating_unit != "chips":
            group = equivalents(self.game, views, legal)[0]
        rated = [(m, float(ratings[group == group[m]].sum())) for m in ids_of(legal[0])]
        return sorted(rated, key=lambda pair: (-pair[1], pair[0] != best))

    def probabilities(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Array:
        """float [..., actions]: the weight that it gives each move. Equivalent cards share it."""
        views, legal, is_batch = self._packed(observation, mask)
        with blamed(self.origin):
            moves, _, odds, _ = self.judge(views, legal)
        if odds is None:
            groups = equivalents(self.game, views, legal)
            alike = groups == groups[np.arange(len(moves)), moves, None]
            odds = alike / alike.sum(axis=1, keepdims=True)
        return odds if is_batch else odds[0]

    def value(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Any:
        """The chips above the table's mean that it expects, from now to the end of the deal."""
        views, legal, is_batch = self._packed(observation, mask)
        judges = type(self).judge is not Policy.judge
        if not judges or (values := self.judge(views, legal, values=True).values) is None:
            raise KorttiError(f"{self.name} has no value: only networks and search foretell chips")
        return values if is_batch else float(values[0])

    def beliefs(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Array:
        """float [..., players, 52]: the chance that each seat, from the observer, holds a card."""
        raise KorttiError(
            f"{self.name} has no belief head, as a general network has: use kortti.card_chances"
        )

    def choose_at(self, tables: Tables, rows: Array) -> Array:
        """The moves of the seats on turn at some tables, none of which is over."""
        if tables.game is not self.game:
            return self.choose(*tables.look(rows))  # Which says what is wrong.
        return self._choose_for_real(*tables.look(rows, self.history))

    def choose(self, views: Array, legal: Array) -> Array:
        """A move for each view and set of legal moves."""
        return _unless_forced(self._legal_decisions, self._matched(views, legal), legal)

    def decide(self, views: Array, legal: Array) -> Array:
        """Like `choose`, where every row has more than one legal move."""
        return self._if_legal(self._decide(self._checked(views, legal), legal), legal)

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        return Judgement(self.choose(views, legal))

    def reseed(self, seed: int | None) -> None:
        """Start this policy's own random stream again, if it has one."""

    def _packed(self, observation: AnyObservation, mask: Any) -> tuple[Array, Array, bool]:
        return pack(self.game, observation, mask, self.history, self.history_is_optional)

    def _choose_for_real(self, views: Array, legal: Array) -> Array:
        """For real positions, which kortti's own policies need not check: it would take them
        longer than their move."""
        if type(self).decide is Policy.decide and type(self).choose is Policy.choose:
            return self._choose(views, legal)
        return self.choose(views, legal)

    def _choose(self, views: Array, legal: Array) -> Array:
        return _unless_forced(self._decide, views, legal)

    def _decide(self, views: Array, legal: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must implement decide")

    def _legal_decisions(self, views: Array, legal: Array) -> Array:
        with blamed(self.origin):
            moves = np.asarray(self.decide(views, legal))
        return self._if_legal(moves, legal)

    def _if_legal(self, moves: Array, legal: Array) -> Array:
        name = self.origin or self.name
        if moves.shape != legal.shape[:1] or moves.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"{name} must answer with integers of shape {legal.shape[:1]}, "
                f"not {moves.dtype} of shape {moves.shape}"
            )
        if (row := first_illegal(legal, moves := moves.astype(np.int64, copy=False))) >= 0:
            allowed = self.game.list_moves(legal[row])
            raise IllegalMoveError(f"{name} chose {moves[row]}; the legal moves are {allowed}")
        return moves

    def _checked(self, views: Array, legal: Array) -> Array:
        """Like `_matched`, for views that compiled code is to read."""
        check_views(self.game, views := self._matched(views, legal))
        return views

    def _matched(self, views: Array, legal: Array) -> Array:
        """The views, one for each set of moves, with a history only if this policy reads it."""
        game = self.game
        if type(views) is type(legal) is np.ndarray:  # noqa: SIM102
            if (
                views.ndim == 1
                and views.shape + (2,) * game.is_wide == legal.shape
                and legal.dtype == np.int64
            ):
                if not _are_moves(legal, game.num_actions):
                    raise KorttiError(f"a set of legal moves is empty, or not one of {game.id}")
                wanted = view_type(game, True) if self.history else game.layout.view_type
                if views.dtype is wanted or views.dtype == wanted:
                    return views
                if views.dtype == view_type(game, True):
                    return without_history(game, views)
                if views.dtype == game.layout.view_type and self.history_is_optional:
                    return with_empty_history(game, views)
        needs_history = self.history and not self.history_is_optional
        raise KorttiError(
            f"{self.name} takes as many views of {game.id} as sets of legal moves, as "
            f"Tables.look gives them{', with history' * bool(needs_history)}; "
            "for observations, call the policy itself"
        )
