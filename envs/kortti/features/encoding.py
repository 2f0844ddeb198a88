"""Turning a batch of views into the arrays that an expert reads."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kortti.bitsets import count, lowest, suit_of, without_lowest
from kortti.cards import NUM_SUITS
from kortti.compiled import Array, blank, kernel
from kortti.features.common import feature_type
from kortti.game import Game

T = TypeVar("T")


class Inputs(NamedTuple, Generic[T]):
    """A batch of decisions. Their candidate moves lie end to end, in rising order of card."""

    context: T
    """float32 [decisions, features]."""
    suits: T
    """float32 [4 * decisions, features]."""
    moves: T
    """float32 [moves, features]: each move's own features, then those of its suit."""
    owner: T
    """int64 [moves]: the decision that each move belongs to."""
    num_decisions: int
    num_moves: int
    """These two leave out any padding."""


@kernel()
def _count_moves(candidates: Array, rows: Array) -> int:
    moves = 0
    for row in rows:
        moves += count(candidates[row])
    return moves


class Encoder:
    def __init__(self, game: Game, expert: ModuleType) -> None:
        self.name: str = expert.NAME
        self._types = (expert.CONTEXT, expert.SUIT, feature_type(own=expert.MOVE, suit=expert.SUIT))
        self.context_size, self.suit_size, self.move_size = (t.itemsize // 4 for t in self._types)

        @kernel(f"{game.id}_{self.name}")
        def encode(
            views: Array,
            candidates: Array,
            rows: Array,
            context: Array,
            suits: Array,
            moves: Array,
            owner: Array,
        ) -> None:
            position = 0
            for index, row in enumerate(rows):
                view, cards = views[row], candidates[row]
                context[index] = blank(expert.CONTEXT)
                expert.describe(view, cards, context[index])
                for suit in range(NUM_SUITS):
                    suits[NUM_SUITS * index + suit] = blank(expert.SUIT)
                    expert.describe_suit(view, cards, suit, suits[NUM_SUITS * index + suit])
                while cards:
                    card, cards = lowest(cards), without_lowest(cards)
                    moves[position].own = blank(expert.MOVE)
                    expert.describe_move(view, card, moves[position].own)
                    moves[position].suit = suits[NUM_SUITS * index + suit_of(card)]
                    owner[position] = index
                    position += 1

        self._encode: Callable[..., None] = encode

    def __call__(
        self, views: Array, candidates: Array, rows: Array, padded: Callable[[int], int] = int
    ) -> Inputs[Array]:
        """The inputs for some rows. Every candidate must be a card: a pass is never a choice.

        `padded` gives the length to which an array is filled up with rows of zeros.
        """
        total = _count_moves(candidates, rows)
        lengths = (padded(len(rows)), NUM_SUITS * padded(len(rows)), padded(total))
        records = [np.empty(n, dtype) for n, dtype in zip(lengths, self._types, strict=True)]
        owner = np.zeros(lengths[-1], np.int64)
        self._encode(views, candidates, rows, *records, owner)
        context, suits, moves = (r.view(np.float32).reshape(-1, r.itemsize // 4) for r in records)
        context[len(rows) :] = suits[NUM_SUITS * len(rows) :] = moves[total:] = 0
        return Inputs(context, suits, moves, owner, len(rows), total)


@cache
def encoders_for(game: Game) -> tuple[Encoder, ...]:
    """An encoder for each of the game's experts."""
    return tuple(Encoder(game, expert) for expert in game.part("features").EXPERTS)


@cache
def _triage_kernel(game: Game) -> Callable[..., None]:
    features = game.part("features")

    @kernel(game.id)
    def triage(views: Array, legal: Array, candidates: Array, experts: Array) -> None:
        for row in range(len(legal)):
            candidates[row] = features.candidates(views[row], legal[row])
            experts[row] = features.expert_for(views[row])

    return triage


def triage(game: Game, views: Array, legal: Array) -> tuple[Array, Array]:
    """For each decision: the moves worth telling apart, and the expert that judges them."""
    candidates, experts = np.empty_like(legal), np.empty_like(legal)
    _triage_kernel(game)(views, legal, candidates, experts)
    return candidates, experts
