"""Adam and Muon, on all the weights as one vector.

PyTorch's own optimisers take seconds to import, and its Muon is slow on a CPU without bfloat16.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from kortti_training.ppo.muon import in_arrays, in_tensors
from kortti_training.ppo.threads import network_time

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.99, 1e-8


class Optimiser:
    """`groups` has the shapes of each expert's tensors, in the vector's order."""

    def __init__(self, vector: Tensor, groups: Sequence[Sequence[tuple[int, ...]]]) -> None:
        self.vector, self.steps = vector, 0
        self.mean, self.square = torch.zeros_like(vector), torch.zeros_like(vector)
        self._groups = groups
        self._sizes = [sum(map(math.prod, shapes)) for shapes in groups]

    def step(
        self, gradient: Tensor, rate: float, most: float, muon: bool, each: Callable[..., object]
    ) -> Tensor:
        """Each expert's gradient is clipped to the norm `most`. Returns the norm before that."""
        with network_time:
            norm, self.steps = gradient.norm(), self.steps + 1
            for part in gradient.split(self._sizes):
                part.mul_((most / part.norm()).clamp(max=1))
            self.mean.lerp_(gradient, 1 - _MEAN_DECAY)
            self.square.lerp_(gradient.square(), 1 - _SQUARE_DECAY)
            spread = (self.square / (1 - _SQUARE_DECAY**self.steps)).sqrt_().add_(_EPSILON)
            change = (self.mean / (1 - _MEAN_DECAY**self.steps)).div_(spread)
        if muon:
            ahead = gradient.lerp(self.mean, _MEAN_DECAY)  # Nesterov's momentum.
            each(_orthogonalise, self._groups, ahead.split(self._sizes), change.split(self._sizes))
        self.vector.sub_(change, alpha=rate)
        return norm


def _orthogonalise(shapes: Sequence[tuple[int, ...]], momentum: Tensor, change: Tensor) -> None:
    starts = accumulate(map(math.prod, shapes), initial=0)
    tensors = ((start, *size) for start, size in zip(starts, shapes, strict=False))
    matrices = [each for each in tensors if len(each) == 3 and min(each[1:]) > 1]
    with network_time:
        if momentum.is_cpu:
            in_arrays(matrices, momentum.numpy(), change.numpy())
        else:
            in_tensors(matrices, momentum, change)
