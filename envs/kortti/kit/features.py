"""What games' features are made of. Every record starts out zeroed.

Checkpoints depend on the meaning and order of every feature. Changing one takes a new name in
`networks/architecture.py`, with the old features kept for the old name.
"""

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import count, holds


def feature_type(**fields: int | np.dtype[np.void]) -> np.dtype[np.void]:
    """A record of floats, from the length of each field or the type of a nested record."""
    return np.dtype(
        [
            (name, size if isinstance(size, np.dtype) else "f4" if size == 1 else ("f4", (size,)))
            for name, size in fields.items()
        ],
        align=True,
    )


@compiled
def put_bits(field: Array, bits: int) -> None:
    for index in range(len(field)):
        field[index] = bits >> index & 1


@compiled
def put_tally(field: Array, number: int) -> None:
    """Ones in the first `number` entries."""
    for index in range(len(field)):
        field[index] = index < number


@compiled
def put_choice(field: Array, choice: int) -> None:
    for index in range(len(field)):
        field[index] = index == choice


@compiled
def put_players(field: Array, view: Record) -> None:
    """The player count, in a field whose last entry stands for seven."""
    put_choice(field, view.players - 8 + len(field))


@compiled
def _claim(view: Record, seat: int, card: int) -> np.float32:
    """The share that a seat holds of the cards that it may hold, if this is one of them."""
    possible = view.unseen & ~view.lacks[seat]
    room = holds(possible, card) * view.hand_sizes[seat]
    return np.float32(room) / np.float32(max(count(possible), 1))


@compiled
def chance_to_hold(view: Record, seat: int, card: int) -> np.float32:
    """An estimate from hand sizes and from what seats lack, for games with no cards aside."""
    total = np.float32(1e-6)  # Nobody claims a card that is not unseen.
    for opponent in range(1, view.players):
        total += _claim(view, opponent, card)
    return _claim(view, seat, card) / total
