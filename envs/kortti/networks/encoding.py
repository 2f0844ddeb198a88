"""Turning a batch of views into the arrays that a network reads.

A network has one *expert* for each kind of play, and a *reading* says which expert judges a
decision, which moves are worth telling apart, and how each expert's inputs are made.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from safetensors.numpy import load_file

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel
from kortti.engine.bitsets import lowest, suit_of, without_lowest
from kortti.engine.cards import NUM_CARDS, NUM_SUITS
from kortti.engine.contract import completed
from kortti.engine.game import Game
from kortti.engine.moves import as_mask, first, get, has_any, has_choice, put, rest, size
from kortti.engine.observation import is_possible
from kortti.engine.views import not_a_position, without_history
from kortti.kit.features import feature_type
from kortti.kit.tells import HUNCH, move_at, weigh
from kortti.support.errors import KorttiError
from kortti.support.files import shipped_file

READERS = "readers-1.safetensors"

T = TypeVar("T")
Padding = Callable[[int], int]
"""From a number of rows to the length that an array is filled up to, with zeros."""


class Inputs(NamedTuple, Generic[T]):
    """A batch of decisions. Their candidate moves lie end to end, in rising order."""

    context: T
    """float32 [decisions, features]."""
    suits: T
    """float32 [4 * decisions, features]."""
    moves: T
    """float32 [moves, features]: each move's own features, then those of its suit."""
    owner: T
    """int64 [moves]: the decision that each move belongs to."""
    cells: T
    """int64 [moves]: each move's place in a flat [decisions, actions]. It has no padding."""
    num_decisions: int
    """Without the padding."""
    past: tuple[T, ...] = ()
    """What `sequence.py` makes of the history, for a network that reads it."""


@kernel()
def _count_moves(candidates: Array, rows: Array) -> int:
    moves = 0
    for row in rows:
        moves += size(get(candidates, row))
    return moves


@kernel()
def _list_moves(candidates: Array, rows: Array, actions: int, owner: Array, cells: Array) -> None:
    position = 0
    for index, row in enumerate(rows):
        moves = get(candidates, row)
        while has_any(moves):
            owner[position], cells[position] = index, index * actions + first(moves)
            position, moves = position + 1, rest(moves)


class Encoder:
    """Makes one expert's inputs.

    `fill(views, candidates, rows, context, suits, moves)` writes them into float32 arrays that
    `as_records` has prepared, by means of `kernel`.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        sizes: tuple[int, ...],
        fill: Callable[..., None],
        kernel: Callable[..., None],
        types: tuple[np.dtype[np.void], ...] = (),
    ) -> None:
        self.game, self.name, self.sizes, self.fill, self._types = game, name, sizes, fill, types
        self.context_size, self.suit_size, self.move_size = sizes
        self.kernel = kernel

    def reading_with(self, weights: Mapping[str, Array]) -> "Encoder":
        """The encoder for a network's weights, if its inputs depend on those."""
        return self

    def as_records(self, *arrays: Array) -> tuple[Array, ...]:
        pairs = zip(arrays, self._types, strict=False)
        return tuple(array.view(kind).ravel() for array, kind in pairs) or arrays

    def __call__(
        self, views: Array, candidates: Array, rows: Array, padded: Padding = int
    ) -> Inputs[Array]:
        total = _count_moves(candidates, rows)
        lengths = (padded(len(rows)), NUM_SUITS * padded(len(rows)), padded(total))
        shapes = zip(lengths, self.sizes, strict=True)
        context, suits, moves = (np.empty(shape, np.float32) for shape in shapes)
        owner, cells = np.zeros(lengths[-1], np.int64), np.empty(total, np.int64)
        _list_moves(candidates, rows, self.game.num_actions, owner, cells)
        self.fill(views, candidates, rows, *self.as_records(context, suits, moves))
        context[len(rows) :] = suits[NUM_SUITS * len(rows) :] = moves[total:] = 0
        return Inputs(context, suits, moves, owner, cells, len(rows))


