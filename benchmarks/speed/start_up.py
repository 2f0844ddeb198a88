"""The time from a new process to an env's first step."""

import compileall
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import kortti
from benchmarks.markdown import table
from benchmarks.speed.timing import Effort, with_spread
from kortti.catalogue import find_entry, find_game

_FIRST_STEP = """
from {module} import env
game = env()
game.reset(seed=0)
game.step(game.last()[0]["action_mask"].argmax())
"""
_MOST_WARM_RUNS = 3
# Root can write anywhere, so under root the read-only runs are made as the user "nobody".
_READER = 65534 if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def _seconds(arguments: list[str], user: int | None = None, **variables: Path) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {name: str(path) for name, path in variables.items()}
    start = perf_counter()
    subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        user=user,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return perf_counter() - start


def _cold_and_warm(game: str, runs: int, user: int | None, **variables: Path) -> list[str]:
    arguments = ["-c", _FIRST_STEP.format(module=find_entry(game).module)]
    cold, *warm = (_seconds(arguments, user, **variables) for _ in range(1 + runs))
    return [f"{cold:.1f} s", with_spread(warm, ".2f", " s")]


def _install_read_only(folder: Path) -> None:
    package = Path(kortti.__file__).parent
    shutil.copytree(package, folder / "kortti", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=1)  # As pip does.
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))


def first_step(games: list[str], effort: Effort) -> str:
    rows, runs = [], min(effort.turns, _MOST_WARM_RUNS)
    with TemporaryDirectory() as temporary:
        install, cache, home = (Path(temporary, name) for name in ("install", "cache", "home"))
        _install_read_only(install)
        home.mkdir()
        if _READER:
            for path in (temporary, home):
                shutil.chown(path, _READER)
        for game in games:
            shutil.rmtree(cache, ignore_errors=True)
            row = [find_game(game).title, *_cold_and_warm(game, runs, None, NUMBA_CACHE_DIR=cache)]
            own = home / game
            try:
                row += _cold_and_warm(
                    game, runs, _READER, PYTHONPATH=install, HOME=own, XDG_CACHE_HOME=own
                )
            except PermissionError:
                row += ["not measured: run as an ordinary user"] * 2
            rows.append(row)
    header = ["Game", "Cold", "Warm", "Read-only install, cold", "Read-only install, warm"]
    helps = [_seconds(["-m", "kortti_training", "--help"]) for _ in range(runs)]
    return (
        f"{table(header, rows)}\n\nCold is with an empty Numba cache. The targets are 15 s cold "
        f"and 2 s warm. `kortti --help` takes {with_spread(helps, '.2f', ' s')}."
    )
