"""Converting between views and flat arrays of zeros and ones, many entries an instruction.

The conversions are generated from a layout as LLVM vector operations, which every target
supports and AVX-512 does in one instruction. A loop over the bits is over ten times slower.
An array of 64-bit integers is *packed*: it has the same entries, one to a bit.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import typeof
from numba.core import cgutils, types

from kortti.compiling.compiled import instruction
from kortti.engine.cards import NUM_CARDS, SET_BITS

_BIT, _BYTE, _WORD = ir.IntType(1), ir.IntType(8), ir.IntType(64)

CACHE_LINE = 64

Words = Sequence[tuple[int, bool]]
"""The width of each integer of a view, and whether it is one-hot."""


def _is_packed(data: Any) -> bool:
    return bool(data.type.pointee == _WORD)


def _chunks(size: int, data: Any) -> list[tuple[int, int]]:
    """Spans of one vector each that cover `size` entries. The last may overlap its neighbour."""
    if _is_packed(data):
        return [(start, 64) for start in range(0, size, 64)]
    lanes = 64 if size >= 64 else 32
    return [(min(start, size - lanes), lanes) for start in range(0, size, lanes)]


def _vector_at(builder: Any, data: Any, start: int, lanes: int) -> Any:
    address = builder.gep(builder.bitcast(data, _BYTE.as_pointer()), [_WORD(start)])
    return builder.bitcast(address, ir.VectorType(_BYTE, lanes).as_pointer())


def _shifted(builder: Any, value: Any, places: int) -> Any:
    return builder.shl(value, _WORD(places)) if places >= 0 else builder.lshr(value, _WORD(-places))


def _spread(
    builder: Any, values: list[Any], widths: list[int], data: Any, past_cache: bool = False
) -> None:
    starts = np.cumsum([0, *widths]).tolist()
    for chunk_start, lanes in _chunks(starts[-1], data):
        chunk = _WORD(0)
        for value, start, width in zip(values, starts, widths, strict=False):
            if -width < start - chunk_start < lanes:
                trimmed = builder.and_(value, _WORD((1 << width) - 1))
                chunk = builder.or_(chunk, _shifted(builder, trimmed, start - chunk_start))
        if _is_packed(data):
            builder.store(chunk, _word_at(builder, data, chunk_start // lanes))
            continue
        flags = builder.bitcast(builder.trunc(chunk, ir.IntType(lanes)), ir.VectorType(_BIT, lanes))
        entries = builder.zext(flags, ir.VectorType(_BYTE, lanes))
        target = _vector_at(builder, data, chunk_start, lanes)
        store = builder.store(entries, target, align=CACHE_LINE if past_cache else 1)
        if past_cache:
            store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))


def _gather(builder: Any, widths: list[int], data: Any) -> list[Any]:
    starts = np.cumsum([0, *widths]).tolist()
    values = [_WORD(0)] * len(widths)
    for chunk_start, lanes in _chunks(starts[-1], data):
        if _is_packed(data):
            chunk = builder.load(_word_at(builder, data, chunk_start // lanes), align=1)
        else:
            entries = builder.load(_vector_at(builder, data, chunk_start, lanes), align=1)
            flags = builder.icmp_unsigned("!=", entries, entries.type(None))
            chunk = builder.zext(builder.bitcast(flags, ir.IntType(lanes)), _WORD)
        for index, (start, width) in enumerate(zip(starts, widths, strict=False)):
            if -width < start - chunk_start < lanes:
                part = _shifted(builder, chunk, chunk_start - start)
                part = builder.and_(part, _WORD((1 << width) - 1))
                values[index] = builder.or_(values[index], part)
    return values


def _word_at(builder: Any, view: Any, index: int) -> Any:
    return builder.gep(builder.bitcast(view, _WORD.as_pointer()), [_WORD(index)])


def _data_of(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    if array_type.layout != "C" or array_type.dtype.bitwidth not in (8, 64):
        raise TypeError("observations and masks are contiguous arrays of bytes, or packed")
    return context.make_array(array_type)(context, builder, array).data


def view_converters(words: Words) -> tuple[Callable[..., None], Callable[..., None]]:
    """`write(view, flat, past_cache)` and `read(flat, view)`.

    With `past_cache`, memory is written without being read first. The array must then be whole
    cache lines, and `finish_writes` must follow.
    """
    widths = [width for width, _ in words]

    @instruction
    def write(typing_context: Any, view: Any, flat: Any, past_cache: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            values = []
            for index, (_, is_one_hot) in enumerate(words):
                value = builder.load(_word_at(builder, args[0], index))
                if is_one_hot:  # An index of -1 becomes the top bit, which no field reaches.
                    value = builder.shl(_WORD(1), builder.and_(value, _WORD(63)))
                values.append(value)
            data = _data_of(context, builder, flat, args[1])
            with builder.if_else(args[2]) as branches:
                for branch, is_past_cache in zip(branches, (True, False), strict=True):
                    with branch:
                        _spread(builder, values, widths, data, is_past_cache)

        return types.none(view, flat, types.boolean), generate

    @instruction
    def read(typing_context: Any, flat: Any, view: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            values = _gather(builder, widths, _data_of(context, builder, flat, args[0]))
            for index, (value, (_, is_one_hot)) in enumerate(zip(values, words, strict=True)):
                if is_one_hot:
                    value = builder.sub(_WORD(63), builder.ctlz(value, cgutils.false_bit))
                builder.store(value, _word_at(builder, args[1], index))

        return types.none(flat, view), generate

    return write, read


@instruction
def finish_writes(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.fence("seq_cst")

    return types.none(), generate


def mask_converters(actions: int) -> tuple[Callable[..., None], Callable[..., tuple[int, int]]]:
    """`write(moves, mask)` and `read(mask)`, for sets as `moves.py` has them."""
    widths = [actions] if actions <= SET_BITS else [NUM_CARDS, actions - NUM_CARDS]
    pair = typeof((0, 0))

    @instruction
    def write(typing_context: Any, moves: Any, mask: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            halves = cgutils.unpack_tuple(builder, args[0])[: len(widths)]
            _spread(builder, halves, widths, _data_of(context, builder, mask, args[1]))

        return types.none(pair, mask), generate

    @instruction
    def read(typing_context: Any, mask: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            halves = _gather(builder, widths, _data_of(context, builder, mask, args[0]))
            return context.make_tuple(builder, pair, [*halves, _WORD(0)][:2])

        return pair(mask), generate

    return write, read
