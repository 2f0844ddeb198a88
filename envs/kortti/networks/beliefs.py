"""A network that tells from the moves so far where the unseen cards lie, and its file.

It gives each hidden hand a weight for each card. A deal is as likely as the exponential of the sum
of the weights of its cards, among the deals that the rules allow.
"""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.table import MAX_PLAYERS
from kortti.networks.architecture import NUMPY, Operations, on_one_thread
from kortti.networks.belief_features import CELL_SIZE, PAIR_SIZE, BeliefInputs, belief_inputs
from kortti.support.errors import CheckpointError
from kortti.support.tensor_file import TensorFormat

FORMAT = TensorFormat("kortti beliefs file", version=1, most_bytes=16 << 20)
_NARROW, _WIDE = 48, 64
_LAYERS = {
    "pair": (_NARROW, PAIR_SIZE),
    "pair1": (_NARROW, _NARROW),
    "cell": (_WIDE, CELL_SIZE + _NARROW),
    "suit": (_WIDE, _WIDE),
    "seat": (_WIDE, _WIDE),
    "mix": (_WIDE, _WIDE),
    "logit": (1, _WIDE),
}
SHAPES = {
    f"{layer}.{part}": shape if part == "weight" else shape[:1]
    for layer, shape in _LAYERS.items()
    for part in ("weight", "bias")
}
_MOST_WEIGHT = 12  # Keeps every possible deal possible.

T = TypeVar("T", bound=Any)


def file_name(game: Game) -> str:
    return f"{game.id}-beliefs.safetensors"


def forward(ops: Operations[T], weights: Mapping[str, T], inputs: BeliefInputs[T], size: int) -> T:
    """A weight for each cell of `size` positions."""

    def layer(name: str, x: T) -> T:
        return ops.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def around(name: str, x: T, groups: T, count: int) -> T:
        return ops.take_rows(layer(name, ops.sum_rows(x, groups, count) * 0.1), groups)

    pairs = ops.relu(layer("pair1", ops.relu(layer("pair", inputs.pairs))))
    evidence = ops.sum_rows(pairs, inputs.cell_of_pair, len(inputs.cells)) * 0.3
    cells, hands = ops.relu(layer("cell", ops.join(inputs.cells, evidence))), size * MAX_PLAYERS
    in_suit = around("suit", cells, inputs.places // NUM_RANKS, hands * NUM_SUITS)
    in_hand = around("seat", cells, inputs.places // NUM_CARDS, hands)
    return layer("logit", ops.relu(layer("mix", cells) + in_suit + in_hand))[:, 0]


@dataclass(frozen=True, eq=False)
class Beliefs:
    game: Game
    weights: dict[str, Array] = field(repr=False)
    training: dict[str, Any]

    def card_weights(self, views: Array) -> Array:
        """[position, seat, card], for views with a history. Seat 0 stands for the cards aside."""
        inputs = belief_inputs(self.game, views)
        weights = np.zeros((len(views), MAX_PLAYERS, NUM_CARDS))
        with on_one_thread():
            weights.flat[inputs.places] = forward(NUMPY, self.weights, inputs, len(views))
        return np.nan_to_num(weights).clip(-_MOST_WEIGHT, _MOST_WEIGHT)

    def to_bytes(self) -> bytes:
        return FORMAT.to_bytes(self.weights, {"env": self.game.id, "training": self.training})

    @classmethod
    def load(cls, path: Path, game: Game) -> "Beliefs":
        data = FORMAT.read(path)
        facts, weights = FORMAT.facts(data, path), FORMAT.tensors(data, path)
        if facts.get("env") != game.id:
            other = reprlib.repr(facts.get("env"))
            raise CheckpointError(f"{path} has the beliefs of {other}, not of {game.id}")
        are_floats = all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values())
        if not are_floats or {name: w.shape for name, w in weights.items()} != SHAPES:
            raise FORMAT.damaged(path, "its tensors are not those of a belief network")
        return cls(game, weights, facts.get("training", {}))
