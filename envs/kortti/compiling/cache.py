"""Keeping compiled kernels on disk and in memory, so that none is ever stale.

Numba's own cache notices edits to a kernel's file only, and its index can be raced. Here a kernel
is one file, named by all that went into it. In memory, Numba notices no edit at all.
"""

import hashlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, event, serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry
from numba.misc.appdirs import user_cache_dir

from kortti.compiling.fingerprint import Owner, Reads, fingerprint, is_library, is_part, reads_of
from kortti.compiling.mistakes import is_outside
from kortti.support.errors import KorttiError
from kortti.support.files import write_atomically

_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_LONGEST_WAIT = 30  # Seconds. The process that is compiling may have been suspended.
_TRIES_A_SECOND = 10
_last_read: Reads = {}
_read_through_part: defaultdict[Owner, Reads] = defaultdict(dict)


def _overloads() -> list[Any]:
    """Numba's notes on what is marked `@overload`, or `@compiled`, which builds on that."""
    return [each for each in builtin_registry.functions if hasattr(each, "_overload_func")]


def _edits(before: Reads, now: Reads) -> list[tuple[Owner, str]]:
    return [key for key, state in now.items() if before.get(key, state) != state]


def _heed_edits(reads: Reads) -> None:
    """Refuse to mix old code and new in one game, and make Numba forget the old."""
    # A part is a copy of a module's names, and so of a script's variables, which no kernel reads.
    shared = {key: state for key, state in reads.items() if not is_part(key[0])}
    for part in {owner for owner, _ in reads if is_part(owner)}:
        for owner, name in _edits(_read_through_part[part], shared):
            raise KorttiError(
                f"{name or owner.__name__} has changed since this game was first played: "
                "make a new kortti.Game"
            )
        _read_through_part[part].update(shared)
    if _edits(_last_read, reads):
        for overload in (each for each in _overloads() if not is_library(each.key)):
            overload._impl_cache.clear()
    _last_read.update(reads)


def _checksum(file: Path, data: bytes) -> bytes:
    """Damaged machine code, or another processor's, would crash the process that loads it."""
    return hashlib.sha256(file.name.encode() + data).digest()


@cache
def _say_so() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("kortti is compiling. That takes some seconds, the first time only.", file=sys.stderr)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A cache only saves time, so whatever goes wrong with its files is a miss."""

    def __init__(self, kernel: FunctionType, label: str, options: dict[str, Any]) -> None:
        self._kernel, self._label, self._options = kernel, label, options
        self._file: Path | None = None  # Numba looks a signature up just before it compiles it.
        self._claim = ExitStack()

    def releasing(self, compile_for: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Numba's `compile`, after which other processes need no longer wait."""

        def compile_and_release(signature: Any) -> Any:
            with global_compiler_lock, self._claim:
                return compile_for(signature)

        return compile_and_release

    def _folder(self, reads: Reads) -> Path:
        """It holds a file for each signature."""
        processor = cpu_target.target_context.codegen().magic_tuple()
        settings = self._options, int(numba.config.OPT), bool(numba.config.BOUNDSCHECK)
        key = fingerprint(reads, _VERSIONS, processor, settings)
        # No name in a game's code leads to the overloads that it uses.
        has_overloads = not all(is_library(each._overload_func) for each in _overloads())
        if not key or (has_overloads and any(is_outside(owner) for owner, _ in reads)):
            raise LookupError("this kernel cannot be cached")
        # It names the machine code too, and kernels that two processes cached may meet in a third.
        self._kernel.__qualname__ = name = f"{self._kernel.__name__}_{self._label}_{key}"
        return Path(numba.config.CACHE_DIR or user_cache_dir("kortti", False), name)

    def is_empty(self) -> bool:
        """Whether there is a cache that could hold the kernel, and does not."""
        with suppress(Exception):
            folder = self._folder(reads_of(self._kernel))
            folder.mkdir(parents=True, exist_ok=True)
            return not any(folder.glob("*.nbc"))
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        reads, self._file = reads_of(self._kernel), None
        _heed_edits(reads)
        context.refresh()
        with suppress(Exception):
            folder = self._folder(reads)
            types = hashlib.sha256(f"{folder.name}{signature}".encode()).hexdigest()[:16]
            self._file = folder / f"{types}.nbc"
        if not self._file:
            return None
        if not os.path.exists(self._file):
            self._take_turn(self._file.with_name(".lock"))
        with suppress(Exception):
            stored = self._file.read_bytes()
            if stored[:32] == _checksum(self._file, stored[32:]):
                return CompileResult._rebuild(context, *serialize.loads(stored[32:]))
        return None

    def _take_turn(self, lock: Path) -> None:
        """Wait for a process that is compiling the kernel, and let the next wait for this one."""
        from filelock import FileLock, Timeout

        for _ in range(_LONGEST_WAIT * _TRIES_A_SECOND):
            try:
                self._claim.enter_context(FileLock(lock, 1 / _TRIES_A_SECOND))
            except Timeout:
                with event.trigger_event("numba:run_pass"):  # Signals are handled at these.
                    continue
            except Exception:
                return
            _say_so()
            return

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._file and not compiled.library.has_dynamic_globals:
            with suppress(Exception):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                data = serialize.dumps(compiled._reduce())
                write_atomically(self._file, _checksum(self._file, data) + data)
