"""Which compiled functions some others call, found without compiling any."""

import dis
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from kortti.compiling.mistakes import COMPILED


@cache
def _paths(code: CodeType) -> list[list[str]]:
    """Each global or free name that some code reads, with the attributes that follow it."""
    paths: list[list[str]] = []
    is_open = False
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            paths.append([step.argval])
            is_open = True
        elif is_open and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1].append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            is_open = False
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return paths + [path for each in inner for path in _paths(each)]


def reached_from(starts: Iterable[Any]) -> set[FunctionType]:
    found: set[FunctionType] = set()
    waiting = list(starts)
    while waiting:
        value = waiting.pop()
        function = value.py_func if type(value).__name__.endswith("Dispatcher") else value
        is_compiled = isinstance(function, FunctionType) and (
            function in COMPILED or function is not value
        )
        if not is_compiled or function in found:
            continue
        found.add(function)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for name, *attributes in _paths(function.__code__):
            with suppress(KeyError, ValueError, AttributeError):
                value = cells[name].cell_contents if name in cells else function.__globals__[name]
                for attribute in attributes:
                    value = getattr(value, attribute) if isinstance(value, ModuleType) else None
                waiting.append(value)
    return found
