"""The network in PyTorch, built in or the user's own.

All trained weights lie in one vector, so that averaging, clipping and stepping are one call each.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.views import flattened
from kortti.networks.architecture import ABSENT, Operations, Shape, forward
from kortti.networks.compiled_forward import compiled_experts
from kortti.networks.encoding import Inputs
from kortti.networks.network import GreedyPolicy
from kortti.networks.own_network import OwnNetwork, OwnShape
from kortti.support.errors import OwnCodeError
from kortti.support.own_code import blamed
from kortti_training.config.defaults import finds_repeats
from kortti_training.ppo.optimiser import Optimiser
from kortti_training.ppo.repeats import distinct
from kortti_training.ppo.threads import network_time

Weights = dict[str, Array]
Run = Callable[..., tuple[Tensor, Tensor, Tensor | None]]
"""From an encoder, a number of decisions and their inputs, to masked logits and values. Given the
true hands too, a network with a critic adds the luck that it sees in them."""
Judge = Callable[[Any, Array, Array, Array], tuple[Array, Array]]

TORCH: Operations[Tensor] = Operations(
    linear=torch.nn.functional.linear,
    relu=torch.relu_,
    join=lambda left, right: torch.cat((left, right), dim=1),
    take_rows=lambda x, rows: x.index_select(0, rows),
    sum_rows=lambda x, rows, size: x.new_zeros(size, x.shape[1]).index_add(0, rows, x),
    spread=lambda x, cells, size: x.float().new_full((size,), ABSENT).scatter_(0, cells, x.float()),
)

# Small last layers start the policy near uniform and the value near zero.
_GAINS = {"logit": 0.01, "value": 0.1, "suit": 0.7, "briefing": 0.5, "aside": 0.5, "card": 0.1}


class Hardware(NamedTuple):
    device: torch.device = torch.device("cpu")
    dtype: torch.dtype = torch.float32


def padded(rows: int, digits: int) -> int:
    """The size rounded up to a few binary digits.

    PyTorch's CPU backend compiles code for each size that it meets, and keeps only so many.
    """
    step = max(32, 1 << max(rows.bit_length() - digits, 0))
    return -(-rows // step) * step


def on_device(arrays: Sequence[Array], device: torch.device) -> list[Tensor]:
    """The arrays as tensors, sent in one transfer for each type of number."""
    if device.type == "cpu":
        return list(map(torch.from_numpy, arrays))
    parts = {}
    for kind in {array.dtype for array in arrays}:
        flats = [array.ravel() for array in arrays if array.dtype == kind]
        sent = torch.from_numpy(np.concatenate(flats)).to(device)
        parts[kind] = iter(sent.split(list(map(len, flats))))
    return [next(parts[array.dtype]).view(array.shape) for array in arrays]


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


def _layer(weights: Mapping[str, Tensor], name: str, x: Tensor) -> Tensor:
    weight = weights[f"{name}.weight"]
    return torch.nn.functional.linear(x.to(weight.dtype), weight, weights[f"{name}.bias"])


@dataclass
class Trainable:
    run: Run
    leaves: list[Tensor]
    module: torch.nn.Module | None = None
    weights: dict[str, Tensor] = field(default_factory=dict)

    def belief_loss(self, rows: Tensor, priors: Tensor, holders: Tensor) -> Tensor:
        """The cross-entropy of the true holders of the hidden cards."""
        hidden = _layer(self.weights, "belief.row", rows).relu_()
        weights = _layer(self.weights, "belief.card", hidden).float().flatten(2)
        logits = priors + torch.nn.functional.pad(weights, (0, 0, 1, 0))
        total = torch.nn.functional.cross_entropy(logits, holders, ignore_index=-1, reduction="sum")
        return total / (holders >= 0).sum().clamp(min=1)

    def gradient(self, losses: list[Tensor], own_loss: str | None) -> Tensor:
        own_network = None if self.module is None else type(self.module).__name__
        own = " or ".join(filter(None, (own_network, own_loss)))
        with network_time, blamed(f"the backward pass of {own}" if own else None):
            if losses:
                parts = torch.autograd.grad(losses, self.leaves, materialize_grads=True)
            else:
                parts = tuple(map(torch.zeros_like, self.leaves))
            return torch.cat([part.flatten() for part in parts]).float()


class Player(GreedyPolicy):
    """A model's weights as they were when it was made."""

    def __init__(self, model: "Model", judge: Judge) -> None:
        super().__init__(model.game, "learner")
        self.shape, self.reading, self._own_judge = model.shape, model.reading, judge
        self.history, self._skips_repeats = self.reading.history, model.skips_repeats

    def _forward(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        with network_time:
            if not self._skips_repeats:
                return self._own_judge(encoder, views, options, rows)
            firsts, places = distinct(views, options, rows)
            logits, values = self._own_judge(encoder, views, options, firsts)
            return logits[places], values[places]


class Model:
    """A built-in network."""

    has_critic = False

    def __init__(self, game: Game, shape: Any, weights: Weights, hardware: Hardware) -> None:
        self.game, self.shape, self.hardware = game, shape, hardware
        self.reading = shape.reading(game)
        self.encoders = self.reading.encoders
        self.skips_repeats = finds_repeats(getattr(shape, "kind", ""), game)
        groups = self._groups()
        self._shapes = {name: size for group in groups for name, size in group.items()}
        self.vector, self._reading_with = self._flatten(weights), dict[Any, Any]()
        self.optimiser = Optimiser(self.vector, [list(group.values()) for group in groups])

    def weights(self) -> Weights:
        return self.arrays(self.vector)

    @property
    def is_compiled(self) -> bool:
        """Whether it plays in compiled code."""
        return self.hardware.device.type == "cpu" and self.shape.kind != "history"

    def reading_now(self, encoder: Any) -> Any:
        return self._reading_with.get(encoder, encoder)

    def inputs(self, encoder: Any, *decisions: Array, digits: int = 5) -> list[Array]:
        """For some rows of views and their candidates. Minibatches can be padded closely."""
        *arrays, _, past = self.reading_now(encoder)(*decisions, partial(padded, digits=digits))
        return [*arrays, *past]

    def player(self) -> Player:
        """Until the next one, the policy's inputs come from the belief head as it is now."""
        if self.shape.kind == "general":
            weights = self.weights()
            self._reading_with = {each: each.reading_with(weights) for each in self.encoders}
        if self.is_compiled:
            experts = compiled_experts(self.game, self.shape, self.weights())
            return Player(self, lambda encoder, *decisions: experts[encoder](*decisions))
        return self._player(partial(self._run, self._named(self._working_copy())))

    def trainable(self) -> Trainable:
        vector = self._working_copy().requires_grad_()
        weights = self._named(vector)
        return Trainable(partial(self._run, weights), [vector], None, weights)

    def follow(self, other: "Model", share: float) -> None:
        self.vector.lerp_(other.vector, share)

    def step(self, *how: Any) -> Tensor:
        return self.optimiser.step(*how)

    def moments(self) -> tuple[Weights, Weights]:
        return self.arrays(self.optimiser.mean), self.arrays(self.optimiser.square)

    def restore_moments(self, steps: int, mean: Weights, square: Weights) -> None:
        vars(self.optimiser).update(
            steps=steps, mean=self._flatten(mean), square=self._flatten(square)
        )

    def share_buffers(self, first_ranks: Callable[[Tensor], Tensor]) -> None:
        """A built-in network has none."""

    def fits(self, moments: Weights) -> bool:
        return {name: array.shape for name, array in moments.items()} == self._shapes

    def _player(self, run: Run) -> Player:
        def judge(
            encoder: Any, views: Array, candidates: Array, rows: Array
        ) -> tuple[Array, Array]:
            arrays = self.inputs(encoder, views, candidates, rows, digits=3)
            with torch.no_grad():
                logits, values, _ = run(encoder, len(rows), on_device(arrays, self.hardware.device))
                outputs = torch.cat((logits.flatten(), values)).cpu().numpy()
            return outputs[: -len(rows)].reshape(len(rows), -1), outputs[-len(rows) :]

        return Player(self, judge)

    def _groups(self) -> list[dict[str, tuple[int, ...]]]:
        return self.shape.groups(self.game)

    def _flatten(self, tensors: Mapping[str, Array]) -> Tensor:
        flat = np.concatenate([tensors[name].ravel() for name in self._shapes], dtype=np.float32)
        return torch.from_numpy(flat).to(self.hardware.device)

    def _named(self, vector: Tensor) -> dict[str, Tensor]:
        parts = vector.split([math.prod(size) for size in self._shapes.values()])
        return {k: p.view(size) for (k, size), p in zip(self._shapes.items(), parts, strict=True)}

    def arrays(self, vector: Tensor) -> Weights:
        copy = vector.detach().to("cpu", copy=True)
        return {name: tensor.numpy() for name, tensor in self._named(copy).items()}

    def _working_copy(self) -> Tensor:
        return self.vector.detach().to(self.hardware.dtype, copy=True)

    def _run(
        self,
        weights: dict[str, Tensor],
        encoder: Any,
        size: int,
        inputs: Sequence[Tensor],
    ) -> tuple[Tensor, Tensor, None]:
        cast = [x.to(self.hardware.dtype) if x.is_floating_point() else x for x in inputs]
        named: Inputs[Tensor] = Inputs._make((*cast[:5], size, tuple(cast[5:])))
        logits, values = forward(TORCH, weights, encoder, self.shape.depth, named)
        return logits, values.float(), None


class OwnModel(Model):
    """A user's module. The one that learns is in train mode, and copies in eval mode play."""

    is_compiled = False

    def __init__(
        self, game: Game, shape: OwnShape, weights: Weights, hardware: Hardware, kind: Any
    ) -> None:
        self._make = partial(OwnNetwork, kind, game, shape.options)
        self._network = self._make(weights)
        self._module = module = self._network.module
        self.has_critic = callable(getattr(module, "luck", None))
        module.to(hardware.device)
        module.train()
        self._leaves = {name: p for name, p in module.named_parameters() if p.requires_grad}
        if not self._leaves:
            raise OwnCodeError(f"{self._network.name} has no parameters to train")
        super().__init__(game, shape, weights, hardware)

    def step(self, *how: Any) -> Tensor:
        """Copies both ways, since a module may replace its tensors' storage, as `nn.GRU` does."""
        with torch.no_grad():
            torch.cat([leaf.flatten() for leaf in self._leaves.values()], out=self.vector)
            norm = super().step(*how)
            for name, stepped in self._named(self.vector).items():
                self._leaves[name].copy_(stepped)
        return norm

    def follow(self, other: Model, share: float) -> None:
        super().follow(other, share)
        self._module.load_state_dict(cast(OwnModel, other)._module.state_dict())  # The buffers.
        with torch.no_grad():
            for name, followed in self._named(self.vector).items():
                self._leaves[name].copy_(followed)

    def weights(self) -> Weights:
        return weights_of(self._module)

    def inputs(self, encoder: Any, *decisions: Array, digits: int = 5) -> list[Array]:
        """A GPU is sent an eighth of the bytes, and unpacks them."""
        return list(encoder._replace(packed=self.hardware.device.type != "cpu")(*decisions))

    def player(self) -> Player:
        network = self._make(self.weights())
        network.module.to(self.hardware.device)
        return self._player(partial(self._call, network))

    def trainable(self) -> Trainable:
        return Trainable(partial(self._call, self._network), [*self._leaves.values()], self._module)

    def share_buffers(self, first_ranks: Callable[[Tensor], Tensor]) -> None:
        """As DistributedDataParallel does."""
        for buffer in self._module.buffers():
            buffer.copy_(first_ranks(buffer))

    def _groups(self) -> list[dict[str, tuple[int, ...]]]:
        return [{name: tuple(leaf.shape) for name, leaf in self._leaves.items()}]

    def _call(
        self,
        network: OwnNetwork,
        encoder: Any,
        size: int,
        inputs: Sequence[Tensor],
        hands: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        device, dtype = self.hardware
        if device.type != "cpu":
            inputs = [flattened(self.game, inputs[0]), *inputs[1:]]
        with nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype):
            return *network(*inputs), None if hands is None else network.luck(inputs[0], hands)


def model_of(game: Game, shape: Any, weights: Weights, hardware: Hardware, kind: Any) -> Model:
    """`kind` is the class of a user's own network."""
    if isinstance(shape, OwnShape):
        return OwnModel(game, shape, weights, hardware, kind)
    return Model(game, shape, weights, hardware)
