"""The Gymnasium spaces that the adapters share."""

import numpy as np
from gymnasium import spaces


def zeros_and_ones(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.int8)
