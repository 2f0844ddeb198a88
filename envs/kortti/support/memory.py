"""Refusing work that cannot fit in memory, before any of it is allocated."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

from kortti.support.errors import KorttiError

_PROCESS, _GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")
_WHERE_UNKNOWN = 1 << 40
_TOO_LITTLE_TO_CHECK = 1 << 20
_FOR_COMPILING = 200 << 20  # LLVM aborts the process when it runs out.


def _read(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""


def _container_limits() -> Iterator[int]:
    """Those of this process's control group and of all groups above it, in either version."""
    memberships = _read(_PROCESS / "cgroup")
    for controllers, folder, file in (
        ("", _GROUPS, "memory.max"),
        ("[^:]*memory[^:]*", _GROUPS / "memory", "memory.limit_in_bytes"),
    ):
        found = re.search(rf"^\d+:{controllers}:/(.*)", memberships, re.MULTILINE)
        own = PurePosixPath(found[1] if found else "")
        for group in (own, *own.parents):
            with suppress(ValueError):
                yield int(_read(folder / group / file))


@cache
def memory_limit() -> int:
    """The bytes of this machine, or of the container if that is less."""
    limits = [_WHERE_UNKNOWN, *_container_limits()]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limits)


def _room() -> tuple[int, str]:
    """The bytes that this process can still take, and what limits them."""
    sizes = re.findall(r"^(\w+):\s*(\d+) kB", _read(_PROCESS / "status"), re.MULTILINE)
    in_use = {name: int(kilobytes) << 10 for name, kilobytes in sizes}
    rooms = [(memory_limit() - in_use.get("RssAnon", 0), "this machine or container")]
    if sys.platform != "win32":
        import resource

        for kind, counted, name in (
            (resource.RLIMIT_AS, "VmSize", "ulimit -v"),
            (resource.RLIMIT_DATA, "VmData", "ulimit -d"),
        ):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                left = limit - in_use.get(counted, 0)
                rooms.append((max(left - _FOR_COMPILING, left // 2), name))
    return min(rooms)


def require_memory(size: int, what: str) -> None:
    if size > _TOO_LITTLE_TO_CHECK:
        room, limit = _room()
        if size > room:
            raise _refusal(size, what, f"{limit} has room for {max(room, 0) // 10**6:,} MB")


@contextmanager
def allocating(size: int, what: str) -> Iterator[None]:
    """Like `require_memory`, and with the same refusal if an unknown limit is met inside."""
    require_memory(size, what)
    try:
        yield
    except MemoryError:
        raise _refusal(size, what, "the system does not give that much") from None


def _refusal(size: int, what: str, reason: str) -> KorttiError:
    return KorttiError(f"{what} would take {size // 10**6:,} MB of memory, and {reason}")
