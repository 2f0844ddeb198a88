"""The cache of compiled code is never stale, and never the cause of a failure."""

import shutil

import pytest
from filelock import FileLock

import kortti
from forks import Fork
from kortti.compiling.fingerprint import fingerprint, reads_of
from kortti.engine.kernels import engine_for
from kortti.search.replay import _replay_kernel

BUILT_IN = ["davoserjazz", "fan_tan", "newmarket", "hearts", "spades", "oh_hell", "gin_rummy"]
BUILT_IN += ["kuhn_poker", "leduc_poker"]
FILES = {
    "prices.py": "ANTE = 3\n",
    # A kernel that is quicker to compile than any game's.
    "bare.py": """
from enum import IntEnum
from kortti.compiling.compiled import kernel

Step = IntEnum("Step", {"UP": 10})

@kernel()
def step(number):
    return number + Step.UP

print(step(1), "hit" if step.stats.cache_hits else "miss")
""",
    "tiny.py": """
import sys
import kortti
import prices
from kortti import kit

TABLE, LAYOUT, BONUS = kit.table_with(), kit.layout_with(), 100

@kit.compiled
def stake():
    return prices.ANTE + BONUS

@kit.compiled
def begin_deal(table):
    table.chips[0] = stake() * kit.holds(table.pack, 0)

@kit.compiled
def legal_moves(table):
    return table.hands[table.turn]

@kit.compiled
def play(table, move):
    table.deal_over = True

observe, me = kit.observe_common, sys.modules[__name__]

def deal():
    env = kortti.env(kortti.Game(name="tiny", rules=me, options=kit.Rules, observation=me))
    env.reset()
    print(env.chips[0], "hit" if env.tables.engine.deal.stats.cache_hits else "miss")
    return env
""",
}
HELPERS = {
    "overload": "def prize(n): ...\noverload(prize)(lambda n: lambda n: n + 10)",
    "method": """overload_method(numba.types.Integer, 'more')(lambda n: lambda n: n + 10)
prize = compiled(lambda n: n.more())""",
    "vectorize": "prize = numba.vectorize(lambda n: n + 10)",
    "njit": "prize = numba.njit(lambda n: n + 10)",
}
HELPED = """
import numba
from numba.extending import overload, overload_method
from kortti.compiling.compiled import compiled, kernel
{}
print(kernel()(lambda number: prize(number))(1))
"""


def run(folder, code="import bare"):
    # Python's own bytecode is stale after an edit of the same length within the same second.
    start = "import numba, sys; sys.dont_write_bytecode = True; numba.config.reload_config()"
    ran = Fork(f"{start}\n{code}", cwd=folder, NUMBA_CACHE_DIR=str(folder / "cache")).wait()
    assert ran.status == 0, ran.err
    return ran.out.strip()


@pytest.fixture
def folder(tmp_path):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_new_game_plays_the_code_as_it_is_in_this_process_and_the_next(folder):
    session = """
import kortti, prices, pytest, tiny
first = tiny.deal()
tiny.BONUS = 200
tiny.deal()
with pytest.raises(kortti.KorttiError, match="BONUS has changed .* make a new kortti.Game"):
    first.step(first.last()[0]["action_mask"].argmax())
prices.ANTE = 4
tiny.stake.__code__ = (lambda: prices.ANTE - BONUS).__code__  # As IPython's %autoreload does.
tiny.deal()
first.reset()
print(first.chips[0])
"""
    assert run(folder, session).splitlines() == ["103 miss", "203 miss", "-196 miss", "103"]
    edit(folder / "tiny.py", "TABLE,", "# A comment.\nTABLE,")
    edit(folder / "tiny.py", "100", "200")
    assert run(folder, "import tiny; tiny.deal()") == "203 hit"
    edit(folder / "prices.py", "3", "4")
    assert run(folder, "import tiny; tiny.deal()") == "204 miss"


