"""Random play through each of kortti's interfaces. Each workload returns the moves it made."""

import random
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import count as counter
from typing import Any

import gymnasium
import numpy as np

from benchmarks.speed.timing import Work
from kortti.adapters.batch import BatchEnv
from kortti.core.bits import read_mask
from kortti.core.bitsets import count, nth
from kortti.core.compiled import Array, kernel
from kortti.core.playouts import random_playouts
from kortti.core.registry import find_entry, find_game
from kortti.core.shuffle import draw

TABLES = 1024
_MOVES_A_CALL = 100_000


@kernel()
def _pick(masks: Array, stream: int, moves: Array) -> int:
    for row in range(len(masks)):
        legal = read_mask(masks[row])
        stream, index = draw(stream, count(legal))
        moves[row] = nth(legal, index)
    return stream


class Picker:
    """A uniformly random legal action for every row of a batch of masks."""

    def __init__(self, rows: int) -> None:
        self._stream, self._moves = 0, np.zeros(rows, np.int64)

    def __call__(self, masks: Array) -> Array:
        self._stream = _pick(masks, self._stream, self._moves)
        return self._moves


def aec_loop(env: Any) -> Work:
    """The usual loop, for any PettingZoo env with action masks. Resets count as time only."""
    uniform = random.Random(0).random
    env.reset(seed=0)

    def work() -> int:
        moves = 0
        for _ in range(5):
            env.reset()
            for _agent in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = observation["action_mask"].nonzero()[0]
                    env.step(int(legal[int(uniform() * len(legal))]))
                    moves += 1
        return moves

    return work


def aec(game: str) -> Work:
    return aec_loop(import_module(find_entry(game).module).env())


class Batch:
    """`batch_env`, stepped with random actions that are read from its masks."""

    def __init__(self, game: str, tables: int = TABLES, threads: int = 1) -> None:
        self.env = BatchEnv(find_game(game), tables, threads=threads)
        self.turn, self._picker = self.env.reset(seed=0), Picker(tables)
        self.output_bytes = sum(array.nbytes for array in self.turn)

    def step(self) -> None:
        self.turn = self.env.step(self._picker(self.turn.action_mask))

    def __call__(self) -> int:
        steps = max(1, _MOVES_A_CALL // self.env.num_envs)
        for _ in range(steps):
            self.step()
        return steps * self.env.num_envs


def playouts(game: str) -> Work:
    seeds = counter()
    return lambda: random_playouts(game, 2000, next(seeds)).moves


def gymnasium_vector(game: str, mode: str) -> Work:
    """The learner's steps against `tips`. Both modes reset a table in the step that ends it."""
    entry = find_entry(game)
    same_step = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    envs = gymnasium.make_vec(
        f"kortti/{entry.gymnasium_name}-v{entry.version}",
        TABLES,
        vectorization_mode=mode,
        vector_kwargs=same_step if mode == "sync" else None,
        opponents="tips",
    )
    picker, info = Picker(TABLES), envs.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        info = envs.step(picker(info["action_mask"]))[4]
        return TABLES

    return work


def memory_fill(size: int) -> Work:
    """Sets the bytes of one buffer, again and again, and returns how many."""
    buffer, repeats = np.ones(size, np.uint8), max(1, 10**8 // size)

    def work() -> int:
        for _ in range(repeats):
            buffer.fill(1)
        return repeats * size

    return work


def on_two_threads(first: Work, second: Work) -> Work:
    """Two workloads that share nothing, side by side."""
    helper = ThreadPoolExecutor(1)

    def work() -> int:
        other = helper.submit(second)
        return first() + other.result()

    return work
