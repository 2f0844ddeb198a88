"""What every policy has in common.

Inside, a policy works on *views*, which are observations in packed form, and on sets of legal
moves. Compiled code checks no bounds, so every public method checks what it is given.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array, kernel
from kortti.engine.bitsets import lowest, several
from kortti.engine.cards import MAX_ACTIONS, NO_CARD, members
from kortti.engine.history import view_type, with_empty_history, without_history
from kortti.engine.kernels import first_illegal
from kortti.engine.registry import game_of
from kortti.engine.tables import Tables
from kortti.engine.views import as_mask, check_views, pack
from kortti.networks.encoding import equivalents
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.own_code import PickledWithItsFiles, blamed

AnyObservation = Mapping[str, Any] | ArrayLike


@kernel()
def _are_moves(legal: Array, actions: int) -> bool:
    for moves in legal:  # noqa: SIM110 (Numba has no generator expressions)
        if not moves or (actions < MAX_ACTIONS and moves >> actions):
            return False
    return True


@kernel()
def _forced_moves(legal: Array, moves: Array) -> int:
    """Fill in the moves that have no alternative, and count them."""
    forced = 0
    for row in range(len(legal)):
        moves[row] = NO_CARD if several(legal[row]) else lowest(legal[row])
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


class Policy(PickledWithItsFiles):
    """A player of one game, which is given observations and nothing else.

    A subclass implements `decide`, and `rate` if it can tell how good each move is.
    """

    rating_unit = "choice"
    """What the numbers of `ranked_moves` measure."""
    history = False
    """Whether it is given the order of the moves."""
    history_is_optional = False
    """Whether it also plays where there is none. It is then given an empty one."""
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
            ratings = self.rate(views, legal)
        best, group = self._best(ratings, views, legal)[0], np.arange(self.game.num_actions)
        if self.rating_unit != "chips":
            group = equivalents(self.game, views, legal)[0]
        rated = [(m, float(ratings[0, group == group[m]].max())) for m in members(legal[0])]
        return sorted(rated, key=lambda pair: (-pair[1], pair[0] != best))

    def probabilities(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Array:
        """float [..., actions]: the weight that it gives each move. Equivalent cards share it."""
        views, legal, is_batch = self._packed(observation, mask)
        with blamed(self.origin):
            shares = self._shares(views, legal)
        return shares if is_batch else shares[0]

    def value(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Any:
        """The chips above the table's mean that it expects, from now to the end of the deal."""
        views, legal, is_batch = self._packed(observation, mask)
        values = self._values(views, legal)
        return values if is_batch else float(values[0])

    def choose_at(self, tables: Tables, rows: Array) -> Array:
        """The moves of the seats on turn at some tables, none of which is over."""
        if tables.game is not self.game or self.history > tables.keeps_history:
            return self.choose(*tables.look(rows))  # Which says what is wrong.
        return self._choose_for_real(*tables.look(rows, self.history))

    def choose(self, views: Array, legal: Array) -> Array:
        """A move for each view and set of legal moves."""
        return _unless_forced(self._legal_decisions, self._matched(views, legal), legal)

    def decide(self, views: Array, legal: Array) -> Array:
        """Like `choose`, where every row has more than one legal move."""
        return self._if_legal(self._decide(self._checked(views, legal), legal), legal)

    def rate(self, views: Array, legal: Array) -> Array:
        """Ratings [rows, actions], higher for better moves. Those of illegal moves mean nothing."""
        return np.eye(self.game.num_actions)[self.choose(views, legal)]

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

    def _best(self, ratings: Array, views: Array, legal: Array) -> Array:
        """The moves that it plays, given its ratings."""
        return np.where(as_mask(self.game, legal), ratings, -np.inf).argmax(axis=1)

    def _odds(self, views: Array, legal: Array) -> Array:
        return np.eye(self.game.num_actions)[self.choose(views, legal)]

    def _shares(self, views: Array, legal: Array) -> Array:
        odds, groups = self._odds(views, legal), equivalents(self.game, views, legal)
        cells = np.arange(len(legal))[:, None] * (MAX_ACTIONS + 1) + groups + 1
        totals, sizes = np.bincount(cells.ravel(), odds.ravel()), np.bincount(cells.ravel())
        return totals[cells] / sizes[cells]

    def _chances(self, views: Array, legal: Array, moves: Array) -> tuple[Array, Array]:
        """For each of some moves: the chance that it plays it, and the weight that it gives it."""
        chances = self._odds(views, legal)[np.arange(len(legal)), moves]
        return chances, chances

    def _values(self, views: Array, legal: Array) -> Array:
        raise KorttiError(f"{self.name} has no value: only networks and search foretell chips")

    def _legal_decisions(self, views: Array, legal: Array) -> Array:
        with blamed(self.origin):
            moves = np.asarray(self.decide(views, legal))
        return self._if_legal(moves, legal)

    def _if_legal(self, moves: Array, legal: Array) -> Array:
        name = self.origin or self.name
        if moves.shape != legal.shape or moves.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"{name} must answer with integers of shape {legal.shape}, "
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
            if views.ndim == 1 and views.shape == legal.shape and legal.dtype == np.int64:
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
