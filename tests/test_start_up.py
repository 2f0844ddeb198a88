"""What a new process loads and compiles."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import kortti

FIRST_STEP = """
from kortti import fan_tan_v0
env = fan_tan_v0.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
engine = env.tables.engine
"""


def python(code, *arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    ran = subprocess.run(
        [sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()[-1]


def test_help_loads_neither_numba_nor_torch():
    code = """
import atexit, sys
from kortti_app.cli import main
atexit.register(lambda: print(sorted({"numba", "torch", "typer"} & sys.modules.keys())))
main()
"""
    assert python(code, "--help") == python(code, "train", "--help") == "['typer']"


def test_one_game_is_compiled_and_cached_for_every_install_of_the_same_code(tmp_path):
    install, home = tmp_path / "install" / "kortti", tmp_path / "home"
    shutil.copytree(Path(kortti.__file__).parent, install)
    where = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_OPT": "0"}  # Compiles sooner.
    hits = FIRST_STEP + "print(len(engine.step_one.stats.cache_hits))"

    assert python(hits, **where) == "0"
    cached = [file.parent.name for file in home.rglob("*.nbc")]
    assert cached and all("fan_tan_v0" in name for name in cached)
    assert python(hits, PYTHONPATH=str(install.parent), **where) == "1"


def test_numbas_switch_for_plain_python_is_named():
    code = """
import kortti, pytest
print(pytest.raises(kortti.KorttiError, lambda: kortti.env("fan_tan")).value)
"""
    assert "unset NUMBA_DISABLE_JIT" in python(code, NUMBA_DISABLE_JIT="1")
