"""The cache of compiled code is never stale, and never the cause of a failure."""

import pytest

from forks import Fork

FILES = {
    "prices.py": "ANTE = 3\n",
    # A kernel that is quicker to compile than any game's.
    "bare.py": """
from enum import IntEnum
from kortti.core.compiled import kernel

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

TABLE, LAYOUT = kit.table_with(), kit.layout_with()

@kit.compiled
def begin_deal(table):
    table.chips[0] = prices.ANTE + 100

@kit.compiled
def legal_moves(table):
    return table.hands[table.turn]

@kit.compiled
def play(table, move):
    table.deal_over = True

observe, me = kit.observe_common, sys.modules[__name__]
env = kortti.env(kortti.Game(name="tiny", rules=me, options=kit.Rules, observation=me))
env.reset()
print(env.chips[0], "hit" if env.tables.engine.begin.stats.cache_hits else "miss")
""",
}


def run(folder, module="bare", prelude=""):
    # Python's own bytecode is stale after an edit of the same length within the same second.
    start = "import numba, sys; sys.dont_write_bytecode = True; numba.config.reload_config()"
    code = f"{start}\n{prelude}\nimport {module}"
    ran = Fork(code, cwd=folder, NUMBA_CACHE_DIR=str(folder / "cache")).wait()
    assert ran.status == 0, ran.err
    return ran.out.strip()


@pytest.fixture
def folder(tmp_path):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_an_edit_to_an_outside_game_takes_effect_at_once(folder):
    assert run(folder, "tiny") == "103 miss"
    edit(folder / "tiny.py", "TABLE,", "# A comment.\nTABLE,")
    assert run(folder, "tiny") == "103 hit"
    edit(folder / "tiny.py", "100", "200")
    assert run(folder, "tiny") == "203 miss"
    edit(folder / "prices.py", "3", "4")
    assert run(folder, "tiny") == "204 miss"


def flip_the_middle(data):
    middle = len(data) // 2
    return data[:middle] + bytes(255 - byte for byte in data[middle:][:64]) + data[middle + 64 :]


def test_a_damaged_file_is_a_miss_and_is_mended(folder):
    assert run(folder) == "11 miss"
    for pattern, damage in [("*.nbi", lambda data: b""), ("*.nbc", flip_the_middle)]:
        (file,) = folder.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert [run(folder), run(folder)] == ["11 miss", "11 hit"]
    edit(folder / "bare.py", "10", "20")
    assert run(folder) == "21 miss"


def test_it_runs_where_the_cache_cannot_be_written(folder):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert run(folder, prelude=limit) == "11 miss"
    assert not [*folder.rglob("*.nbc")]
