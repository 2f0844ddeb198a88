"""Separate random streams for separate purposes, all from the user's one seed."""

from enum import IntEnum

import numpy as np

from kortti.engine.tables import checked_seed


class Purpose(IntEnum):
    """Deals drawn for one purpose never turn up in another, whatever the seeds."""

    REPORTING = 0
    SELECTION = 1
    TRAINING = 2
    POLICY = 3
    WEIGHTS = 4
    ITERATION = 5
    TORCH = 6
    CONTROL = 7


def generator(seed: int, purpose: Purpose, *path: int) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence(checked_seed(seed), spawn_key=(purpose, *path))
    )


def derived_seed(seed: int, purpose: Purpose, *path: int) -> int:
    return int(generator(seed, purpose, *path).integers(1 << 63))
