"""Adam and Muon, on all the weights as one vector.

PyTorch's own optimisers take seconds to import, and its Muon is slow on a CPU without bfloat16.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from kortti_training.ppo.threads import network_time

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.99, 1e-8
# Keller Jordan's coefficients, which lift small singular values as fast as is stable.
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
_SIZE_OF_ADAMS_STEPS = 0.2  # Their usual root mean square, so that one learning rate suits both.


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
    """Muon: a matrix steps along its momentum with all singular values made about equal."""
    a, b, c = _NEWTON_SCHULZ
    sizes = [math.prod(shape) for shape in shapes]
    with network_time:
        for shape, flat, out in zip(
            shapes, momentum.split(sizes), change.split(sizes), strict=True
        ):
            if len(shape) == 2 and min(shape) > 1:
                x, target = flat.view(shape), out.view(shape)
                if shape[0] > shape[1]:
                    x, target = x.T, target.T
                x = x / (x.norm() + _EPSILON)
                for _ in range(_ROUNDS):
                    gram = x @ x.T
                    x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
                target.copy_(x * (_SIZE_OF_ADAMS_STEPS * math.sqrt(max(shape))))
