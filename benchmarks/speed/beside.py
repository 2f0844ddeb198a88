"""This version's speed as a multiple of another's, and the cost of `history=True`."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory

from benchmarks.markdown import table
from benchmarks.speed import start_up
from benchmarks.speed.portable import WORKLOADS
from benchmarks.speed.timing import Effort, interleaved, rates, ratios, with_spread
from benchmarks.versions import CHECKOUT, Version
from kortti import find_game


def _cell(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return with_spread(ratios(ours, theirs), ".2f", "×")


def _table(games: list[str], rows: list[list[str]]) -> str:
    return table(["Measure", *(find_game(game).title for game in games)], rows)


def _process(version: Version, stack: ExitStack) -> Callable[[str, str, float], float]:
    """Rates of workloads, from one process that sleeps between its turns."""
    command, pipe = [sys.executable, "-m", "benchmarks.speed.portable"], subprocess.PIPE
    process = stack.enter_context(
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, cwd=CHECKOUT, env=version.environment, text=True
        )
    )

    def rate(name: str, game: str, seconds: float) -> float:
        print(name, game, seconds, file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            raise RuntimeError(f"kortti {version.number} failed in the workload {name} of {game}")
        return float(answer)

    return rate


def _steady_rows(versions: list[Version], games: list[str], effort: Effort) -> list[list[str]]:
    with ExitStack() as stack:
        processes = [_process(version, stack) for version in versions]
        with ThreadPoolExecutor() as pool:  # Both compile at once, before anything is timed.
            jobs = list(product(WORKLOADS, games))
            list(pool.map(lambda rate: [rate(*job, 1e-3) for job in jobs], processes))

        def cell(name: str, game: str) -> str:
            # Many short turns resolve a few per cent better than a few long ones.
            turn = [partial(rate, name, game, effort.seconds / 3) for rate in processes]
            return _cell(*interleaved(turn, effort.turns + 2))

        return [
            [title, *(cell(name, game) for game in games)] for name, (title, _) in WORKLOADS.items()
        ]


def _start_up_cell(versions: list[Version], arguments: list[str], turns: int, cold: bool) -> str:
    def seconds(version: Version) -> float:
        with TemporaryDirectory() as empty:
            cache = {"NUMBA_CACHE_DIR": empty} if cold else {}
            return start_up.seconds(arguments, version.environment | cache)

    ours, theirs = interleaved([partial(seconds, version) for version in versions], turns)
    return _cell(theirs, ours)


def other_version(versions: list[Version], games: list[str], effort: Effort) -> str:
    rows = _steady_rows(versions, games, effort)
    for title, turns in (("cold", effort.turns // 2), ("warm", effort.turns - 2)):
        cells = [
            _start_up_cell(versions, start_up.program(game), turns, cold=title == "cold")
            for game in games
        ]
        rows.append([f"From a new process to the first step, {title}", *cells])
    helps = _start_up_cell(versions, start_up.HELP, effort.turns, cold=False)
    ours, theirs = (version.number for version in versions)
    return (
        f"The speed of {ours} as a multiple of that of {theirs}: above 1, {ours} is quicker. Each "
        f"has a process of its own, and they take {effort.turns + 2} turns of at least "
        f"{effort.seconds / 3:.2f} s. Cold starts have {effort.turns // 2} turns, and warm ones "
        f"{effort.turns - 2}. The batch and Gymnasium envs repeat random moves that were picked "
        f"beforehand.\n\n{_table(games, rows)}\n\n`kortti --help`: {helps}."
    )


def history(games: list[str], effort: Effort) -> str:
    rows = [
        [title, *(_cell(*rates([work(game, history=True), work(game)], effort)) for game in games)]
        for title, work in (WORKLOADS["aec"], WORKLOADS["batch"])
    ]
    return f"The speed with it, as a multiple of the speed without.\n\n{_table(games, rows)}"
