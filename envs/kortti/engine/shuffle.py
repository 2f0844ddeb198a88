"""Random streams and dealing.

A stream is one integer, advanced by SplitMix64. Every deal has a stream of its own, derived from
the seed, the episode and the deal's number, so no move can change a later deal.
"""

import numpy as np

from kortti.compiling.compiled import Record, blank, compiled
from kortti.engine.bitsets import lowest, only, without_lowest
from kortti.engine.cards import NUM_CARDS

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)
STOCK = np.dtype([("cards", "u1", (NUM_CARDS,))])


@compiled
def _scramble(stream: int) -> np.uint64:
    z = np.uint64(stream)
    z = (z ^ z >> np.uint64(30)) * _MIX_1
    z = (z ^ z >> np.uint64(27)) * _MIX_2
    return z ^ z >> np.uint64(31)


@compiled
def substream(stream: int, number: int) -> int:
    """The independent stream of the given number under `stream`."""
    return int(np.int64(_scramble(int(np.int64(_scramble(stream) + np.uint64(number) * _STEP)))))


@compiled
def draw(stream: int, options: int) -> tuple[int, int]:
    """The advanced stream, and a number below `options`, of which there are at most 128."""
    stream = int(np.int64(np.uint64(stream) + _STEP))
    return stream, int(np.int64((_scramble(stream) >> np.uint64(7)) * np.uint64(options) >> 57))


@compiled
def deal_stream(table: Record, number: int) -> int:
    """That of a deal, counted from 1. Stream 0 draws the first dealer."""
    return substream(substream(substream(table.seed, -1), table.episode + 1), number + 1)


@compiled
def deal_hands(table: Record, pack: int, stream: int) -> None:
    """Shuffle some cards and give every seat its hand."""
    stock = blank(STOCK).cards
    left = 0
    while pack:
        stock[left] = lowest(pack)
        left, pack = left + 1, without_lowest(pack)
    for seat in range(table.players):
        hand = 0
        for _ in range(table.hand_size):
            stream, position = draw(stream, left)
            hand |= only(int(np.int64(stock[position])))
            left -= 1
            stock[position] = stock[left]
        table.hands[seat] = hand
