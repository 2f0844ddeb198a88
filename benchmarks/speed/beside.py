"""This version's speed as a multiple of another's, and with an option as a multiple of without."""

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
from benchmarks.speed.portable import TABLES, WORKLOADS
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


def other_version(versions: list[Version], games: list[str], effort: Effort) -> str:
    ours, theirs = (version.number for version in versions)
    return (
        f"The speed of {ours} as a multiple of that of {theirs}: above 1, {ours} is quicker. Each "
        f"has a process of its own, and they take {effort.turns + 2} turns of at least "
        f"{effort.seconds / 3:.2f} s. The batch and Gymnasium envs repeat random moves that were "
        f"picked beforehand.\n\n{_table(games, _steady_rows(versions, games, effort))}"
    )


def first_start(versions: list[Version], games: list[str], effort: Effort) -> str:
    def seconds(arguments: list[str], is_cold: bool, version: Version) -> float:
        with TemporaryDirectory() as empty:
            cache = {"NUMBA_CACHE_DIR": empty} if is_cold else {}
            return start_up.seconds(arguments, version.environment | cache)

    def megabytes(version: Version) -> float:
        # GNU/Linux would give the child this process's peak, if that is higher.
        own_peak = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        command = [sys.executable, "-c", start_up.WHOLE_GIF.format(game=games[0]) + own_peak]
        return int(subprocess.check_output(command, env=version.environment)) * 1024 / 1e6

    step, game = start_up.program(games[0]), ["-c", start_up.FIRST_GAME.format(game=games[0])]
    measures = {
        "Seconds to the first step, from an empty cache": partial(seconds, step, True),
        "To the end of a game of `pretrained`, likewise, on any cores": partial(
            seconds, game, True
        ),
        "To the first step, from the cache": partial(seconds, step, False),
        "To the end of that game, from the cache": partial(seconds, game, False),
        "`kortti --help`": partial(seconds, start_up.HELP, False),
    } | ({"Peak MB of that game and its GIF": megabytes} if sys.platform == "linux" else {})
    for version in versions:
        start_up.seconds(["-c", start_up.WHOLE_GIF.format(game=games[0])], version.environment)
    rows = []
    for title, measure in measures.items():
        each = interleaved([partial(measure, version) for version in versions], effort.turns // 2)
        rows.append([title, *(with_spread(own, ".1f", "") for own in each), _cell(*each)])
    return table([find_game(games[0]).title, *(v.number for v in versions), "Ratio"], rows)


def options(games: list[str], effort: Effort) -> str:
    def row(name: str, option: str, **size: int) -> list[str]:
        title, work = WORKLOADS[name]
        title = f"`batch_env`, {size['tables']:,} tables" if size else title
        pairs = ([work(game, **size, **{option: on}) for on in (True, False)] for game in games)
        return [f"{title}, `{option}=True`", *(_cell(*rates(pair, effort)) for pair in pairs)]

    rows = [row("aec", "history"), row("batch", "history"), row("batch", "packed")]
    rows.append(row("batch", "packed", tables=16 * TABLES))
    return f"The speed with it, as a multiple of the speed without.\n\n{_table(games, rows)}"
