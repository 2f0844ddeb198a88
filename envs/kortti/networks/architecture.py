"""The built-in networks, written once for both NumPy and PyTorch.

Each expert reads the four suits with the same layers, sums them, and mixes in the context. That
summary gives the value, and joins each candidate move's features to give the move's logit. The
architectures differ in what they read.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from kortti.compiling.compiled import Array, kernel
from kortti.engine.cards import NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.networks.encoding import Encoder, Inputs, Reading, by_features, by_tells
from kortti.networks.general import GeneralEncoder, in_general, in_general_with_features
from kortti.networks.hunches import belief_layers
from kortti.networks.layout_features import by_layout
from kortti.networks.sequence import SLOTS, TOKEN_SIZE, with_history

# A checkpoint names its architecture, so what a name reads must never change.
ARCHITECTURES: dict[str, Callable[[Game], Reading]] = {
    "general-1": in_general,
    "general-1+features": in_general_with_features,
    "suits-and-moves-2": by_features,
    "suits-and-moves-2+tells-1": by_tells,
    "cards-1": by_layout,
    "suits-and-moves-2+history-1": with_history(by_features),
    "cards-1+history-1": with_history(by_layout),
}
KINDS = ("general", "features", "tells", "cards", "history")
MAX_WIDTH = 1024
MAX_DEPTH = 4
# Finite, so that an absent move has probability 0 and adds 0, not NaN, to the entropy.
ABSENT = -1e30

T = TypeVar("T", bound=Any)


def architecture_for(kind: str, game: Game, features: bool = True) -> str:
    """Today's architecture of one of the KINDS. Only `general` can do without `features`."""
    if kind == "general":
        return "general-1" + "+features" * bool(features and game.features)
    if kind == "tells":
        return "suits-and-moves-2+tells-1"
    has_features = kind == "features" or (kind == "history" and game.features)
    return ("suits-and-moves-2" if has_features else "cards-1") + "+history-1" * (kind == "history")


