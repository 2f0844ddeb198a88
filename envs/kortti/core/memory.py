"""Refusing work that cannot fit in memory, before any of it is allocated."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from kortti.core.errors import KorttiError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_WHERE_UNKNOWN = 1 << 40


@cache
def memory_limit() -> int:
    """The bytes of this machine, or of the container if that is less."""
    limits = [_WHERE_UNKNOWN]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(size: int, what: str) -> None:
    if size > memory_limit():
        raise KorttiError(
            f"{what} would take {size // 10**6:,} MB of memory, "
            f"and this machine has {memory_limit() // 10**6:,} MB"
        )
