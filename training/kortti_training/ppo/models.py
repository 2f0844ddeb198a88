"""The network in PyTorch, built in or the user's own, with its optimiser.

All trained weights lie in one vector, so that averaging, clipping and stepping are one call each.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array
from kortti.core.errors import OwnCodeError
from kortti.core.game import Game
from kortti.policies.architecture import ABSENT, Operations, Shape, forward
from kortti.policies.encoding import Inputs
from kortti.policies.network import GreedyPolicy
from kortti.policies.own_network import OwnNetwork, OwnShape
from kortti_training.ppo.threads import network_time

Weights = dict[str, Array]
Run = Callable[[Any, Array, Array, Array], tuple[Tensor, Tensor]]
"""From an encoder, views, their candidates and some rows, to masked logits and values."""

TORCH: Operations[Tensor] = Operations(
    linear=torch.nn.functional.linear,
    relu=torch.relu_,
    join=lambda left, right: torch.cat((left, right), dim=1),
    take_rows=lambda x, rows: x.index_select(0, rows),
    sum_rows=lambda x, rows, size: x.new_zeros(size, x.shape[1]).index_add(0, rows, x),
    spread=lambda x, cells, size: x.float().new_full((size,), ABSENT).scatter_(0, cells, x.float()),
)

_ADAM_BETAS = (0.9, 0.99)
# Small last layers start the policy near uniform and the value near zero.
_GAINS = {"logit": 0.01, "value": 0.1, "suit": 0.7, "briefing": 0.5}


class Hardware(NamedTuple):
    device: torch.device = torch.device("cpu")
    dtype: torch.dtype = torch.float32


def padded(rows: int, digits: int) -> int:
    """The size rounded up to a few binary digits.

    PyTorch's CPU backend compiles code for each size that it meets, and keeps only so many.
    """
    step = max(32, 1 << max(rows.bit_length() - digits, 0))
    return -(-rows // step) * step


def initial_weights(game: Game, shape: Shape, random: np.random.Generator) -> Weights:
    weights = {}
    for name, size in shape.of_game(game).items():
        *_, layer, part = name.split(".")
        spread = _GAINS.get(layer, 1.0) * math.sqrt(2 / size[-1]) if part == "weight" else 0
        weights[name] = (spread * random.standard_normal(size)).astype(np.float32)
    return weights


def weights_of(module: torch.nn.Module) -> Weights:
    """A copy of the parameters and the buffers."""
    weights = {}
    for name, tensor in module.state_dict().items():
        if not isinstance(tensor, Tensor):
            raise OwnCodeError(
                f"{name} in the network's state_dict is no tensor, so cannot be saved"
            )
        kind = torch.float32 if tensor.dtype == torch.bfloat16 else tensor.dtype
        weights[name] = tensor.to("cpu", kind, copy=True).numpy()
    return weights


@dataclass
class Trainable:
    run: Run
    leaves: list[Tensor]
    module: torch.nn.Module | None = None

    def gradient(self, losses: list[Tensor]) -> Tensor:
        with network_time:
            if losses:
                parts = torch.autograd.grad(losses, self.leaves, materialize_grads=True)
            else:
                parts = tuple(map(torch.zeros_like, self.leaves))
            return torch.cat([part.flatten() for part in parts]).float()


class Player(GreedyPolicy):
    """A model's weights as they were when it was made."""

    def __init__(self, model: "Model", run: Run) -> None:
        super().__init__(model.game, "learner")
        self.shape, self.reading, self._run = model.shape, model.reading, run
        self.history = self.reading.history

    def _judge(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        with torch.no_grad():
            logits, values = self._run(encoder, views, options, rows)
            return logits.cpu().numpy(), values.cpu().numpy()


class Model:
    """A built-in network."""

    def __init__(self, game: Game, shape: Any, weights: Weights, hardware: Hardware) -> None:
        self.game, self.shape, self.hardware = game, shape, hardware
        self.reading = shape.reading(game)
        self.encoders, self.steps = self.reading.encoders, 0
        groups = self._groups()
        self._shapes = {name: size for group in groups for name, size in group.items()}
        self._group_sizes = [sum(map(math.prod, group.values())) for group in groups]
        self.vector = self._flatten(weights)

    def weights(self) -> Weights:
        return self._arrays(self.vector)

    def player(self) -> Player:
        return Player(self, partial(self._run, self._named(self._working_copy()), 3))

    def trainable(self) -> Trainable:
        vector = self._working_copy().requires_grad_()
        # Minibatches vary little in size, so they can be padded closely.
        return Trainable(partial(self._run, self._named(vector), 5), [vector])

    def descend(self, gradient: Tensor, learning_rate: float, most: float) -> Tensor:
        """One step of Adam, with each expert's gradient clipped. Returns the gradient's norm."""
        with network_time:
            norm = gradient.norm()
            for part in gradient.split(self._group_sizes):
                part.mul_((most / part.norm()).clamp(max=1))
            self.vector.grad, self._adam.param_groups[0]["lr"] = gradient, learning_rate
            self._adam.step()
        self.steps += 1
        return norm

    def moments(self) -> tuple[Weights, Weights]:
        state = self._adam.state[self.vector]
        return self._arrays(state["exp_avg"]), self._arrays(state["exp_avg_sq"])

    def restore_moments(self, steps: int, mean: Weights, square: Weights) -> None:
        stored, self.steps = self._adam.state_dict(), steps
        moments = {"exp_avg": self._flatten(mean), "exp_avg_sq": self._flatten(square)}
        stored["state"][0] = {"step": torch.tensor(float(steps)), **moments}
        self._adam.load_state_dict(stored)

    def share_buffers(self, first_ranks: Callable[[Tensor], Tensor]) -> None:
        """A built-in network has none."""

    def fits(self, moments: Weights) -> bool:
        return {name: array.shape for name, array in moments.items()} == self._shapes

    @cached_property
    def _adam(self) -> torch.optim.Adam:
        is_fused = self.hardware.device.type in ("cpu", "cuda")
        return torch.optim.Adam([self.vector], betas=_ADAM_BETAS, fused=is_fused)

    def _groups(self) -> list[dict[str, tuple[int, ...]]]:
        return [self.shape.of_expert(encoder) for encoder in self.encoders]

    def _flatten(self, tensors: Mapping[str, Array]) -> Tensor:
        flat = np.concatenate([tensors[name].ravel() for name in self._shapes], dtype=np.float32)
        return torch.from_numpy(flat).to(self.hardware.device)

    def _named(self, vector: Tensor) -> dict[str, Tensor]:
        parts = vector.split([math.prod(size) for size in self._shapes.values()])
        return {k: p.view(size) for (k, size), p in zip(self._shapes.items(), parts, strict=True)}

    def _arrays(self, vector: Tensor) -> Weights:
        copy = vector.detach().to("cpu", copy=True)
        return {name: tensor.numpy() for name, tensor in self._named(copy).items()}

    def _working_copy(self) -> Tensor:
        return self.vector.detach().to(self.hardware.dtype, copy=True)

    def _tensor(self, array: Array) -> Tensor:
        is_float = array.dtype.kind == "f"
        return torch.from_numpy(array).to(
            self.hardware.device, self.hardware.dtype if is_float else None
        )

    def _run(
        self, weights: dict[str, Tensor], digits: int, encoder: Any, *decisions: Array
    ) -> tuple[Tensor, Tensor]:
        *arrays, size, past = encoder(*decisions, partial(padded, digits=digits))
        with network_time:
            inputs = Inputs._make((*map(self._tensor, arrays), size, (*map(self._tensor, past),)))
            logits, values = forward(TORCH, weights, encoder, self.shape.depth, inputs)
            return logits, values.float()


class OwnModel(Model):
    """A user's module. The one that learns is in train mode, and copies in eval mode play."""

    def __init__(
        self, game: Game, shape: OwnShape, weights: Weights, hardware: Hardware, kind: Any
    ) -> None:
        self._make = partial(OwnNetwork, kind, game, shape.options)
        self._network = self._make(weights)
        self._module = module = self._network.module.to(hardware.device).train()
        self._leaves = {name: p for name, p in module.named_parameters() if p.requires_grad}
        if not self._leaves:
            raise OwnCodeError(f"{self._network.name} has no parameters to train")
        super().__init__(game, shape, weights, hardware)
        for name, view in self._named(self.vector).items():
            self._leaves[name].data = view

    def weights(self) -> Weights:
        return weights_of(self._module)

    def player(self) -> Player:
        network = self._make(self.weights())
        network.module.to(self.hardware.device)
        return Player(self, partial(self._call, network))

    def trainable(self) -> Trainable:
        return Trainable(partial(self._call, self._network), [*self._leaves.values()], self._module)

    def share_buffers(self, first_ranks: Callable[[Tensor], Tensor]) -> None:
        """As DistributedDataParallel does."""
        for buffer in self._module.buffers():
            buffer.copy_(first_ranks(buffer))

    def _groups(self) -> list[dict[str, tuple[int, ...]]]:
        return [{name: tuple(leaf.shape) for name, leaf in self._leaves.items()}]

    def _call(self, network: OwnNetwork, encoder: Any, *decisions: Array) -> tuple[Tensor, Tensor]:
        (device, dtype), inputs = self.hardware, map(self._tensor, encoder(*decisions))
        with network_time:
            if dtype == torch.float32:
                return network(*inputs)
            with torch.autocast(device.type, dtype):
                return network(*inputs)


def model_of(game: Game, shape: Any, weights: Weights, hardware: Hardware, kind: Any) -> Model:
    """`kind` is the class of a user's own network."""
    if isinstance(shape, OwnShape):
        return OwnModel(game, shape, weights, hardware, kind)
    return Model(game, shape, weights, hardware)
