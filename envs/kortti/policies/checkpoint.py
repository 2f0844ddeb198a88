"""The checkpoint format: one safetensors file that says what it is and how it was made."""

import dataclasses
import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.engine.registry import find_game
from kortti.networks.architecture import ARCHITECTURES, MAX_DEPTH, MAX_WIDTH, Shape
from kortti.networks.own_network import OwnShape
from kortti.support.errors import CheckpointError, KorttiError
from kortti.support.tensor_file import TensorFormat

FORMAT = TensorFormat("kortti checkpoint", version=2, most_bytes=256 << 20)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    game: Game
    tables: tuple[Rules, ...]
    """The rules that it was trained under, by player count, with any variants after each."""
    shape: Shape | OwnShape
    weights: dict[str, Array] = dataclasses.field(repr=False)
    training: dict[str, Any]
    """How it was trained: at least `decisions`, and from `kortti train` the whole config."""
    draws: bool = False
    """Whether it draws its moves by their odds, or takes the best."""

    def to_bytes(self) -> bytes:
        facts = {
            "env": self.game.id,
            "players": [rules.num_players for rules in self.tables],
            "rules": [dataclasses.asdict(rules) for rules in self.tables],
            "network": dataclasses.asdict(self.shape),
            "training": self.training,
            "draws": self.draws,
        }
        return FORMAT.to_bytes(self.weights, facts)

    @classmethod
    def load(cls, path: str | Path, game: Game | None = None) -> "Checkpoint":
        """Read a checkpoint, which must be for `game` if that is given."""
        return cls.from_bytes(FORMAT.read(Path(path)), path, game)

    @classmethod
    def from_bytes(cls, data: bytes, source: object, game: Game | None = None) -> "Checkpoint":
        facts = FORMAT.facts(data, source)
        try:
            found, tables, shape, training = _read_facts(facts, game)
        except KorttiError as error:
            raise CheckpointError(
                f"{source} is a checkpoint that is damaged, from a newer kortti "
                f"or for a game that is not installed: {error}"
            ) from None
        except (KeyError, TypeError, AttributeError):
            raise FORMAT.damaged(source, "its metadata is incomplete") from None
        if game is not None and found.id != game.id:
            raise CheckpointError(
                f"{source} is a checkpoint for another game: {found.id}, not {game.id}"
            )
        found, weights = game or found, FORMAT.tensors(data, source)
        if isinstance(shape, Shape):  # A user's own class is checked when it is given.
            if {name: tensor.shape for name, tensor in weights.items()} != shape.of_game(found):
                raise FORMAT.damaged(source, "its tensors do not fit the network that it describes")
            if not all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values()):
                raise FORMAT.damaged(source, "its weights are not all finite 32-bit floats")
        return cls(found, tables, shape, weights, training, facts.get("draws") is True)


def _read_facts(
    facts: dict[str, Any], expected: Game | None
) -> tuple[Game, tuple[Rules, ...], Any, dict[str, Any]]:
    game = expected if expected and expected.id == facts["env"] else find_game(facts["env"])
    training = facts["training"]
    whole_number("the count of decisions", training["decisions"], 0, 1 << 62)
    tables = tuple(game.options.from_options(rules) for rules in facts["rules"])
    return game, tables, read_shape(facts["network"]), training


def read_shape(network: dict[str, Any]) -> Shape | OwnShape:
    architecture = network["architecture"]
    if architecture == OwnShape.architecture:
        if not network["name"].isidentifier() or not isinstance(network["options"], dict):
            raise KorttiError("its network's class or options are not valid")
        return OwnShape(network["name"], network["options"], bool(network["history"]))
    if architecture not in ARCHITECTURES:
        raise KorttiError(f"unknown architecture {reprlib.repr(architecture)}")
    return Shape(
        whole_number("the network's width", network["width"], 1, MAX_WIDTH),
        whole_number("the network's depth", network["depth"], 0, MAX_DEPTH),
        architecture,
    )
