"""This version's speed as a multiple of another's, and the cost of `history=True`."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import product
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.markdown import table
from benchmarks.speed import start_up
from benchmarks.speed.portable import WORKLOADS
from benchmarks.speed.timing import Effort, interleaved, rates, ratios, rounded, with_spread
from benchmarks.versions import CHECKOUT, Version
from kortti import find_game

_WITHOUT_NETWORK = ("aec", "batch", "playouts", "single", "vector", "search")
_WITH_NETWORK = ("aec_network", "network", "networks", "vector_network")
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}

Rate = Callable[[str, str, float], float]


def _cell(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return with_spread(ratios(ours, theirs), ".2f", "×")


def _table(games: list[str], rows: list[list[str]]) -> str:
    return table(["Measure", *(find_game(game).title for game in games)], rows)


def _process(version: Version, stack: ExitStack) -> Rate:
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


def _warmed(versions: list[Version], jobs: list[tuple[str, str]], stack: ExitStack) -> list[Rate]:
    processes = [_process(version, stack) for version in versions]
    with ThreadPoolExecutor() as pool:  # All compile at once, before anything is timed.
        list(pool.map(lambda rate: [rate(*job, 0) for job in jobs], processes))
    return processes


def _steady_rows(versions: list[Version], games: list[str], effort: Effort) -> list[list[str]]:
    with ExitStack() as stack:
        processes = _warmed(versions, list(product(_WITHOUT_NETWORK, games)), stack)

        def cell(name: str, game: str) -> str:
            # Many short turns resolve a few per cent better than a few long ones.
            turn = [partial(rate, name, game, effort.seconds / 3) for rate in processes]
            return _cell(*interleaved(turn, effort.turns + 2))

        return [
            [WORKLOADS[name][0], *(cell(name, game) for game in games)] for name in _WITHOUT_NETWORK
        ]


def pretrained(versions: list[Version], games: list[str], effort: Effort) -> str:
    """Each row has new processes, since glibc tunes itself to what a process has freed before."""
    (ours, theirs), game, rows = versions, games[0], []
    tuned = theirs._replace(environment=theirs.environment | _KEEP_FREED_MEMORY)
    for name in _WITH_NETWORK:
        sides = [*versions, tuned] if name == "networks" else versions
        # The other version takes seconds over one pass through the vector env's game.
        turns = min(effort.turns, 5) if name == "vector_network" else effort.turns
        with ExitStack() as stack:
            processes = _warmed(sides, [(name, game)], stack)
            turn = [partial(rate, name, game, effort.seconds) for rate in processes]
            own, *others = interleaved(turn, turns)
        titles = (WORKLOADS[name][0], f"The same, where {theirs.number} keeps freed memory")
        rows += [
            [title, rounded(median(own)), rounded(median(other)), _cell(own, other)]
            for title, other in zip(titles, others, strict=False)
        ]
    settings = " ".join(f"{name}={value}" for name, value in _KEEP_FREED_MEMORY.items())
    return (
        f"Moves a second in {find_game(game).title}; in the vector env, only the learner's. "
        "Each version has its own agent.\n\n"
        f"{table(['Measure', ours.number, theirs.number, 'Ratio'], rows)}\n\n"
        f"Keeping freed memory is `{settings}`. No other process has allocator settings."
    )


def _start_up_cell(versions: list[Version], arguments: list[str], turns: int, cold: bool) -> str:
    def seconds(version: Version) -> float:
        with TemporaryDirectory() as empty:
            cache = {"NUMBA_CACHE_DIR": empty} if cold else {}
            return start_up.seconds(arguments, version.environment | cache)

    ours, theirs = interleaved([partial(seconds, version) for version in versions], turns)
    return _cell(theirs, ours)


def other_version(versions: list[Version], games: list[str], effort: Effort) -> str:
    rows = _steady_rows(versions, games, effort)
    cold, warm = (
        _start_up_cell(versions, start_up.program(games[0]), effort.turns // 2, cold)
        for cold in (True, False)
    )
    helps = _start_up_cell(versions, start_up.HELP, effort.turns, cold=False)
    ours, theirs = (version.number for version in versions)
    return (
        f"The speed of {ours} as a multiple of that of {theirs}: above 1, {ours} is quicker. Each "
        f"has a process of its own, and they take {effort.turns + 2} turns of at least "
        f"{effort.seconds / 3:.2f} s. The batch and Gymnasium envs repeat random moves that were "
        f"picked beforehand.\n\n{_table(games, rows)}\n\nFrom a new process to the first step of "
        f"{find_game(games[0]).title}, in {effort.turns // 2} turns: {cold} cold, and {warm} warm. "
        f"`kortti --help`: {helps}."
    )


def history(games: list[str], effort: Effort) -> str:
    rows = [
        [title, *(_cell(*rates([work(game, history=True), work(game)], effort)) for game in games)]
        for title, work in (WORKLOADS["aec"], WORKLOADS["batch"])
    ]
    return f"The speed with it, as a multiple of the speed without.\n\n{_table(games, rows)}"
