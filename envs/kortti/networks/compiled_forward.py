"""`architecture.forward` for playing: compiled, and in buffers that are used again.

On arrays, half of the time goes to the allocator. A test holds the two passes equal.
"""

import threading
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine.bits import CACHE_LINE
from kortti.engine.cards import MAX_ACTIONS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.moves import first, get, has_any
from kortti.engine.moves import rest as moves_after
from kortti.engine.moves import size as set_size
from kortti.networks.architecture import ABSENT, Shape
from kortti.networks.dense import dense, packed, padded_width
from kortti.networks.encoding import Encoder

# So few that a layer's input and output stay in the processor's cache.
_DECISIONS = 96
_MOVES = 4 * _DECISIONS + MAX_ACTIONS
_RELU, _LINEAR = np.float32(0), np.float32(-np.inf)
_SUIT, _VALUE, _BRIEFING, _LOGIT, _ASIDE, _SUMMARY = range(6)  # The order of the packed layers.


def _aligned(*shape: int) -> Array:
    block = np.zeros(np.prod(shape) + CACHE_LINE // 4, np.float32)
    start = -block.ctypes.data % CACHE_LINE // 4
    return block[start : start + np.prod(shape)].reshape(shape)


class _Buffers(threading.local):
    def __init__(self, encoder: Encoder, width: int) -> None:
        lengths = (_DECISIONS, NUM_SUITS * _DECISIONS, _MOVES)
        features = tuple(map(_aligned, lengths, encoder.sizes))
        narrow = _aligned(4, _MOVES, padded_width(width))
        wide = _aligned(2, _DECISIONS, padded_width(2 * width + encoder.context_size))
        self.both = (
            encoder.as_records(*features),
            (features[0], features[1], features[2], narrow, wide),
        )


_buffers = lru_cache(16)(_Buffers)


@kernel()
def _batch_end(candidates: Array, rows: Array, start: int) -> int:
    end, moves = start, 0
    while end < min(len(rows), start + _DECISIONS) and moves <= _MOVES - MAX_ACTIONS:
        end, moves = end + 1, moves + set_size(get(candidates, rows[end]))
    return end


@kernel()
def _forward(
    weights: Array,
    layers: Array,
    context: Array,
    suits: Array,
    moves: Array,
    narrow: Array,
    wide: Array,
    candidates: Array,
    rows: Array,
    first_output: int,
    logits: Array,
    values: Array,
) -> None:
    size = len(rows)
    width, stacked = layers[_SUIT, 2], (len(layers) - _SUMMARY) // 2
    x, y, briefing, summary, spare = narrow[0], narrow[1], narrow[2], wide[0], wide[1]

    dense(suits, NUM_SUITS * size, weights, layers[_SUIT], _RELU, x)
    aside, has_aside = narrow[3], layers[_ASIDE, 1] > 0
    if has_aside:
        dense(suits, NUM_SUITS * size, weights, layers[_ASIDE], _LINEAR, aside)
    for row in range(size):
        a, b, c, d, joined = (
            x[4 * row],
            x[4 * row + 1],
            x[4 * row + 2],
            x[4 * row + 3],
            summary[row],
        )
        for unit in range(width):
            joined[unit] = a[unit] + b[unit] + c[unit] + d[unit]
        rest, own = joined[width:], context[row]
        for unit in range(len(own)):
            rest[unit] = own[unit]
    for layer in range(_SUMMARY, _SUMMARY + stacked):
        dense(summary, size, weights, layers[layer], _RELU, spare)
        summary, spare = spare, summary
    dense(summary, size, weights, layers[_BRIEFING], _LINEAR, briefing)
    dense(summary, size, weights, layers[_VALUE], _LINEAR, spare)

    total = 0
    for row in rows:
        total += set_size(get(candidates, row))
    dense(moves, total, weights, layers[_SUMMARY + stacked], _LINEAR, x)
    move = 0
    for index in range(size):
        options = get(candidates, rows[index])
        while has_any(options):
            hidden, brief, move = x[move], briefing[index], move + 1
            of_suit = aside[NUM_SUITS * index + min(first(options) // NUM_RANKS, NUM_SUITS - 1)]
            options = moves_after(options)
            for unit in range(width if has_aside else 0):
                hidden[unit] += of_suit[unit]
            for unit in range(width):
                hidden[unit] = max(hidden[unit] + brief[unit], _RELU)
    for layer in range(_SUMMARY + stacked + 1, len(layers)):
        dense(x, total, weights, layers[layer], _RELU, y)
        x, y = y, x
    dense(x, total, weights, layers[_LOGIT], _LINEAR, y)

    move = 0
    for index in range(size):
        out, options = logits[first_output + index], get(candidates, rows[index])
        for action in range(len(out)):
            out[action] = ABSENT
        while has_any(options):
            out[first(options)], move, options = y[move, 0], move + 1, moves_after(options)
        values[first_output + index] = spare[index, 0]


class CompiledExpert:
    def __init__(self, encoder: Encoder, shape: Shape, weights: Mapping[str, Array]) -> None:
        deeper = ["", *range(1, shape.depth + 1)]
        names = ["suit", "value", "briefing", "logit", "aside"]
        names += [f"{stack}{number}" for stack in ("summary", "move") for number in deeper]
        absent = {"weight": np.zeros((0, 0)), "bias": np.zeros(0)}
        layers = [
            [weights.get(f"{encoder.name}.{n}.{part}", none) for part, none in absent.items()]
            for n in names
        ]
        parts = [packed(weight, bias) for weight, bias in layers]
        starts = np.cumsum([0, *map(len, parts)])
        self._weights = np.concatenate(parts, out=_aligned(starts[-1]))
        sizes = [weight.shape[::-1] for weight, _ in layers]
        self._layers = np.column_stack([starts[:-1], sizes]).astype(np.int64)
        self.encoder, self._buffers = encoder.reading_with(weights), _buffers(encoder, shape.width)

    def __call__(self, views: Array, candidates: Array, rows: Array) -> tuple[Array, Array]:
        """Logits [rows, actions] and values, as `forward` gives them."""
        (records, arrays), size, start = self._buffers.both, len(rows), 0
        logits = np.empty((size, self.encoder.game.num_actions), np.float32)
        values = np.empty(size, np.float32)
        while start < size:
            end = 1 if size == 1 else _batch_end(candidates, rows, start)
            batch = rows if end - start == size else rows[start:end]
            self.encoder.fill(views, candidates, batch, *records)
            _forward(self._weights, self._layers, *arrays, candidates, batch, start, logits, values)
            start = end
        return logits, values

    def compile(self) -> None:
        """Run both kernels on no decision at all."""
        (records, arrays), nothing = self._buffers.both, np.zeros(0, np.int64)
        views, options = (
            np.zeros(0, self.encoder.game.layout.view_type),
            self.encoder.game.no_moves(0),
        )
        self.encoder.fill(views, options, nothing, *records)
        outputs = np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
        _forward(self._weights, self._layers, *arrays, options, nothing, 0, *outputs)


def compiled_experts(
    game: Game, shape: Shape, weights: Mapping[str, Array]
) -> dict[Encoder, CompiledExpert]:
    return {e: CompiledExpert(e, shape, weights) for e in shape.reading(game).encoders}
