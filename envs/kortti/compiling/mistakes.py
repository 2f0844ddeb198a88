"""Saying in plain words, with the file and the line, what is wrong in a game's compiled code."""

import linecache
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any
from weakref import WeakSet

from numba.core import callconv, event, ir, lowering

from kortti.support.errors import OwnCodeError, did_you_mean

COMPILED: WeakSet[Any] = WeakSet()
"""Every function that is marked `@compiled`."""

# What Numba says, and what that means here. The first that matches is given.
_MEANINGS = {
    r"Untyped global name '(\w+)'.*'(?:function|type)'": "{0} is plain Python: mark it @compiled "
    "if it is a function of yours, or do without it",
    r"Untyped global name '(\w+)'|reflected \w+\(.* variable '(\w+)'": "compiled code cannot read "
    "{0}: a constant must be a number, a tuple of numbers or a NumPy array",
    r"Unknown attribute '(\w+)' of type Module": "{0} is plain Python, which compiled code cannot "
    "use: mark it @compiled if it is a function of yours, or use it outside, for a constant",
    r"NRT|use of yield|returning of array": "compiled code cannot make lists, sets, dicts, strings "
    "or arrays: keep a set in the bits of one integer, and anything longer in a field of TABLE",
    r"Cannot unify .* for '\$": "both sides of a choice must have the same type",
    r"Can't unify return type|got None|Cannot cast none": "a function must end in a return of "
    "the same type on every path",
    r"Cannot unify .* for '([^'.]+)": "the variable {0} must keep one type",
    r"Cannot bind": "a function is called with the wrong number of arguments",
    r"Unknown attribute '(\w+)' of type (?:int|Literal)": "a compiled integer has no .{0}",
    r">>> (?:static_)?[gs]etitem\(int": "a single number is indexed: give its field a length "
    "above 1",
    r"Cannot cast .* to nestedarray|>>> \w+\(.*nestedarray": "a field of several numbers is used "
    "as one: give it an index",
    r">>> \w+\(.*float": "a fraction is used where an integer is needed: divide with //",
    r"out of bounds|index out of range": "an index is out of range",
    r"'numpy.void' object has no attribute '(\w+)'": 'plain Python reads a field as table["{0}"], '
    "and so cannot pass a table to a compiled function",
    r"intrinsic (\w+)> is not usable": "{0} works only in compiled code; plain Python can use "
    "kit.members",
}


def is_outside(function: Any) -> bool:
    own = ("kortti.", "kortti_training.")
    return isinstance(function, FunctionType) and not str(function.__module__).startswith(own)


def place(file: str, line: int) -> str:
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}" + (f" ({source})" if source else "")


def definition(function: FunctionType) -> str:
    file, line = function.__code__.co_filename, function.__code__.co_firstlineno
    while linecache.getline(file, line).lstrip().startswith("@"):
        line += 1
    return place(file, line)


def explain(error: BaseException, functions: Iterable[FunctionType]) -> str:
    """Where in the files of `functions`, which are a game's own, an error arose, and why."""
    functions, places = list(functions), list(_places(error))
    files = {function.__code__.co_filename for function in functions}
    if own := [(file, line) for file, line in places if file in files]:
        return f"{place(*own[0])}: {_meaning(error)}"
    for file, line in places:  # The line of kortti's that could not use what a part gave.
        for function in functions:
            if f".{function.__name__}(" in linecache.getline(file, line):
                return f"{definition(function)}: {_meaning(error)}"
    return f"{place(*places[0])}: {_meaning(error)}"


def _places(error: BaseException) -> Iterator[tuple[str, int]]:
    """The lines that ran or were being compiled, innermost first."""
    if isinstance(where := getattr(error, "loc", None), ir.Loc):
        yield where.filename, where.line
    for file, line in re.findall(r"During: .* at (.+) \((\d+)\)", str(error)):
        yield file, int(line)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        yield frame.f_code.co_filename, line
        for name in ("self", "inst", "stmt", "expr"):
            where = getattr(frame.f_locals.get(name), "__dict__", {}).get("loc")
            if isinstance(where, ir.Loc):
                yield where.filename, where.line


def _meaning(error: BaseException) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    if field := _unknown_field(error, text):
        return field
    for pattern, meaning in _MEANINGS.items():
        if found := re.search(pattern, text):
            return meaning.format(*filter(None, found.groups()))
    if call := re.search(r">>> (\w+)\(", text):
        return f"compiled code cannot call {call[1]} with these arguments"
    lines = [line for line in text.splitlines() if line.strip() and "pipeline" not in line]
    gist = lines[0].strip()[:200] if lines else ""
    return gist if "numba" in type(error).__module__ else f"{type(error).__name__}: {gist}"


def _unknown_field(error: BaseException, text: str) -> str | None:
    name, fields = "", []
    if found := re.search(r"Field '(.*)' was not found in record with fields (.*)", text):
        name, fields = found[1], re.findall(r"'(\w+)'", found[2])
    elif isinstance(error, KeyError):
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        name, fields = str(error.args[0]), [*getattr(frame.f_locals.get("self"), "fields", ())]
    whole, part = ("view", "LAYOUT") if "unseen" in fields else ("table", "TABLE")
    advice = did_you_mean(name, fields) or f": add it to {part}"
    return f"the {whole} has no field {name!r}{advice}" if fields else None


def _in_function(error: BaseException, function: FunctionType) -> str:
    if any(file == function.__code__.co_filename for file, _ in _places(error)):
        return explain(error, [function])
    return f"{definition(function)}: {_meaning(error)}"


class _Outcomes(event.Listener):  # type: ignore[misc]
    """How the compiling of each of a game's own functions ended, innermost first."""

    def __init__(self) -> None:
        self.errors: dict[FunctionType, BaseException | None] = {}

    def on_start(self, started: Any) -> None:
        pass

    def on_end(self, ended: Any) -> None:
        if (function := ended.data["dispatcher"].py_func) in COMPILED and is_outside(function):
            self.errors[function] = ended._exc_details and ended._exc_details[1]


def explained(compile_kernel: Callable[..., Any]) -> Callable[..., Any]:
    reason = ""  # Numba remembers a failure, and does not go through the functions again.

    def compile_or_explain(*arguments: Any) -> Any:
        nonlocal reason
        outcomes = _Outcomes()
        try:
            with event.install_listener("numba:compile", outcomes):
                return compile_kernel(*arguments)
        except Exception as error:
            if outcomes.errors:
                causes = (_in_function(cause, f) for f, cause in outcomes.errors.items() if cause)
                reason = next(causes, None) or explain(error, outcomes.errors)
            if not reason:
                raise
            raise OwnCodeError(f"the game's code does not compile: {reason}") from None

    return compile_or_explain


def trace_compiled_errors() -> None:
    """Make compiled code add its line to a traceback, as Numba does for `raise` alone."""
    lower, set_error = lowering.Lower.lower_inst, callconv.CPUCallConv.return_user_exc
    lines = [None]

    def lower_inst(self: Any, inst: Any) -> None:
        lines.append(inst.loc)
        try:
            lower(self, inst)
        finally:
            lines.pop()

    def return_user_exc(
        self: Any,
        builder: Any,
        exc: Any,
        exc_args: Any = None,
        loc: Any = None,
        func_name: Any = "",
    ) -> None:
        set_error(self, builder, exc, exc_args, loc or lines[-1], func_name or "compiled code")

    lowering.Lower.lower_inst, callconv.CPUCallConv.return_user_exc = lower_inst, return_user_exc
