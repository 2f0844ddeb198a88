"""Dense layers in compiled code, which allocates nothing and starts no thread.

Every output is summed in the same order wherever its row lies in a batch, so a position gets
exactly the same logits alone and among others.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from kortti.compiling.compiled import Array, compiled, instruction, kernel
from kortti.engine.bits import CACHE_LINE

LANES = 16
# Six rows of 16 outputs fill twelve of AVX2's sixteen registers, and leave room for the operands.
ROWS_A_TILE = 6
RELU, LINEAR = np.float32(0), np.float32(-np.inf)
_PANELS_FOR_ONE_ROW = 2
_VECTOR, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
_ONE = np.ones(1, np.float32)

Place = tuple[int, int, int]
"""A matrix of float32: its address, and the numbers that a step down and a step across pass."""


def padded_width(outputs: int) -> int:
    step = LANES * _PANELS_FOR_ONE_ROW
    return -(-outputs // step) * step


def aligned(*shape: int) -> Array:
    block = np.zeros(np.prod(shape) + CACHE_LINE // 4, np.float32)
    start = -block.ctypes.data % CACHE_LINE // 4
    return block[start : start + np.prod(shape)].reshape(shape)


def packed(layers: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Weights and biases in the order of reading: by panel of 16 outputs, the bias and then each
    input. And for each layer its start there, its inputs and its outputs."""
    parts = []
    for weight, bias in layers:
        columns = np.zeros((padded_width(len(bias)), 1 + weight.shape[1]), weight.dtype)
        columns[: len(bias), 0], columns[: len(bias), 1:] = bias, weight
        parts.append(columns.reshape(-1, LANES, columns.shape[1]).transpose(0, 2, 1).ravel())
    starts = np.cumsum([0, *map(len, parts)])
    table = np.column_stack([starts[:-1], [weight.shape[::-1] for weight, _ in layers]])
    in_lines = aligned(starts[-1]) if parts[0].dtype == np.float32 else None
    return np.concatenate(parts, out=in_lines), table.astype(np.int64)


def _tile(rows: int, panels: int) -> Callable[..., None]:
    """A `product` of a few rows and panels, summed in registers.

    Rows past the `last` repeat it, so that a partial tile needs no code of its own.
    """

    @instruction
    def tile(
        typing_context: Any,
        left: Any,
        right: Any,
        base: Any,
        out: Any,
        last: Any,
        steps: Any,
        floor: Any,
    ) -> tuple[Any, Any]:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def address(operand: int, down: Any, across: Any) -> Any:
                start, *strides = cgutils.unpack_tuple(builder, args[operand])
                offset = builder.add(*map(builder.mul, (down, across), strides))
                return builder.gep(builder.inttoptr(start, ir.FloatType().as_pointer()), [offset])

            def vector(operand: int, down: Any, panel: int) -> Any:
                return builder.bitcast(address(operand, down, _WORD(panel)), _VECTOR.as_pointer())

            def everywhere(number: Any) -> Any:
                lane = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
                first = ir.VectorType(ir.IntType(32), LANES)(None)
                return builder.shuffle_vector(lane, lane, first)

            multiply_add = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
            )
            lines = [
                builder.select(builder.icmp_signed("<", row, args[4]), row, args[4])
                for row in map(_WORD, range(rows))
            ]
            sums = [
                [
                    cgutils.alloca_once_value(builder, builder.load(vector(2, line, n), align=4))
                    for n in range(panels)
                ]
                for line in lines
            ]
            with cgutils.for_range(builder, args[5]) as loop:
                factors = [builder.load(vector(1, loop.index, n), align=4) for n in range(panels)]
                for line, own in zip(lines, sums, strict=True):
                    given = everywhere(builder.load(address(0, line, loop.index)))
                    for factor, total in zip(factors, own, strict=True):
                        added = builder.call(multiply_add, [given, factor, builder.load(total)])
                        builder.store(added, total)
            least = everywhere(args[6])
            for line, own in zip(lines, sums, strict=True):
                for panel, value in enumerate(map(builder.load, own)):
                    value = builder.select(builder.fcmp_ordered("<", value, least), least, value)
                    builder.store(value, vector(3, line, panel), align=4)

        return types.none(left, right, base, out, types.int64, types.int64, types.float32), generate

    return tile


_many_rows, _one_row = _tile(ROWS_A_TILE, 1), _tile(1, _PANELS_FOR_ONE_ROW)


@compiled
def place(array: Array, start: int, down: int, across: int) -> Place:
    return np.int64(array.ctypes.data) + 4 * start, down, across  # type: ignore[return-value]


@compiled
def _moved(matrix: Place, down: int, across: int) -> Place:
    return matrix[0] + 4 * (down * matrix[1] + across * matrix[2]), matrix[1], matrix[2]


@kernel()
def product(
    left: Place, right: Place, base: Place, out: Place, sizes: tuple[int, ...], floor: np.float32
) -> None:
    """`out = max(base + left @ right, floor)`. `sizes` are the rows, the length of the sums and the
    columns, which must be padded. In all but `left`, a step across is one of LANES columns."""
    rows, steps, panels = sizes[0], sizes[1], (sizes[2] + LANES - 1) // LANES
    for panel in range(0, panels, _PANELS_FOR_ONE_ROW if rows == 1 else 1):
        for row in range(0, rows, ROWS_A_TILE):
            given, factors = _moved(left, row, 0), _moved(right, 0, panel)
            before, after = _moved(base, row, panel), _moved(out, row, panel)
            if rows == 1:
                _one_row(given, factors, before, after, 0, steps, floor)
            else:
                _many_rows(given, factors, before, after, rows - 1 - row, steps, floor)


@compiled
def dense(x: Array, rows: int, weights: Array, layer: Array, floor: np.float32, out: Array) -> None:
    """`out = max(x @ W.T + b, floor)` for the first rows of two contiguous float32 arrays.

    `layer` is a row of the table of `packed`. `out` must have the `padded_width`.
    """
    start, length = layer[0], LANES * (layer[1] + 1)
    bias, factors = place(weights, start, 0, length), place(weights, start + LANES, LANES, length)
    given, target = place(x, 0, x.shape[1], 1), place(out, 0, out.shape[1], LANES)
    product(given, factors, bias, target, (rows, layer[1], layer[2]), floor)


@compiled
def add_gradient(x: Array, rows: int, slopes: Array, layer: Array, gradient: Array) -> None:
    """That of a layer, packed like its weights, from its inputs and the slopes at its outputs."""
    start, length = layer[0], LANES * (layer[1] + 1)
    bias, sums = place(gradient, start, 0, length), place(gradient, start + LANES, LANES, length)
    factors = place(slopes, 0, slopes.shape[1], LANES)
    product(place(_ONE, 0, 0, 0), factors, bias, bias, (1, rows, layer[2]), LINEAR)
    product(place(x, 0, 1, x.shape[1]), factors, sums, sums, (layer[1], rows, layer[2]), LINEAR)
