"""The policy network in PyTorch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array
from kortti.core.errors import KorttiError
from kortti.core.game import Game
from kortti.policies.architecture import ABSENT, Operations, Shape, forward
from kortti.policies.encoding import Encoder, Inputs
from kortti.policies.network import GreedyPolicy
from kortti_training.ppo.stopwatch import network_time

TORCH: Operations[Tensor] = Operations(
    linear=torch.nn.functional.linear,
    relu=torch.relu_,
    join=lambda left, right: torch.cat((left, right), dim=1),
    take_rows=lambda x, rows: x.index_select(0, rows),
    sum_rows=lambda x, rows, size: x.new_zeros(size, x.shape[1]).index_add(0, rows, x),
    spread=lambda x, cells, size: x.new_full((size,), ABSENT).scatter(0, cells, x),
)

# Small last layers start the policy near uniform and the value near zero.
_GAINS = {"logit": 0.01, "value": 0.1, "suit": 0.7, "briefing": 0.5}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @staticmethod
    def chosen(device: str, precision: str, local_rank: int = 0) -> "Hardware":
        available = {"cpu": True, "cuda": torch.cuda.is_available()}
        available["mps"] = torch.backends.mps.is_available()
        if device == "auto":
            device = "cuda" if available["cuda"] else "cpu"
        if not available[device]:
            raise KorttiError(f"device is {device!r}, but PyTorch finds no such device here")
        if device == "cuda" and local_rank >= torch.cuda.device_count():
            raise KorttiError(f"local rank {local_rank} has no GPU of its own")
        if precision == "auto":
            has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
            precision = "bfloat16" if device == "cpu" and has_bfloat16() else "float32"
        place = torch.device(device, local_rank) if device == "cuda" else torch.device(device)
        return Hardware(place, getattr(torch, precision))


def padded(rows: int, digits: int = 3) -> int:
    """The size rounded up to a few binary digits.

    PyTorch's CPU backend compiles code for each size that it meets, and keeps only so many.
    """
    step = max(32, 1 << max(rows.bit_length() - digits, 0))
    return -(-rows // step) * step


def initial_weights(game: Game, shape: Shape, random: np.random.Generator) -> dict[str, Array]:
    weights = {}
    for name, size in shape.of_game(game).items():
        _, layer, part = name.split(".")
        spread = _GAINS.get(layer, 1.0) * math.sqrt(2 / size[-1]) if part == "weight" else 0
        weights[name] = (spread * random.standard_normal(size)).astype(np.float32)
    return weights


class Model:
    """All weights lie in one vector, so casting, averaging and stepping them is one call each."""

    def __init__(
        self, game: Game, shape: Shape, weights: Mapping[str, Array], hardware: Hardware
    ) -> None:
        self.game, self.shape, self.hardware = game, shape, hardware
        self._shapes = shape.of_game(game)
        self.expert_sizes = [
            sum(map(math.prod, shape.of_expert(encoder).values()))
            for encoder in shape.reading(game).encoders
        ]
        self.vector = self.flatten(weights)

    def flatten(self, tensors: Mapping[str, Array]) -> Tensor:
        flat = np.concatenate([tensors[name].ravel() for name in self._shapes])
        return torch.from_numpy(flat).to(self.hardware.device)

    def named(self, vector: Tensor) -> dict[str, Tensor]:
        parts = vector.split([math.prod(size) for size in self._shapes.values()])
        return {
            name: p.view(size) for (name, size), p in zip(self._shapes.items(), parts, strict=True)
        }

    def arrays(self, vector: Tensor | None = None) -> dict[str, Array]:
        """A copy of the weights, or of another vector of their shape, by name."""
        copy = (self.vector if vector is None else vector).detach().to("cpu", copy=True)
        return {name: tensor.numpy() for name, tensor in self.named(copy).items()}

    def working_copy(self) -> Tensor:
        return self.vector.detach().to(self.hardware.dtype, copy=True)

    def run(
        self, weights: Mapping[str, Tensor], encoder: Encoder, inputs: Inputs[Array]
    ) -> tuple[Tensor, Tensor]:
        """Logits and values, as float32."""
        device, dtype = self.hardware.device, self.hardware.dtype
        context, suits, moves = (torch.from_numpy(x).to(device, dtype) for x in inputs[:3])
        owner = torch.from_numpy(inputs.owner).to(device)
        cells = torch.from_numpy(inputs.cells).to(device)
        tensors = Inputs(context, suits, moves, owner, cells, inputs.num_decisions)
        logits, values = forward(TORCH, weights, encoder, self.shape.depth, tensors)
        logits = logits.flatten()[cells]
        return logits.float(), values.float()


class FrozenModel(GreedyPolicy):
    """A model's weights as they are now, for playing."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.game, "learner")
        self.reading = model.shape.reading(model.game)
        self._model, self._weights = model, model.named(model.working_copy())

    def logits_and_values(self, encoder: Encoder, inputs: Inputs[Array]) -> tuple[Array, Array]:
        with network_time, torch.inference_mode():
            logits, values = self._model.run(self._weights, encoder, inputs)
            return logits.cpu().numpy(), values.cpu().numpy()

    def _judge(
        self, encoder: Encoder, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        inputs = encoder(views, options, rows, padded)
        logits, values = self.logits_and_values(encoder, inputs)
        table = np.zeros((len(rows), self.game.num_actions), np.float32)
        table.flat[inputs.cells] = logits
        return table, values