def _feature_encoder(game: Game, expert: ModuleType) -> Encoder:
    types = (expert.CONTEXT, expert.SUIT, feature_type(own=expert.MOVE, suit=expert.SUIT))

    @kernel(f"{game.id}_{expert.NAME}")
    def encode(
        views: Array, candidates: Array, rows: Array, context: Array, suits: Array, moves: Array
    ) -> None:
        position = 0
        for index, row in enumerate(rows):
            view, options = views[row], get(candidates, row)
            context[index] = blank(expert.CONTEXT)
            expert.describe(view, options[0], context[index])
            for suit in range(NUM_SUITS):
                suits[NUM_SUITS * index + suit] = blank(expert.SUIT)
                expert.describe_suit(view, options[0], suit, suits[NUM_SUITS * index + suit])
            while has_any(options):
                move, options = first(options), rest(options)
                moves[position].own = blank(expert.MOVE)
                expert.describe_move(view, move, moves[position].own)
                if move < NUM_CARDS:
                    moves[position].suit = suits[NUM_SUITS * index + suit_of(move)]
                else:
                    moves[position].suit = blank(expert.SUIT)
                position += 1

    return Encoder(
        game, expert.NAME, tuple(kind.itemsize // 4 for kind in types), encode, encode, types
    )


def _telling_encoder(game: Game, expert: ModuleType, tells: ModuleType) -> Encoder:
    """The tells come last in each row, so that a network can be grown to read them."""
    types = (
        feature_type(own=expert.CONTEXT, told=tells.CONTEXT),
        feature_type(own=expert.SUIT, told=tells.SUIT),
        feature_type(own=expert.MOVE, suit=expert.SUIT, told=tells.MOVE),
    )
    context_type, suit_type, move_type = types

    @kernel(f"{game.id}_{expert.NAME}_tells")
    def encode(
        reader: Array,
        views: Array,
        candidates: Array,
        rows: Array,
        context: Array,
        suits: Array,
        moves: Array,
    ) -> None:
        position = 0
        for index, row in enumerate(rows):
            view, options, hunch = views[row], candidates[row], blank(HUNCH)
            is_told = move_at(view, 0)[0] >= 0  # Without a history, the tells' features are zero.
            context[index] = blank(context_type)
            expert.describe(view, options, context[index].own)
            if is_told:
                tells.recall(view, hunch)
                weigh(view, reader, hunch)
                tells.describe(view, hunch, context[index].told)
            for suit in range(NUM_SUITS):
                suits[NUM_SUITS * index + suit] = blank(suit_type)
                expert.describe_suit(view, options, suit, suits[NUM_SUITS * index + suit].own)
                if is_told:
                    tells.describe_suit(view, hunch, suit, suits[NUM_SUITS * index + suit].told)
            while options:
                move, options = lowest(options), without_lowest(options)
                moves[position] = blank(move_type)
                expert.describe_move(view, move, moves[position].own)
                if move < NUM_CARDS:
                    moves[position].suit = suits[NUM_SUITS * index + suit_of(move)].own
                    if is_told:
                        tells.describe_move(
                            view, hunch, context[index].told, move, moves[position].told
                        )
                position += 1

    fill = partial(encode, load_file(shipped_file(READERS))[expert.NAME])
    return Encoder(
        game, expert.NAME, tuple(kind.itemsize // 4 for kind in types), fill, encode, types
    )


@compiled
def _every_move(view: Record, legal: int) -> int:
    return legal


@compiled
def _the_only_expert(view: Record) -> int:
    return 0


class Reading:
    """`sorter` has a compiled `candidates(view, legal)` and `expert_for(view)`, or needs none."""

    def __init__(
        self, game: Game, encoders: tuple[Any, ...], sorter: Any = None, history: bool = False
    ) -> None:
        self.game, self.encoders, self.history = game, encoders, history
        self.sorter = sorter = completed(
            sorter, candidates=_every_move, expert_for=_the_only_expert
        )

        @kernel(game.id)
        def sort(views: Array, legal: Array, candidates: Array, found: Array) -> int:
            """Returns the set of the experts that have a choice, or -1 if a row is no position."""
            needed = 0
            for row in range(len(legal)):
                if not is_possible(views[row]) or not has_any(get(legal, row)):
                    return -1
                moves, actions = get(legal, row)
                kept = (sorter.candidates(views[row], moves) & moves or moves, actions)
                expert = sorter.expert_for(views[row])
                put(candidates, row, kept)
                found[0, row], found[1, row] = expert, first(kept)
                found[2, row] = expert if has_choice(kept) else -1
                needed |= has_choice(kept) << (expert & 31)
            return needed

        self._sort: Callable[..., int] = sort

    def sort(self, views: Array, legal: Array) -> tuple[Array, Array, int]:
        """For each decision the moves worth telling apart. Then three rows: its expert, the lowest
        of those moves, and its expert if it has a choice. Then the set of those experts."""
        if views.itemsize != self.game.layout.view_type.itemsize:
            views = without_history(self.game, views)
        candidates, found = np.empty_like(legal), np.empty((3, len(legal)), np.int64)
        if (needed := self._sort(views, legal, candidates, found)) < 0:
            raise not_a_position(self.game)
        return candidates, found, needed

    def triage(self, views: Array, legal: Array) -> tuple[Array, Array]:
        candidates, found, _ = self.sort(views, legal)
        return candidates, found[0]


@cache
def by_features(game: Game) -> Reading:
    features = game.require("features", 'network.kind = "features"')
    experts = getattr(features, "EXPERTS", (features,))
    return Reading(game, tuple(_feature_encoder(game, completed(e)) for e in experts), features)


def tells_of(game: Game) -> tuple[ModuleType, ...]:
    """One module for each expert."""
    if not hasattr(game.features, "TELLS"):
        raise KorttiError(
            f'{game.id} has no tells; network.kind = "history" reads the moves of any game'
        )
    return game.features.TELLS


@cache
def by_tells(game: Game) -> Reading:
    pairs = zip(tells_of(game), game.features.EXPERTS, strict=True)
    encoders = tuple(_telling_encoder(game, expert, tells) for tells, expert in pairs)
    return Reading(game, encoders, by_features(game).sorter, history=True)


def equivalents(game: Game, views: Array, legal: Array) -> Array:
    """[rows, actions]: for each legal move, the lowest that is no different. -1 for the others."""
    distinct = by_features(game).triage(views, legal)[0] if game.features else legal
    own = np.where(as_mask(distinct, game.num_actions), np.arange(game.num_actions), -1)
    return np.where(as_mask(legal, game.num_actions), np.maximum.accumulate(own, axis=1), -1)
