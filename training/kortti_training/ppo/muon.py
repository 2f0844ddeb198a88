"""Muon: a matrix steps along its momentum with all singular values made about equal."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, compiled, kernel
from kortti.networks.dense import LANES, LINEAR, padded_width, place, product

# Keller Jordan's coefficients, which lift small singular values as fast as is stable.
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
_SIZE_OF_ADAMS_STEPS = 0.2  # Their usual root mean square, so that one learning rate suits both.
_EPSILON, _ZEROS = 1e-8, np.zeros(LANES, np.float32)

Matrices = Sequence[tuple[int, ...]]
"""The start of each in a vector, its rows and its columns."""


def in_tensors(matrices: Matrices, momentum: Any, change: Any) -> None:
    a, b, c = _NEWTON_SCHULZ
    for start, *size in matrices:
        x, out = (each[start : start + math.prod(size)].view(size) for each in (momentum, change))
        x, out = (x.T, out.T) if size[0] > size[1] else (x, out)
        x = x / (x.norm() + _EPSILON)
        for _ in range(_ROUNDS):
            gram = x @ x.T
            x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
        out.copy_(x * (_SIZE_OF_ADAMS_STEPS * math.sqrt(max(size))))


def in_arrays(matrices: Matrices, momentum: Array, change: Array) -> None:
    """The same in compiled code. On a CPU, PyTorch takes four times as long at these sizes."""
    room = max((max(size) * padded_width(min(size)) for _, *size in matrices), default=0)
    table = np.array(matrices, np.int64).reshape(-1, 3)
    _orthogonalise(table, momentum, change, np.empty((4, room), np.float32))


@compiled
def _scale(source: Array, factor: float, length: int, target: Array) -> None:
    for index in range(length):
        target[index] = source[index] * np.float32(factor)


@kernel()
def _orthogonalise(matrices: Array, momentum: Array, change: Array, work: Array) -> None:
    """On the tall form of each matrix, whose rows are padded."""
    (a, b, c), x, next_x, gram, sums = _NEWTON_SCHULZ, work[0], work[1], work[2], work[3]
    for number in range(len(matrices)):
        start, rows, columns = matrices[number, 0], matrices[number, 1], matrices[number, 2]
        long, short, squares = max(rows, columns), min(rows, columns), 0.0
        down, across = (columns, 1) if rows > columns else (1, columns)
        width = (short + LANES - 1) // LANES * LANES
        for row in range(long):
            for column in range(width):
                entry = momentum[start + row * down + column * across] if column < short else 0.0
                next_x[row * width + column], squares = entry, squares + entry * entry
        _scale(next_x, 1 / (math.sqrt(squares) + _EPSILON), long * width, x)
        of_gram, of_sums = place(gram, 0, width, LANES), place(sums, 0, width, LANES)
        of_x, of_next = place(x, 0, width, LANES), place(next_x, 0, width, LANES)
        for _ in range(_ROUNDS):
            zero = place(_ZEROS, 0, 0, 0)
            product(place(x, 0, 1, width), of_x, zero, of_gram, (short, long, short), LINEAR)
            _scale(gram, b / c, short * width, sums)
            product(
                place(gram, 0, width, 1), of_gram, of_sums, of_sums, (short, short, short), LINEAR
            )
            _scale(x, a / c, long * width, next_x)
            product(place(x, 0, width, 1), of_sums, of_next, of_next, (long, short, short), LINEAR)
            _scale(next_x, c, long * width, x)
        size = _SIZE_OF_ADAMS_STEPS * math.sqrt(long)
        for row in range(long):
            for column in range(short):
                change[start + row * down + column * across] = size * x[row * width + column]
