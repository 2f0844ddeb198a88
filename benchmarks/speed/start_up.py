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
from kortti.engine.registry import find_game

_FIRST_STEP = """
from kortti.{game}_v0 import env
game = env()
game.reset(seed=0)
game.step(game.last()[0]["action_mask"].argmax())
"""
FIRST_GAME = """
import kortti
env = kortti.env("{game}")
policy = kortti.load_policy("pretrained", env)
env.reset(seed=0)
for agent in env.agent_iter():
    observation, _, is_over, _, _ = env.last()
    env.step(None if is_over else policy(observation))
"""
WHOLE_GIF = FIRST_GAME + "kortti.records.record_gif(kortti.records.record_of(env))"
COMMAND = ["-c", "from kortti_app.cli import main; main()"]
HELP = [*COMMAND, "--help"]
_MOST_WARM_RUNS = 3


def program(game: str) -> list[str]:
    return ["-c", _FIRST_STEP.format(game=game)]


def seconds(arguments: list[str], environment: dict[str, str] | None = None) -> float:
    start = perf_counter()
    subprocess.run(
        [sys.executable, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL
    )
    return perf_counter() - start


def _cold_and_warm(game: str, runs: int, **variables: Path) -> list[str]:
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {name: str(path) for name, path in variables.items()}
    cold, *warm = (seconds(program(game), environment) for _ in range(1 + runs))
    return [f"{cold:.1f} s", with_spread(warm, ".2f", " s")]


def _install_read_only(folder: Path) -> None:
    package = Path(kortti.__file__).parent
    shutil.copytree(package, folder / "kortti", ignore=shutil.ignore_patterns("__pycache__"))
    if hasattr(os, "geteuid") and os.geteuid() != 0:
        compileall.compile_dir(folder, quiet=1)  # As pip does.
    else:  # Permissions do not stop root, but a file in the place of the cache folder does.
        for marker in list(folder.rglob("__init__.py")):
            marker.with_name("__pycache__").touch()
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))


def first_step(games: list[str], effort: Effort) -> str:
    rows, runs = [], min(effort.turns, _MOST_WARM_RUNS)
    with TemporaryDirectory() as temporary:
        install = Path(temporary, "install")
        _install_read_only(install)
        for game in games:
            cache, home = Path(temporary, game, "cache"), Path(temporary, game, "home")
            usual = _cold_and_warm(game, runs, NUMBA_CACHE_DIR=cache)
            locked = _cold_and_warm(game, runs, PYTHONPATH=install, HOME=home, XDG_CACHE_HOME=home)
            rows.append([find_game(game).title, *usual, *locked])
    header = ["Game", "Cold", "Warm", "Read-only install, cold", "Read-only install, warm"]
    helps = [seconds(HELP) for _ in range(runs)]
    return (
        f"{table(header, rows)}\n\nCold is with an empty Numba cache. "
        f"`kortti --help` takes {with_spread(helps, '.2f', ' s')}."
    )
