"""Keeping compiled kernels on disk, in Numba's cache, under a key that is never stale.

Numba notices edits to a kernel's own file only. Here the key is the code and the constants that
the kernel can reach, wherever they are written, so no other edit makes it compile again either.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize

_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def fingerprint(kernel: FunctionType) -> str:
    seen: dict[int, Any] = {}
    names: set[str] = set()
    modules: dict[ModuleType, set[str]] = {}

    def describe(value: Any) -> Iterator[Any]:
        if isinstance(value, numba.core.dispatcher.Dispatcher | numba.core.extending._Intrinsic):
            value = getattr(value, "py_func", None) or value._defn
        if isinstance(value, ModuleType):
            yield value.__name__
            if not _is_library(value.__name__):
                modules.setdefault(value, set())
        elif isinstance(value, FunctionType) and not _is_library(value.__module__):
            yield value.__name__
            if id(value) not in seen:
                seen[id(value)] = value
                yield from describe_code(value.__code__, value.__globals__)
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                yield from describe((cells, value.__defaults__))
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        elif isinstance(value, tuple | list):
            yield len(value), getattr(value, "_fields", None)
            for item in value:
                yield from describe(item)
        elif isinstance(value, EnumMeta):
            yield value.__members__
        elif isinstance(value, frozenset):
            yield sorted(map(repr, value))
        else:
            yield re.sub(r" at 0x\w+", "", repr(value))

    def describe_code(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
        yield code.co_code, code.co_names
        if numba.config.BOUNDSCHECK:  # Its errors name their lines.
            yield code.co_filename, code.co_firstlineno, code.co_linetable
        names.update(code.co_names)
        for each in code.co_consts:
            yield from describe_code(each, scope) if isinstance(each, CodeType) else describe(each)
        yield from describe([scope[name] for name in code.co_names if name in scope])

    facts = [numba.config.BOUNDSCHECK, *describe(kernel)]
    # Modules are passed around as arguments, so any name in any code may be read from any of them.
    while unread := [(m, n) for m, read in modules.items() for n in vars(m).keys() & names - read]:
        for module, name in sorted(unread, key=lambda pair: (pair[0].__name__, pair[1])):
            modules[module].add(name)
            facts += [name, *describe(vars(module)[name])]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


class _Checked(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process that loads it."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, data = stored
        if hashlib.sha256(data).digest() != checksum:
            return None
        return super().rebuild(context, serialize.loads(data))


class _Files(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checked

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return signature, codegen.magic_tuple()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A cache only saves time, so whatever goes wrong with it is a miss."""

    def __init__(self, kernel: FunctionType, label: str) -> None:
        self._kernel, self._label = kernel, label
        self._files: _Files | None = None

    def _opened(self) -> _Files:
        if self._files is None:  # Only now is everything defined that the kernel calls.
            kernel = self._kernel
            kernel.__qualname__ = f"{kernel.__name__}_{self._label}_{fingerprint(kernel)}"
            self._files = _Files(kernel)
        return self._files

    def is_empty(self) -> bool:
        """Whether there is a cache that could hold the kernel, and does not."""
        with suppress(Exception):
            return not self._opened()._cache_file._load_index()
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = self._opened().load_overload(signature, context)
            # Two processes that save at once can leave one's code under the other's signature.
            return found if found and tuple(found.signature.args) == tuple(signature) else None
        except Exception:
            with suppress(OSError):
                if self._files:
                    self._files.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            if self._files:
                self._files.save_overload(signature, compiled)
