"""`batch_env` beside the same games in pgx, EnvPool, RLCard and PettingZoo, all on one core."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.markdown import table
from benchmarks.speed import peers
from benchmarks.speed.portable import TABLES
from benchmarks.speed.timing import Effort, Work, rates, ratios, rounded, with_spread
from benchmarks.speed.workloads import Batch, Picker
from kortti import find_game

PACKAGES = {"pgx": "pgx", "envpool": "envpool", "rlcard": "pettingzoo[classic]"}
SIZES = (256, 1024, 8192, 32_768)
_MOVES_A_CALL = 16_384
_XLA_CACHE = Path(__file__).with_name("__pycache__") / "xla"  # Compiling takes a minute.


@cache
def _pgx_game(name: str) -> tuple[Any, Any]:
    jax, env = import_module("jax"), import_module("pgx").make(name)
    return env, jax.jit(env.init)(jax.random.key(0))


def pgx(name: str, size: int) -> Work:
    jax, (env, first) = import_module("jax"), _pgx_game(name)
    step = jax.vmap(import_module("pgx.experimental").auto_reset(env.step, env.init))

    def advance(_: int, carried: Any) -> Any:
        state, key = carried  # The state holds the observations, so every step makes them.
        key, for_moves, for_tables = jax.random.split(key, 3)
        # One random number a table, where pgx's `act_randomly` draws one an action.
        passed = state.legal_action_mask.cumsum(axis=1)
        moves = (passed > jax.random.uniform(for_moves, (size, 1)) * passed[:, -1:]).argmax(axis=1)
        return step(state, moves, jax.random.split(for_tables, size)), key

    steps = max(1, _MOVES_A_CALL // size)
    play = jax.jit(lambda carried: jax.lax.fori_loop(0, steps, advance, carried))
    key = jax.random.key(1)
    # The tables share their first deal, which spares compiling `init` for every size.
    carried = jax.device_put(jax.tree.map(lambda x: np.repeat([x], size, axis=0), first)), key

    def work() -> int:
        nonlocal carried
        carried = jax.block_until_ready(play(carried))
        return steps * size

    return work


def envpool(name: str, size: int) -> Work:
    envs = import_module("envpool").make_gymnasium(name, num_envs=size, num_threads=1)
    picker, info = Picker(size, envs.action_space.n), envs.reset()[1]

    def work() -> int:
        nonlocal info
        info = envs.step(picker(info["legal_action_mask"].view(np.int8)))[4]
        return size

    return work


BATCHED = (
    ("kuhn_poker", "pgx", pgx, "kuhn_poker"),
    ("kuhn_poker", "EnvPool", envpool, "KuhnPoker-v1"),
    ("leduc_poker", "pgx", pgx, "leduc_holdem"),
    ("leduc_poker", "EnvPool", envpool, "LeducHoldem-v1"),
)
SINGLE = (
    ("leduc_poker", "RLCard", peers.rlcard, "leduc-holdem"),
    ("leduc_poker", "PettingZoo", peers.pettingzoo, "leduc_holdem_v4"),
    ("gin_rummy", "RLCard", peers.rlcard, "gin-rummy"),
)


def at_its_best(make: Callable[[str, int], Work], name: str, effort: Effort) -> tuple[int, Work]:
    def quickest(sized: list[tuple[int, Work]]) -> tuple[int, Work]:
        trials = rates([work for _, work in sized], Effort(3, effort.seconds / 3))
        return sized[np.argmax(np.max(trials, axis=1))]

    best = quickest([(size, make(name, size)) for size in SIZES[:-1]])
    # The last size is slow to try, and only worth it for a peer that still gains.
    return quickest([best, (SIZES[-1], make(name, SIZES[-1]))]) if best[0] == SIZES[-2] else best


def _measure(effort: Effort) -> str:
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_COMPILATION_CACHE_DIR": str(_XLA_CACHE)}
    rows = []
    for peer in (*BATCHED, *SINGLE):
        game, library, make, name = peer
        size, work = at_its_best(make, name, effort) if peer in BATCHED else (1, make(name))
        ours, theirs = rates([Batch(game), work], effort)
        rows.append(
            [
                *(find_game(game).title, rounded(median(ours)), f"{library} `{name}`", f"{size:,}"),
                *(rounded(median(theirs)), with_spread(ratios(ours, theirs), ".1f", "×")),
            ]
        )
    header = ["Game", "Moves a second", "Peer", "Its tables", "Its moves a second", "Ratio"]
    return (
        f"{table(header, rows)}\n\n"
        f"The process is pinned to one core. kortti has {TABLES:,} tables, and a batched peer the "
        f"quickest of {SIZES[0]} to {SIZES[-1]:,}. All make observations, pick "
        "uniformly among the legal moves, and restart finished games. pgx is "
        f"vmapped, with {_MOVES_A_CALL:,} moves or more a jitted call. EnvPool spends a step on "
        "each restart, which counts as a move."
    )


def on_one_core(games: list[str], effort: Effort) -> str:
    """In a new process, pinned before XLA and EnvPool start their threads."""
    if not hasattr(os, "sched_setaffinity"):
        return "Not measured: this system cannot pin a process to one core."
    core = {max(os.sched_getaffinity(0))}
    with ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, core)) as process:
        return process.submit(_measure, effort).result()
