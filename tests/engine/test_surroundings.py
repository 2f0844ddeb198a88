"""Limits on memory, Ctrl-C, and files that another program has open."""

import _thread
import errno
import re
import signal
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import kortti
from kortti import KorttiError
from kortti.support import files, memory

LARGE = [
    lambda: kortti.batch_env("fan_tan", 4_000_000),
    lambda: kortti.batch_env("fan_tan", 400_000, history=True),
    lambda: gymnasium.make_vec("kortti/FanTan-v0", 200_000),
    lambda: kortti.random_playouts("fan_tan", 50_000_000),
]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("make", LARGE)
@pytest.mark.parametrize(
    ("kind", "counted", "flag"), [("AS", "VmSize", "v"), ("DATA", "VmData", "d")]
)
def test_a_ulimit_is_named(make, kind, counted, flag):
    import resource

    kortti.batch_env("fan_tan", 1)
    in_use = int(re.search(rf"{counted}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    limit = getattr(resource, f"RLIMIT_{kind}")
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (in_use + 10**9, before[1]))
    try:
        with pytest.raises(
            KorttiError, match=rf"MB of memory, and ulimit -{flag} has room for \d+ MB"
        ):
            make()
        assert kortti.batch_env("fan_tan", 10_000).num_envs == 10_000
    finally:
        resource.setrlimit(limit, before)


@pytest.mark.parametrize("make", LARGE)
def test_an_unknown_limit_gets_the_same_refusal(make, monkeypatch):
    def within_limit(allocate):
        def allocate_little(shape, *arguments, **options):
            if np.prod(shape) > 100_000:
                raise MemoryError
            return allocate(shape, *arguments, **options)

        return allocate_little

    gymnasium.make_vec("kortti/FanTan-v0"), kortti.random_playouts  # Imported before the patch.
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**15)
    for name in ("zeros", "empty"):
        monkeypatch.setattr(np, name, within_limit(getattr(np, name)))
    with pytest.raises(KorttiError, match="MB of memory, and the system does not give"):
        make()


@pytest.mark.parametrize(
    ("membership", "folder", "file", "none"),
    [
        ("0::/jobs/7/task", "", "memory.max", "max"),
        ("5:cpu:/\n4:memory:/jobs/7/task\n0::/", "memory", "memory.limit_in_bytes", str(2**63)),
    ],
)
@pytest.mark.parametrize("limited", ["", "jobs/7", "jobs/7/task"])
def test_the_limit_of_any_group_above(
    tmp_path, monkeypatch, membership, folder, file, none, limited
):
    (tmp_path / "cgroup").write_text(membership)
    for group in ("", "jobs", "jobs/7", "jobs/7/task", "jobs/8"):
        (tmp_path / folder / group).mkdir(exist_ok=True)
        limit = {limited: "50000000", "jobs/8": "1000"}.get(group, none)
        (tmp_path / folder / group / file).write_text(f"{limit}\n")
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "memory_limit", memory.memory_limit.__wrapped__)
    with pytest.raises(KorttiError, match="container has room for 50 MB"):
        kortti.batch_env("fan_tan", 100_000)


@pytest.mark.parametrize(("episodes", "games"), [(6_000_000, 1), (6000, 1000)])
def test_ctrl_c_stops_playouts_within_a_second(episodes, games, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs lack it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    kortti.random_playouts("fan_tan", 1)
    timer, start = threading.Timer(0.1, _thread.interrupt_main), time.process_time()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        kortti.random_playouts("fan_tan", episodes, games=games)
        timer.join()
    assert time.process_time() - start < 1


@pytest.mark.parametrize(("held_for", "expected"), [(2, b"new"), (60, b"old")])
def test_a_save_waits_some_seconds_for_a_reader(tmp_path, monkeypatch, held_for, expected):
    path, pauses, replace = tmp_path / "best", [], Path.replace

    def as_on_windows(source, target):
        if sum(pauses) < held_for:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    if expected == b"new":
        files.write_atomically(path, b"new")
    else:
        with pytest.raises(PermissionError, match="best"):
            files.write_atomically(path, b"new")
    assert path.read_bytes() == expected and list(tmp_path.iterdir()) == [path]
    assert 2 <= sum(pauses) < 10
