"""Moves a second beside the peers, and the batch's output beside the speed of memory."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.markdown import table
from benchmarks.speed import peers, portable, workloads
from benchmarks.speed.portable import TABLES
from benchmarks.speed.timing import Effort, Work, rates, ratios, rounded, with_spread
from benchmarks.speed.workloads import Batch
from kortti.engine.registry import find_game

LARGE_BATCH = 102_400
_BEYOND_CACHES = 1 << 29

_NOTES = """\
All pick uniformly among the legal moves: in Python, one move at a time, or in one compiled pass
over a batch's masks. Picking, dealing and resetting count as time, and only players' moves count as
moves; in the Gymnasium rows, only the learner's. Two threads gave the same arrays as one."""


class Comparison(NamedTuple):
    measure: str
    ours: Callable[[str], Work]
    peer: str
    theirs: Callable[[str], Work]
    games: tuple[str, ...] = ()
    """In place of the games that were asked for."""


COMPARISONS = (
    Comparison(
        f"`batch_env`, {TABLES:,} tables",
        Batch,
        "OpenSpiel's from Python, with observations",
        peers.openspiel,
        peers.CLASSICS,
    ),
    Comparison(
        "`env()` in the `agent_iter` loop",
        portable.aec,
        "PettingZoo's",
        lambda _: peers.pettingzoo("leduc_holdem_v4"),
        ("leduc_poker",),
    ),
    Comparison(
        "`env()` in the `agent_iter` loop",
        portable.aec,
        "PettingZoo's Texas hold'em, which is another game",
        lambda _: peers.pettingzoo("texas_holdem_v4"),
    ),
    Comparison("Compiled random playouts", portable.playouts, "`batch_env`", Batch),
    Comparison(f"`batch_env`, {TABLES:,} tables", Batch, "`env()`", portable.aec),
    Comparison(
        f"`batch_env`, {LARGE_BATCH:,} tables, two threads",
        partial(Batch, tables=LARGE_BATCH, threads=2),
        "The same on one thread",
        partial(Batch, tables=LARGE_BATCH),
    ),
    Comparison(
        f"Gymnasium vector env, {TABLES:,} tables against `tips`",
        partial(workloads.gymnasium_vector, mode="vector_entry_point"),
        "`SyncVectorEnv` of the single env",
        partial(workloads.gymnasium_vector, mode="sync"),
    ),
)


def _require_same_results_on_two_threads(game: str) -> None:
    one, two = Batch(game, LARGE_BATCH), Batch(game, LARGE_BATCH, threads=2)
    for _ in range(60):
        one.step()
        two.step()
        if not all(map(np.array_equal, one.turn, two.turn)):
            raise RuntimeError(f"{game} gives other results on two threads than on one")


def beside_peers(games: list[str], effort: Effort) -> str:
    rows = []
    for comparison in COMPARISONS:
        for game in comparison.games or games:
            ours, theirs = rates([comparison.ours(game), comparison.theirs(game)], effort)
            rows.append(
                [
                    *(comparison.measure, find_game(game).title, rounded(median(ours))),
                    *(comparison.peer, rounded(median(theirs))),
                    with_spread(ratios(ours, theirs), ".1f", "×"),
                ]
            )
    for game in games:
        _require_same_results_on_two_threads(game)
    header = ["Measure", "Game", "Moves a second", "Peer", "Its moves a second", "Ratio"]
    return f"{table(header, rows)}\n\n{_NOTES}"


def beside_memory(games: list[str], effort: Effort) -> str:
    rows, fill_memory = [], workloads.memory_fill(_BEYOND_CACHES)
    for game in games:
        batch = Batch(game)
        moves, *fills = rates(
            [batch, workloads.memory_fill(batch.output_bytes), fill_memory], effort
        )
        output = [rate * batch.output_bytes / TABLES for rate in moves]
        row = [find_game(game).title, f"{median(output) / 1e9:.1f}"]
        for fill in fills:
            shares = [100 * share for share in ratios(output, fill)]
            row += [f"{median(fill) / 1e9:.1f}", with_spread(shares, ".0f", " %")]
        rows.append(row)
    header = ["Game", f"Output of {TABLES:,} tables, GB/s"]
    header += ["Filling as many bytes, GB/s", "Share"]
    header += [f"Filling {_BEYOND_CACHES >> 20} MiB, GB/s", "Share"]
    both = workloads.on_two_threads(fill_memory, workloads.memory_fill(_BEYOND_CACHES))
    gain = with_spread(ratios(*rates([both, fill_memory], effort)), ".2f", "×")
    return f"{table(header, rows)}\n\nTwo threads fill memory at {gain} the speed of one."
