"""Compiling a network's features in a second process, while the first compiles the game.

They are nearly half of what a first run compiles. If this fails, the run compiles them itself.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from kortti.compiling.compiled import is_uncached
from kortti.engine.game import Game
from kortti.engine.registry import game_of, spec_of
from kortti.networks.architecture import Shape
from kortti.networks.compiled_forward import compiled_experts
from kortti.networks.encoding import by_features


@contextmanager
def compiling_features(game: Game) -> Iterator[Callable[[], object]]:
    """Gives a function that waits until they are in the cache."""
    if not any(is_uncached(encoder.fill) for encoder in by_features(game).encoders):
        yield lambda: None
        return
    nowhere = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__, spec_of(game)]
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as process:
        try:
            yield process.wait
        finally:
            process.kill()


def _compile(game: Game) -> None:
    shape = Shape(width=1, depth=0)
    weights = {name: np.zeros(size, np.float32) for name, size in shape.of_game(game).items()}
    for expert in compiled_experts(game, shape, weights).values():
        expert.compile()


if __name__ == "__main__":
    _compile(game_of(sys.argv[1]))
