"""The code and the constants that a kernel can reach, wherever they are written."""

import dis
import hashlib
from collections.abc import Iterator
from enum import Enum, EnumMeta
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from kortti.compiling.mistakes import COMPILED, is_outside

Owner = FunctionType | ModuleType
Reads = dict[tuple[Owner, str], list[Any]]
"""What each function or module holds under a name, and under "" a function's own code."""

PART_PREFIX = "part."
"""It begins the name of a game's own copy of a part."""

_LIBRARIES = {"numpy", "numba", "llvmlite", "builtins", "typing", "math", "operator", "_operator"}
_TOLD_BY_REPR = (NoneType, int, float, complex, str, bytes, Enum, np.dtype, ir.Type, types.Type)


class _Opaque(NamedTuple):
    """Something that may change unseen, such as a function that Numba compiles by itself."""

    identity: int


def _home_of(value: Any) -> str:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return home or type(value).__module__


def is_library(value: Any) -> bool:
    return _home_of(value).partition(".")[0] in _LIBRARIES


def is_part(owner: Owner) -> bool:
    return owner.__name__.startswith(PART_PREFIX)


def _state(value: Any) -> Iterator[Any]:
    if isinstance(value, _Intrinsic):
        value = value._defn
    elif isinstance(value, Dispatcher) and not is_outside(value.py_func):
        value = value.py_func
    if isinstance(value, Owner):
        yield (
            value
            if value in COMPILED or not is_library(value)
            else (_home_of(value), value.__name__)
        )
    elif isinstance(value, np.ndarray | np.generic):
        yield repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, _TOLD_BY_REPR):
        yield repr(value)
    elif isinstance(value, tuple | list | dict | frozenset):
        items = sorted(value, key=repr) if isinstance(value, frozenset) else value
        yield len(value), getattr(value, "_fields", None)
        for item in value.items() if isinstance(value, dict) else items:
            yield from _state(item)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        if numba.config.BOUNDSCHECK:  # Its errors name their lines.
            yield value.co_filename, value.co_firstlineno, value.co_linetable
        yield from _state(value.co_consts)
    elif isinstance(value, EnumMeta):
        yield repr(value.__members__)
    elif isinstance(value, type) and issubclass(value, tuple | Exception):
        yield repr(
            (value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None))
        )
    elif is_library(value) and hasattr(value, "__name__"):
        yield (_home_of(value), value.__name__)
    else:
        yield _Opaque(id(value))


@cache
def _names_in(code: CodeType, only_globals: bool = False) -> set[str]:
    names = set(code.co_names)
    if only_globals:
        names = {each.argval for each in dis.Bytecode(code) if each.opname == "LOAD_GLOBAL"}
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return names.union(*(_names_in(each, only_globals) for each in inner))


def _is_plain_and_ours(value: Any) -> bool:
    return isinstance(value, FunctionType) and value not in COMPILED and not is_outside(value)


def reads_of(kernel: FunctionType) -> Reads:
    reads: Reads = {}
    names: set[str] = set()
    owners: dict[Owner, None] = {}

    def read(owner: Owner, name: str, value: Any) -> None:
        reads[owner, name] = state = list(_state(value))
        for other in state:
            if isinstance(other, Owner) and other not in owners:
                visit(other)

    def visit(owner: Owner) -> None:
        owners[owner] = None
        if isinstance(owner, FunctionType):
            code, scope = owner.__code__, owner.__globals__
            names.update(_names_in(code))
            cells = [cell.cell_contents for cell in owner.__closure__ or () if cell != CellType()]
            given = cells, owner.__defaults__, owner.__kwdefaults__
            read(owner, "", (owner.__module__, owner.__name__, owner in COMPILED, code, given))
            # A script may have a variable named like a field. Telling the two apart is slow.
            for name in sorted(_names_in(code, is_outside(owner)) & scope.keys()):
                # Nor can compiled code call a plain function of ours, such as a scene's `hand`.
                if not (owner in COMPILED and _is_plain_and_ours(scope[name])):
                    read(owner, name, scope[name])

    visit(kernel)
    # Modules are passed around as arguments, so any name in any code may be read from any of them.
    while unread := [
        (module, name)
        for module in owners
        if isinstance(module, ModuleType)
        for name in sorted(vars(module).keys() & names)
        if (module, name) not in reads
    ]:
        for module, name in unread:
            value = vars(module)[name]
            # Kernels call no plain function of a part, which may be a script with a `deal()`,
            # nor one of the kit, such as `cards`.
            is_plain = isinstance(value, FunctionType) and value not in COMPILED
            read(
                module,
                name,
                None if is_plain and (is_part(module) or not is_outside(value)) else value,
            )
    return reads


def fingerprint(reads: Reads, *settings: object) -> str | None:
    """None if something is read that cannot be told from an edited copy of itself."""
    numbers: dict[Owner, int] = {}
    facts = [fact for key, state in reads.items() for fact in (*key, *state)]
    if any(isinstance(fact, _Opaque) for fact in facts):
        return None
    facts = [numbers.setdefault(f, len(numbers)) if isinstance(f, Owner) else f for f in facts]
    return hashlib.sha256(repr((settings, facts)).encode()).hexdigest()[:16]
