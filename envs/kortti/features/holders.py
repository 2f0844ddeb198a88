"""Who is likely to hold an unseen card, where none lie aside."""

import numpy as np

from kortti.bitsets import count, holds
from kortti.compiled import Record, compiled


@compiled
def _claim(view: Record, seat: int, card: int) -> np.float32:
    """The share that a seat holds of the cards that it may hold, if this is one of them."""
    possible = view.unseen & ~view.lacks[seat]
    room = holds(possible, card) * view.hand_sizes[seat]
    return np.float32(room) / np.float32(max(count(possible), 1))


@compiled
def chance_to_hold(view: Record, seat: int, card: int) -> np.float32:
    """An estimate from the hand sizes and from what the seats have shown that they lack."""
    total = np.float32(1e-6)  # Nobody claims a card that is not unseen.
    for opponent in range(1, view.players):
        total += _claim(view, opponent, card)
    return _claim(view, seat, card) / total
