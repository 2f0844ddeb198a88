"""Random play with a compiled picker, and filling memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import gymnasium
import numpy as np

from benchmarks.speed.portable import TABLES
from benchmarks.speed.timing import Work
from kortti import batch_env, find_game
from kortti.compiling.compiled import Array, kernel
from kortti.engine.bits import mask_converters
from kortti.engine.moves import pick, size
from kortti.engine.registry import gymnasium_id
from kortti.engine.shuffle import draw

_MOVES_A_CALL = 100_000


@cache
def _pick_kernel(actions: int) -> Callable[[Array, int, Array], int]:
    read_mask = mask_converters(actions)[1]

    @kernel(f"{actions}_actions")
    def pick_all(masks: Array, stream: int, moves: Array) -> int:
        for row in range(len(masks)):
            legal = read_mask(masks[row])
            stream, index = draw(stream, size(legal))
            moves[row] = pick(legal, index)
        return stream

    return pick_all


class Picker:
    """A uniformly random legal action for every row of a batch of masks."""

    def __init__(self, rows: int, actions: int) -> None:
        self._pick, self._stream, self._moves = _pick_kernel(actions), 0, np.zeros(rows, np.int64)

    def __call__(self, masks: Array) -> Array:
        self._stream = self._pick(masks, self._stream, self._moves)
        return self._moves


class Batch:
    """`batch_env`, stepped with random actions that are read from its masks."""

    def __init__(self, game: str, tables: int = TABLES, threads: int = 1) -> None:
        self.env = batch_env(game, tables, threads=threads)
        self.turn, self._picker = self.env.reset(seed=0), Picker(tables, self.env.game.num_actions)
        self.output_bytes = sum(array.nbytes for array in self.turn)

    def step(self) -> None:
        self.turn = self.env.step(self._picker(self.turn.action_mask))

    def __call__(self) -> int:
        steps = max(1, _MOVES_A_CALL // self.env.num_envs)
        for _ in range(steps):
            self.step()
        return steps * self.env.num_envs


def gymnasium_vector(game: str, mode: str) -> Work:
    """The learner's steps against `tips`. Both modes reset a table in the step that ends it."""
    played = find_game(game)
    same_step = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    envs = gymnasium.make_vec(
        gymnasium_id(played.name, played.version),
        TABLES,
        vectorization_mode=mode,
        vector_kwargs=same_step if mode == "sync" else None,
        opponents="tips",
    )
    picker, info = Picker(TABLES, played.num_actions), envs.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        info = envs.step(picker(info["action_mask"]))[4]
        return TABLES

    return work


def memory_fill(length: int) -> Work:
    """Sets the bytes of one buffer, again and again, and returns how many."""
    buffer, repeats = np.ones(length, np.uint8), max(1, 10**8 // length)

    def work() -> int:
        for _ in range(repeats):
            buffer.fill(1)
        return repeats * length

    return work


def on_two_threads(first: Work, second: Work) -> Work:
    """Two workloads that share nothing, side by side."""
    helper = ThreadPoolExecutor(1)

    def work() -> int:
        other = helper.submit(second)
        return first() + other.result()

    return work
