"""How many cores this process may keep busy."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores(root: Path = Path("/")) -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return max(min([len(affinity(0)) if affinity else os.cpu_count() or 1, *_quotas(root)]), 1)


def _quotas(root: Path) -> Iterator[int]:
    """Those of this process's control group and of all groups above it, in either version."""
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes())
    except OSError:
        return
    for controllers, folder, files in (
        ("", "", ["cpu.max"]),
        (r"[^:]*\bcpu\b[^:]*", "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]),
    ):
        found = re.search(rf"^\d+:{controllers}:/(.*)", memberships, re.MULTILINE)
        own = PurePosixPath(found[1] if found else "")
        for group in (root / "sys/fs/cgroup" / folder / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # No limit is "max" or -1.
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                if quota > 0:
                    yield quota // period
