"""`architecture.forward` in compiled code, and in buffers that are used again.

On arrays, half of the time goes to the allocator. A test holds the two passes equal.
"""

import threading
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine.cards import MAX_ACTIONS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.moves import first, get, has_any, rest, size
from kortti.networks.architecture import ABSENT, Shape
from kortti.networks.dense import LINEAR, RELU, aligned, dense, packed, padded_width
from kortti.networks.encoding import Encoder

# So few that a layer's input and output stay in the processor's cache.
_DECISIONS = 96
_MOVES = 4 * _DECISIONS + MAX_ACTIONS
SUIT, BRIEFING, LOGIT, SUMMARY = range(4)
"""The order of the packed layers. Those of the summary are followed by those of the moves."""


def layers_of(name: str, depth: int, weights: Mapping[str, Array]) -> list[tuple[Array, Array]]:
    """An expert's weights and biases. Two layers that read the same are one."""
    deeper = ["", *range(1, depth + 1)]
    joined = [["suit", "aside"], ["briefing", "value"], ["logit"]]
    joined += [[f"{stack}{number}"] for stack in ("summary", "move") for number in deeper]

    def stacked(layers: list[str], part: str) -> Array:
        keys = (f"{name}.{layer}.{part}" for layer in layers)
        return np.concatenate([weights[key] for key in keys if key in weights])

    return [(stacked(layers, "weight"), stacked(layers, "bias")) for layers in joined]


class _Buffers(threading.local):
    """A batch's inputs, and what each layer made of them: for its suits, its decisions (the
    summary's input first, then its layers and the briefing) and its moves. The last of each
    stack is a spare for the backward pass."""

    def __init__(self, encoder: Encoder, shape: Shape) -> None:
        lengths, width = (_DECISIONS, NUM_SUITS * _DECISIONS, _MOVES), shape.width
        features = tuple(map(aligned, lengths, encoder.sizes))
        self.records = encoder.as_records(*features)
        self.arrays = (
            *features,
            aligned(lengths[1], padded_width(width * (1 + (shape.kind == "general")))),
            aligned(shape.depth + 4, lengths[0], padded_width(2 * width + encoder.sizes[0])),
            aligned(shape.depth + 3, lengths[2], padded_width(width)),
        )


_buffers = lru_cache(16)(_Buffers)


@kernel()
def _split(candidates: Array, rows: Array, ends: Array) -> int:
    """Into batches that the buffers hold. Returns how many."""
    batches, decisions, moves = 0, 0, 0
    for index in range(len(rows)):
        decisions, moves = decisions + 1, moves + size(get(candidates, rows[index]))
        if decisions == _DECISIONS or moves > _MOVES - MAX_ACTIONS or index == len(rows) - 1:
            ends[batches], batches, decisions, moves = index + 1, batches + 1, 0, 0
    return batches


@kernel()
def _forward(
    weights: Array,
    layers: Array,
    buffers: tuple[Array, ...],
    candidates: Array,
    rows: Array,
    logits: Array,
    values: Array,
) -> None:
    context, suits, moves, read, wide, narrow = buffers
    count, width, stacked = len(rows), layers[LOGIT, 1], len(wide) - 3
    dense(suits, NUM_SUITS * count, weights, layers[SUIT], LINEAR, read)
    total = 0
    for row in range(count):
        total += size(get(candidates, rows[row]))
        a, b, c, d = read[4 * row], read[4 * row + 1], read[4 * row + 2], read[4 * row + 3]
        joined = wide[0, row]
        for unit in range(width):
            joined[unit] = (
                max(a[unit], RELU) + max(b[unit], RELU) + max(c[unit], RELU) + max(d[unit], RELU)
            )
        others, own = joined[width:], context[row]
        for unit in range(len(own)):
            others[unit] = own[unit]
    for layer in range(stacked):
        dense(wide[layer], count, weights, layers[SUMMARY + layer], RELU, wide[layer + 1])
    briefing = wide[stacked + 1]
    dense(wide[stacked], count, weights, layers[BRIEFING], LINEAR, briefing)

    dense(moves, total, weights, layers[SUMMARY + stacked], LINEAR, narrow[0])
    move = 0
    for row in range(count):
        options, brief = get(candidates, rows[row]), briefing[row]
        while has_any(options):
            aside = read[NUM_SUITS * row + min(first(options) // NUM_RANKS, NUM_SUITS - 1), width:]
            hidden, move, options = narrow[0, move], move + 1, rest(options)
            for unit in range(layers[SUIT, 2] - width):
                hidden[unit] += aside[unit]
            for unit in range(width):
                hidden[unit] = max(hidden[unit] + brief[unit], RELU)
    for layer in range(1, stacked):
        deeper = layers[SUMMARY + stacked + layer]
        dense(narrow[layer - 1], total, weights, deeper, RELU, narrow[layer])
    dense(narrow[stacked - 1], total, weights, layers[LOGIT], LINEAR, narrow[stacked])

    move = 0
    for row in range(count):
        out, options = logits[row], get(candidates, rows[row])
        for action in range(len(out)):
            out[action] = ABSENT
        while has_any(options):
            out[first(options)], move, options = narrow[stacked, move, 0], move + 1, rest(options)
        values[row] = briefing[row, width]


class CompiledExpert:
    """`reader` is the `encoder` as it is `reading_with` the weights, and `layers` are `packed`."""

    def __init__(
        self, encoder: Encoder, reader: Encoder, shape: Shape, layers: tuple[Array, Array]
    ) -> None:
        self.encoder, self.buffers, self.layers = reader, _buffers(encoder, shape), layers

    def __call__(self, views: Array, candidates: Array, rows: Array) -> tuple[Array, Array]:
        """Logits [rows, actions] and values, as `forward` gives them."""
        logits = np.empty((len(rows), self.encoder.game.num_actions), np.float32)
        values = np.empty(len(rows), np.float32)
        if len(rows) == 1:
            self.run(views, candidates, rows, logits, values)
        else:
            for part in batches(candidates, rows):
                self.run(views, candidates, rows[part], logits[part], values[part])
        return logits, values

    def run(
        self, views: Array, candidates: Array, rows: Array, logits: Array, values: Array
    ) -> None:
        """One of the `batches`, which stays in this thread's buffers."""
        self.encoder.fill(views, candidates, rows, *self.buffers.records)
        _forward(*self.layers, self.buffers.arrays, candidates, rows, logits, values)


def batches(candidates: Array, rows: Array) -> Iterator[slice]:
    found = _split(candidates, rows, ends := np.empty(len(rows), np.int64))
    return (slice(*span) for span in pairwise([0, *ends[:found].tolist()]))


def compiled_experts(
    game: Game, shape: Shape, weights: Mapping[str, Array]
) -> dict[Encoder, CompiledExpert]:
    return {
        each: CompiledExpert(
            each,
            each.reading_with(weights),
            shape,
            packed(layers_of(each.name, shape.depth, weights)),
        )
        for each in shape.reading(game).encoders
    }
