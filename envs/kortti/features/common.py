"""Ways to write numbers for a network. Every record starts out zeroed."""

import numpy as np

from kortti.compiled import Array, compiled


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
