"""The policy network, written once for both NumPy and PyTorch.

Each expert reads the four suits with the same layers, sums them, and mixes in the context. That
summary gives the value, and joins each candidate move's features to give the move's logit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from kortti.cards import NUM_SUITS
from kortti.compiled import Array
from kortti.features.encoding import Encoder, Inputs, encoders_for
from kortti.game import Game

ARCHITECTURE = "suits-and-moves-2"
MAX_WIDTH = 1024
MAX_DEPTH = 4

T = TypeVar("T", bound=Any)


@dataclass(frozen=True)
class Shape:
    width: int
    depth: int
    """Hidden layers after the first, for the summary and for the moves."""

    def of_expert(self, encoder: Encoder) -> dict[str, tuple[int, ...]]:
        """The shape of each of an expert's tensors."""
        width, summary = self.width, 2 * self.width
        layers = {
            "suit": (width, encoder.suit_size),
            "summary": (summary, width + encoder.context_size),
            **{f"summary{n}": (summary, summary) for n in range(1, self.depth + 1)},
            "value": (1, summary),
            "briefing": (width, summary),
            "move": (width, encoder.move_size),
            **{f"move{n}": (width, width) for n in range(1, self.depth + 1)},
            "logit": (1, width),
        }
        return {
            f"{encoder.name}.{layer}.{part}": shape if part == "weight" else shape[:1]
            for layer, shape in layers.items()
            for part in ("weight", "bias")
        }

    def of_game(self, game: Game) -> dict[str, tuple[int, ...]]:
        return {k: v for encoder in encoders_for(game) for k, v in self.of_expert(encoder).items()}


@dataclass(frozen=True)
class Operations(Generic[T]):
    """What the network needs from an array library."""

    linear: Callable[[T, T, T], T]
    relu: Callable[[T], T]
    join: Callable[[T, T], T]
    take_rows: Callable[[T, T], T]


NUMPY: Operations[Array] = Operations(
    linear=lambda x, weight, bias: x @ weight.T + bias,
    relu=lambda x: np.maximum(x, 0, out=x),
    join=lambda left, right: np.concatenate((left, right), axis=1),
    take_rows=lambda x, rows: x.take(rows, axis=0),
)


def forward(
    ops: Operations[T], weights: Mapping[str, T], expert: str, depth: int, inputs: Inputs[T]
) -> tuple[T, T]:
    """A logit for each move, and a value for each decision."""

    def layer(name: str, x: T) -> T:
        return ops.linear(x, weights[f"{expert}.{name}.weight"], weights[f"{expert}.{name}.bias"])

    def deepen(name: str, x: T) -> T:
        for number in range(1, depth + 1):
            x = ops.relu(layer(f"{name}{number}", x))
        return x

    suits = ops.relu(layer("suit", inputs.suits))
    all_suits = suits.reshape(-1, NUM_SUITS, suits.shape[1]).sum(1)
    summary = deepen("summary", ops.relu(layer("summary", ops.join(all_suits, inputs.context))))
    briefing = ops.take_rows(layer("briefing", summary), inputs.owner)
    moves = deepen("move", ops.relu(layer("move", inputs.moves) + briefing))
    logits, values = layer("logit", moves), layer("value", summary)
    return logits[: inputs.num_moves, 0], values[: inputs.num_decisions, 0]
