"""Random streams and dealing.

A stream is one integer, advanced by SplitMix64. Every deal has a stream of its own, derived from
the seed, the episode and the deal's number, so no move can change a later deal.
"""

import numpy as np

from kortti.compiling.compiled import Record, blank, compiled
from kortti.engine.bitsets import count, lowest, nth, only, without_lowest
from kortti.engine.cards import NO_CARD, NUM_CARDS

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
def deal_hands(table: Record, stream: int) -> None:
    """Shuffle the table's pack and give every seat its hand. What remains is set aside."""
    stock = blank(STOCK).cards
    left, pack = 0, table.pack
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


@compiled
def card_aside(table: Record) -> int:
    """A card at random of those that are neither held nor played, as for turning up trumps.

    The hands decide which, so that a game's record, which has only them, gives the same card.
    """
    aside, stream = table.pack & ~table.all_played, table.all_played
    for seat in range(table.players):
        aside &= ~table.hands[seat]
        stream = substream(stream, table.hands[seat])
    return nth(aside, draw(stream, count(aside))[1]) if aside else NO_CARD
