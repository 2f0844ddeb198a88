"""The machine and the software that a measurement was made with."""

import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from kortti.support.memory import memory_limit


def _processor() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError):
        details = Path("/proc/cpuinfo").read_text()
        if model := re.search(r"^model name\s*: (.+)$", details, re.MULTILINE):
            name = model[1]
        if "avx512bw" in details:
            name += " with AVX-512"
    return name


def describe(packages: Iterable[str]) -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    return (
        f"{_processor()}, {cores} logical cores, {memory_limit() / 2**30:.0f} GiB, "
        f"{platform.system()}. Python {platform.python_version()}, {versions}."
    )
