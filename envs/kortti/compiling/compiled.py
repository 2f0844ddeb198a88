"""How this package uses Numba: two decorators, and the types that compiled code passes around."""

from collections.abc import Callable
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from kortti.compiling.cache import KernelCache
from kortti.compiling.mistakes import COMPILED, explained, is_outside, trace_compiled_errors
from kortti.compiling.pipeline import Lean, without_collections
from kortti.support.errors import KorttiError
from kortti.support.interrupts import signals_between_passes

F = TypeVar("F", bound=Callable[..., Any])

# One element of a NumPy structured array. Compiled code reads its fields as attributes.
Record: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

# Compiled code never allocates, so it can do without reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_unchecked: dict[Any, Callable[..., Any]] = {}

if numba.config.DISABLE_JIT:
    raise KorttiError("the games run only as compiled code: unset NUMBA_DISABLE_JIT")
if numba.config.BOUNDSCHECK:
    trace_compiled_errors()


def _options_for(function: Callable[..., Any]) -> dict[str, Any]:
    return _OPTIONS if is_outside(function) else _OPTIONS | {"pipeline_class": Lean}


def compiled(function: F) -> F:
    """Mark a function that kernels may call. It is compiled into them when they first run.

    Inlining is not only for speed. Numba names a record type by a per-process counter, so
    out-of-line copies for two games, cached by two processes, could share one symbol.
    """
    COMPILED.add(function)
    mark = register_jitable(forceinline=True, no_cpython_wrapper=True, **_options_for(function))
    return cast(F, mark(function))


def kernel(label: str = "") -> Callable[[F], F]:
    """Compile an entry point from Python, cached on disk, which runs without the GIL.

    A `label`, such as the game's id, names the cache's files.
    """

    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(nogil=True, **_options_for(function))(function)
        dispatcher._cache = KernelCache(function, label, dispatcher.targetoptions)
        dispatcher.compile = dispatcher._cache.releasing(dispatcher.compile)
        compile_kernel = without_collections()(explained(dispatcher._compile_for_args))
        dispatcher._compile_for_args = signals_between_passes()(compile_kernel)
        return dispatcher

    return decorate


@cache
def _entry_point(function: Callable[..., Any]) -> Callable[..., Any]:
    return kernel(function.__module__)(function)


def from_python(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a `compiled` function from plain Python, as a scene or a guide may need to."""
    return _entry_point(function)(*arguments)


class Kernels:
    """A decorator like `kernel`, which keeps each entry point as an attribute of that name."""

    def __init__(self, label: str) -> None:
        self._compile = kernel(label)

    def __call__(self, function: Callable[..., Any]) -> None:
        setattr(self, function.__name__, self._compile(function))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def for_arguments_like(entry_point: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel of one signature, without Numba's look at the types, which outlasts a move."""
    if entry_point not in _unchecked:
        _unchecked[entry_point] = entry_point._compile_for_args(*arguments)
    return _unchecked[entry_point]


def is_uncached(entry_point: Any) -> bool:
    return not entry_point.signatures and entry_point._cache.is_empty()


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


@instruction
def copy_of(typing_context: Any, record: Any) -> Any:
    """A copy on the stack. It must not outlive the function that makes it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = cgutils.alloca_once(builder, context.get_data_type(record))
        slot.align = 8
        size = context.get_constant(types.intp, record.size)
        cgutils.raw_memcpy(builder, slot, args[0], size, 1, align=8)
        return slot

    return record(record), generate


@instruction
def copy_start(typing_context: Any, source: Any, target: Any) -> Any:
    """Copy between two records, of which one begins with all the fields of the other."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        size = context.get_constant(types.intp, min(source.size, target.size))
        cgutils.raw_memcpy(builder, args[1], args[0], size, 1, align=8)

    return types.none(source, target), generate


def words(records: Array) -> Array:
    """Records as rows of integers, which NumPy copies whole rather than field by field."""
    return np.ascontiguousarray(records).view(np.int64).reshape(len(records), records.itemsize // 8)


def taken(records: Array, rows: Array) -> Array:
    """Copies of some records."""
    return words(records)[rows].view(records.dtype).ravel()


def recast(records: Array, other: np.dtype[np.void]) -> Array:
    """Copies in a type that stops short of the records' fields, or goes on with zeroed ones."""
    copies, shared = np.zeros(len(records), other), min(records.itemsize, other.itemsize) // 8
    words(copies)[:, :shared] = words(records)[:, :shared]
    return copies


def start_of(record: np.dtype[np.void], end: str) -> np.dtype[np.void]:
    """The fields before one, or all if there is none of that name."""
    names = takewhile(end.__ne__, record.names or ())
    return np.dtype([(name, record[name]) for name in names], align=True)


def extended(record: np.dtype[np.void], *fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype([*((name, record[name]) for name in record.names or ()), *fields], align=True)


def record_type(fields: dict[str, int]) -> np.dtype[np.void]:
    """A record of 64-bit integers. A length above 1 makes the field an array."""
    return np.dtype(
        [(name, "i8") if n == 1 else (name, "i8", (n,)) for name, n in fields.items()], align=True
    )
