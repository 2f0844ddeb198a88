"""How this package uses Numba: two decorators, and the types that compiled code passes around."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

# One element of a NumPy structured array. Compiled code reads its fields as attributes.
Record: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

# Compiled code never allocates, so it can do without reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def compiled(function: F) -> F:
    """Mark a function that kernels may call. It is compiled into them when they first run.

    Inlining is not only for speed. Numba names a record type by a per-process counter, so
    out-of-line copies for two games, cached by two processes, could share one symbol.
    """
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def kernel(label: str = "") -> Callable[[F], F]:
    """Compile an entry point from Python, cached on disk, which runs without the GIL.

    A kernel made by a factory needs a `label` that tells its variants apart, and may close over
    modules and top-level functions only: anything else changes the cache key in every process.
    """

    def decorate(function: F) -> F:
        # Numba notices edits to the kernel's own file only, so the name carries the rest.
        packages = {"kortti", function.__module__.partition(".")[0]}
        digest = "".join(_source_digest(package) for package in sorted(packages))
        function.__qualname__ = f"{function.__name__}_{label}_{digest}"
        try:
            return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
        except RuntimeError:  # No folder is writable, not even the user's cache.
            return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))

    return decorate


def instruction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, for functions written in LLVM's terms."""
    return cast(Callable[..., Any], intrinsic(function))


@instruction
def blank(typing_context: Any, dtype: Any) -> Any:
    """A zeroed record on the stack. It must not outlive the function that makes it."""
    record = dtype.dtype

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = cgutils.alloca_once(builder, context.get_data_type(record))
        slot.align = 8
        cgutils.memset(builder, slot, context.get_constant(types.intp, record.size), 0)
        return slot

    return record(dtype), generate


@cache
def _source_digest(package: str) -> str:
    """A hash of the files of a package that hold compiled code or its constants."""
    module = sys.modules.get(package)
    if not hasattr(module, "__path__") or getattr(module, "__file__", None) is None:
        return ""
    digest = hashlib.sha256()
    for path in sorted(Path(inspect.getfile(cast(Any, module))).parent.rglob("*.py")):
        source = path.read_bytes()
        if path.name == "cards.py" or any(mark in source for mark in _MARKS):
            digest.update(source)
    return digest.hexdigest()[:8]


_MARKS = (b"@compiled", b"@kernel", b"@instruction")


def record_type(fields: dict[str, int]) -> np.dtype[np.void]:
    """A record of 64-bit integers. A length above 1 makes the field an array."""
    return np.dtype(
        [(name, "i8") if n == 1 else (name, "i8", (n,)) for name, n in fields.items()], align=True
    )
