"""A dense layer in compiled code, which allocates nothing and starts no thread.

Every output is summed in the same order wherever its row lies in a batch, so a position gets
exactly the same logits alone and among others.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from kortti.compiling.compiled import Array, instruction, kernel

LANES = 16
# Six rows of 16 outputs fill twelve of AVX2's sixteen registers, and leave room for the operands.
ROWS_A_TILE = 6
_PANELS_FOR_ONE_ROW = 2
_VECTOR, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)


def padded_width(outputs: int) -> int:
    step = LANES * _PANELS_FOR_ONE_ROW
    return -(-outputs // step) * step


def packed(weight: Array, bias: Array) -> Array:
    """A layer in the order of reading: by panel of 16 outputs, the bias and then each input."""
    outputs, inputs = weight.shape
    columns = np.zeros((padded_width(outputs), 1 + inputs), np.float32)
    columns[:outputs, 0], columns[:outputs, 1:] = bias, weight
    return columns.reshape(len(columns) // LANES, LANES, 1 + inputs).transpose(0, 2, 1).ravel()


def _tile(rows: int, panels: int) -> Callable[..., None]:
    """Computes so many rows and panels of the output, with all the sums in registers."""

    @instruction
    def tile(
        typing_context: Any, x: Any, out: Any, weights: Any, place: Any, floor: Any
    ) -> tuple[Any, Any]:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            source, target, layer = (
                context.make_array(kind)(context, builder, array)
                for kind, array in zip(signature.args[:3], args[:3], strict=True)
            )
            first_row, last_row, first_panel, start, inputs = cgutils.unpack_tuple(builder, args[3])
            multiply_add = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
            )

            def vector_at(floats: Any, index: Any) -> Any:
                return builder.gep(builder.bitcast(floats, _VECTOR.as_pointer()), [index])

            def everywhere(number: Any) -> Any:
                lane = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
                return builder.shuffle_vector(
                    lane, lane, ir.VectorType(ir.IntType(32), LANES)(None)
                )

            def row_of(array: Any, offset: int) -> Any:
                """Rows past the last repeat it, so that a partial tile needs no code of its own."""
                row = builder.add(first_row, _WORD(offset))
                row = builder.select(builder.icmp_signed("<", row, last_row), row, last_row)
                return builder.gep(
                    array.data, [builder.mul(row, builder.extract_value(array.shape, 1))]
                )

            numbers = [builder.add(first_panel, _WORD(panel)) for panel in range(panels)]
            length, floats = builder.add(inputs, _WORD(1)), builder.gep(layer.data, [start])
            columns = [vector_at(floats, builder.mul(number, length)) for number in numbers]
            lines = [row_of(source, row) for row in range(rows)]
            sums = [
                [cgutils.alloca_once_value(builder, builder.load(c, align=4)) for c in columns]
                for _ in lines
            ]
            with cgutils.for_range(builder, inputs) as loop:
                step = builder.add(loop.index, _WORD(1))
                factors = [builder.load(builder.gep(column, [step]), align=4) for column in columns]
                for line, own in zip(lines, sums, strict=True):
                    given = everywhere(builder.load(builder.gep(line, [loop.index])))
                    for factor, total in zip(factors, own, strict=True):
                        added = builder.call(multiply_add, [given, factor, builder.load(total)])
                        builder.store(added, total)
            least = everywhere(args[4])
            for row, own in enumerate(sums):
                for number, total in zip(numbers, own, strict=True):
                    value = builder.load(total)
                    value = builder.select(builder.fcmp_ordered("<", value, least), least, value)
                    builder.store(value, vector_at(row_of(target, row), number), align=4)

        return types.none(x, out, weights, place, types.float32), generate

    return tile


_many_rows, _one_row = _tile(ROWS_A_TILE, 1), _tile(1, _PANELS_FOR_ONE_ROW)


@kernel()
def dense(x: Array, rows: int, weights: Array, layer: Array, floor: np.float32, out: Array) -> None:
    """`out = max(x @ W.T + b, floor)` for the first rows of two contiguous float32 arrays.

    `layer` has the start of the packed layer in `weights`, its inputs and its outputs. `out`
    must have the `padded_width`.
    """
    start, inputs, panels = layer[0], layer[1], (layer[2] + LANES - 1) // LANES
    if rows == 1:
        for panel in range(0, panels, _PANELS_FOR_ONE_ROW):
            _one_row(x, out, weights, (rows - 1, rows - 1, panel, start, inputs), floor)
        return
    for panel in range(panels):
        for row in range(0, rows, ROWS_A_TILE):
            _many_rows(x, out, weights, (row, rows - 1, panel, start, inputs), floor)
