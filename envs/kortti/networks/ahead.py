"""Compiling part of a network in a second process, while the first goes on with the game.

The cache lets each wait for what the other has begun. If the second fails, nothing is lost.
"""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from multiprocessing import parent_process

import numpy as np

from kortti.compiling.compiled import is_uncached
from kortti.engine.game import Game
from kortti.engine.registry import game_of, is_users
from kortti.engine.views import view_type
from kortti.networks.architecture import Shape
from kortti.networks.compiled_forward import CompiledExpert, compiled_experts


@cache
def compile_beside(game: Game, architecture: str, module: str = __name__) -> None:
    """Runs a module that calls `last_expert`, if that is not in the cache.

    Never for a user's game, whose code would run twice, nor in a worker or a rank.
    """
    last = Shape(1, 0, architecture).reading(game).encoders[-1]
    is_worker = parent_process() or "RANK" in os.environ
    if is_users(game) or is_worker or not is_uncached(last.kernel):
        return
    from loky import cpu_count

    if cpu_count() > 1:
        command, nowhere = (
            [sys.executable, "-P", "-m", module, game.id, architecture],
            subprocess.DEVNULL,
        )
        with suppress(OSError):
            process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            threading.Thread(target=process.wait, daemon=True).start()
            atexit.register(process.kill)


def last_expert(game_id: str, architecture: str) -> CompiledExpert:
    """With its encoder compiled. Play needs that one last."""
    game, shape = game_of(game_id), Shape(1, 0, architecture)
    weights = {name: np.zeros(size, np.float32) for name, size in shape.of_game(game).items()}
    *_, expert = compiled_experts(game, shape, weights).values()
    views = np.zeros(0, view_type(game, shape.reading(game).history))
    expert.encoder.fill(views, game.no_moves(0), np.zeros(0, np.int64), *expert.buffers.records)
    return expert


if __name__ == "__main__":
    last_expert(*sys.argv[1:])