@pytest.mark.parametrize("kind", HELPERS)
def test_an_edit_to_a_helper_of_numbas_own_takes_effect(folder, kind):
    (folder / "helped.py").write_text(HELPED.format(HELPERS[kind]))
    assert run(folder, "import helped") == "11"
    assert not [*folder.rglob("*.nbc")]
    edit(folder / "helped.py", "10", "20")
    assert run(folder, "import helped") == "21"


def flip_the_middle(data):
    middle = len(data) // 2
    return data[:middle] + bytes(255 - byte for byte in data[middle:][:64]) + data[middle + 64 :]


def test_a_damaged_file_is_a_miss_and_is_mended(folder):
    assert run(folder) == "11 miss"
    (file,) = folder.rglob("*.nbc")
    for damage in (lambda data: b"", flip_the_middle):
        file.write_bytes(damage(file.read_bytes()))
        assert [run(folder), run(folder)] == ["11 miss", "11 hit"]
    edit(folder / "bare.py", "10", "20")
    assert run(folder) == "21 miss"


def test_code_for_another_processor_is_never_loaded(folder):
    elsewhere = """
from numba.core.codegen import JITCPUCodegen
JITCPUCodegen._get_host_cpu_name = lambda self: "another"
import bare
"""
    assert run(folder, elsewhere) == "11 miss"
    (theirs,) = folder.rglob("*.nbc")
    assert run(folder) == "11 miss"
    (ours,) = set(folder.rglob("*.nbc")) - {theirs}
    shutil.copy(theirs, ours)
    assert [run(folder), run(folder, elsewhere)] == ["11 miss", "11 hit"]


def test_it_runs_where_the_cache_cannot_be_written(folder):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert run(folder, f"{limit}\nimport bare") == "11 miss"
    assert not [*folder.rglob("*.nbc*")]


def test_ctrl_c_inside_llvm_stops_the_program_and_spoils_nothing(folder):
    interrupted = """
import pytest, signal
from llvmlite.binding import ExecutionEngine
from unittest.mock import patch

def find(*arguments, find=ExecutionEngine._find_module_ptr):
    signal.raise_signal(signal.SIGINT)
    return find(*arguments)

signal.signal(signal.SIGINT, signal.default_int_handler)
with patch.object(ExecutionEngine, "_find_module_ptr", find), pytest.raises(KeyboardInterrupt):
    import bare
import bare
"""
    assert [run(folder, interrupted), run(folder, interrupted)] == ["11 miss", "11 hit"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_game_is_compiled_only_once(name):
    game = kortti.find_game(name)
    engine = engine_for(game)
    for entry_point in (engine.deal, engine.step_all, engine.observe_one, _replay_kernel(game)):
        assert fingerprint(reads_of(entry_point.py_func))


def test_processes_that_need_one_kernel_compile_it_once(folder):
    together = """
import glob, numba, os, time
numba.config.reload_config()
open(f"{os.getpid()}.ready", "w").close()
while len(glob.glob("*.ready")) < 2:
    time.sleep(0.001)
import bare
"""
    both = [Fork(together, cwd=folder, NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2)]
    assert sorted(fork.wait().out for fork in both) == ["11 hit\n", "11 miss\n"]


def test_ctrl_c_ends_the_wait_for_another_process(folder):
    assert run(folder) == "11 miss"
    (file,) = folder.rglob("*.nbc")
    file.unlink()
    interrupted = """
import filelock, pytest, signal
def acquire(*arguments, acquire=filelock.FileLock.acquire):
    signal.raise_signal(signal.SIGINT)
    print("waited")
    return acquire(*arguments)
filelock.FileLock.acquire = acquire
signal.signal(signal.SIGINT, signal.default_int_handler)
with pytest.raises(KeyboardInterrupt):
    import bare
"""
    with FileLock(file.with_name(".lock")):
        assert run(folder, interrupted) == "waited"