@dataclass(frozen=True)
class Shape:
    width: int
    depth: int
    """Hidden layers after the first, for the summary and for the moves."""
    architecture: str = "suits-and-moves-2"

    @property
    def kind(self) -> str:
        if self.architecture.startswith("general"):
            return "general"
        if "+history" in self.architecture:
            return "history"
        if "+tells" in self.architecture:
            return "tells"
        return "cards" if self.architecture.startswith("cards") else "features"

    def reading(self, game: Game) -> Reading:
        return ARCHITECTURES[self.architecture](game)

    def of_expert(self, encoder: Encoder) -> dict[str, tuple[int, ...]]:
        """The shape of each of an expert's tensors."""
        width, summary = self.width, 2 * self.width
        memory = max(width // 4, 4) if self.kind == "history" else 0
        layers = {
            "suit": (width, encoder.suit_size + memory),
            "summary": (summary, width + encoder.context_size + memory),
            **{f"summary{n}": (summary, summary) for n in range(1, self.depth + 1)},
            "value": (1, summary),
            "briefing": (width, summary),
            "move": (width, encoder.move_size + memory),
            **{f"move{n}": (width, width) for n in range(1, self.depth + 1)},
            "logit": (1, width),
        }
        if memory:
            layers["token"] = (memory, TOKEN_SIZE)
            layers["pair"] = layers["four"] = (memory, 2 * memory)
        if self.kind == "general":
            layers["aside"] = (width, encoder.suit_size)
        return _tensors(encoder.name, layers)

    def groups(self, game: Game) -> list[dict[str, tuple[int, ...]]]:
        """Those of each expert, and of a belief head."""
        encoders = self.reading(game).encoders
        groups = [self.of_expert(encoder) for encoder in encoders]
        if isinstance(encoders[0], GeneralEncoder):
            groups.append(_tensors("belief", belief_layers(encoders[0].belief_plan)))
        return groups

    def grown(self, game: Game, weights: Mapping[str, Array]) -> dict[str, Array]:
        """The weights of a network with fewer inputs, which plays as before in this shape."""
        return {
            name: np.pad(weights[name], [(0, n) for n in np.subtract(size, weights[name].shape)])
            for name, size in self.of_game(game).items()
        }

    def of_game(self, game: Game) -> dict[str, tuple[int, ...]]:
        return {k: v for group in self.groups(game) for k, v in group.items()}


def _tensors(owner: str, layers: Mapping[str, tuple[int, int]]) -> dict[str, tuple[int, ...]]:
    return {
        f"{owner}.{layer}.{part}": shape if part == "weight" else shape[:1]
        for layer, shape in layers.items()
        for part in ("weight", "bias")
    }


@dataclass(frozen=True)
class Operations(Generic[T]):
    """What the network needs from an array library."""

    linear: Callable[[T, T, T], T]
    relu: Callable[[T], T]
    join: Callable[[T, T], T]
    take_rows: Callable[[T, T], T]
    sum_rows: Callable[[T, T, int], T]
    """Adds each row to the one of so many new rows that it is assigned to."""
    spread: Callable[[T, T, int], T]
    """Puts numbers into their cells of a flat float32 array that is otherwise ABSENT."""


@kernel()
def _add_rows(x: Array, rows: Array, sums: Array) -> None:
    for index, row in enumerate(rows):
        for column in range(x.shape[1]):
            sums[row, column] += x[index, column]


def _sum_rows(x: Array, rows: Array, size: int) -> Array:
    _add_rows(x, rows, sums := np.zeros((size, x.shape[1]), x.dtype))
    return sums


def _spread(x: Array, cells: Array, size: int) -> Array:
    flat = np.full(size, ABSENT, np.float32)
    flat[cells] = x
    return flat


_thread_pools = cache(ThreadpoolController)


def on_one_thread() -> AbstractContextManager[Any]:
    """On matrices this small BLAS threads gain little, and on a busy machine they stall."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _linear(x: Array, weight: Array, bias: Array) -> Array:
    product = x @ weight.T
    product += bias
    return product


NUMPY: Operations[Array] = Operations(
    linear=_linear,
    relu=lambda x: np.maximum(x, 0, out=x),
    join=lambda left, right: np.concatenate((left, right), axis=1),
    take_rows=lambda x, rows: x.take(rows, axis=0),
    sum_rows=_sum_rows,
    spread=_spread,
)


def forward(
    ops: Operations[T], weights: Mapping[str, T], encoder: Any, depth: int, inputs: Inputs[T]
) -> tuple[T, T]:
    """Logits [decisions, actions], ABSENT for all but the candidates, and a value for each."""
    context, suits, moves, owner, cells, decisions, past = inputs

    def layer(name: str, x: T) -> T:
        key = f"{encoder.name}.{name}"
        return ops.linear(x, weights[f"{key}.weight"], weights[f"{key}.bias"])

    def deepen(name: str, x: T) -> T:
        for number in range(1, depth + 1):
            x = ops.relu(layer(f"{name}{number}", x))
        return x

    if past:  # Two causal convolutions let each token see the three before it.
        tokens, earlier, slots, move_slots = past
        x = ops.relu(layer("token", tokens))
        x = ops.relu(layer("pair", ops.join(x, ops.take_rows(x, earlier))))
        x = ops.relu(layer("four", ops.join(x, ops.take_rows(x, earlier[earlier]))))
        memory = ops.sum_rows(x, slots, SLOTS * len(context) + 1)[:-1] * 0.25
        by_slot = memory.reshape(len(context), SLOTS, -1)
        context = ops.join(context, by_slot[:, NUM_SUITS])
        suits = ops.join(suits, by_slot[:, :NUM_SUITS].reshape(len(suits), -1))
        moves = ops.join(moves, ops.take_rows(memory, move_slots))

    read = ops.relu(layer("suit", suits))
    all_suits = read.reshape(-1, NUM_SUITS, read.shape[1]).sum(1)
    summary = deepen("summary", ops.relu(layer("summary", ops.join(all_suits, context))))
    briefing, actions = layer("briefing", summary), encoder.game.num_actions
    if f"{encoder.name}.aside.weight" in weights:  # By suit. The last serves for other actions.
        aside = layer("aside", suits).reshape(len(briefing), NUM_SUITS, -1)
        briefing, owner = (briefing[:, None] + aside).reshape(read.shape), owner * NUM_SUITS
        owner[: len(cells)] += (cells % actions // NUM_RANKS).clip(max=NUM_SUITS - 1)
    moves = deepen("move", ops.relu(layer("move", moves) + ops.take_rows(briefing, owner)))
    logits = ops.spread(layer("logit", moves)[: len(cells), 0], cells, decisions * actions)
    return logits.reshape(decisions, actions), layer("value", summary)[:decisions, 0]
