"""Importing the code that a user names as `package.module:name` or `file.py:name`.

Only a flag, an argument or a config that the user names may lead here. A stored file never does.
"""

import hashlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

from kortti.support.errors import KorttiError, OwnCodeError, did_you_mean
from kortti.support.files import read_bytes, typed_path

_MOST_BYTES = 64 << 20
_SPEC = re.compile(r"(?P<home>.+\.py|[^\W\d]\w*(\.\w+)*):(?P<name>[^\W\d][\w.]*)", re.I | re.S)


def split_code(spec: object) -> tuple[str, str] | None:
    """The module or file, and the name in it, if the spec has that form."""
    match = _SPEC.fullmatch(spec.strip()) if isinstance(spec, str) and len(spec) < 5000 else None
    return (match["home"], match["name"]) if match else None


def is_file(home: str) -> bool:
    return home.lower().endswith(".py")


@contextmanager
def blamed(code: str | None) -> Iterator[None]:
    """Turn an exception into a message that names the user's code, and the line in it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if code is None or isinstance(error, OwnCodeError):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not _is_foreign(frame.filename)]
        if isinstance(error, KorttiError) and not own:
            raise
        where = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
        raise OwnCodeError(f"{code} raised {type(error).__name__}{where}: {error}") from error


def _is_foreign(file: str) -> bool:
    ours = (getattr(sys.modules.get(p), "__path__", ()) for p in ("kortti", "kortti_training"))
    homes = [*(folder for path in ours for folder in path), Path(os.__file__).parent]
    return "-packages" in file or file.startswith(("<frozen", *(f"{h}{os.sep}" for h in homes)))


class Named(NamedTuple):
    """A name in a file that has been run, or in a module. Its pickle holds the file's source."""

    home: ModuleType | str
    name: str

    @staticmethod
    def of(spec: str) -> "Named":
        if not (parts := split_code(spec)):
            raise KorttiError(f"{spec!r} must be of the form file.py:name or package.module:name")
        home, name = parts
        with blamed(f"importing {home}"):
            module = _import(home)
        return Named(module if is_file(home) else home, name)

    @property
    def module_name(self) -> str:
        return self.home if isinstance(self.home, str) else self.home.__name__

    @property
    def place(self) -> str:
        return self.home if isinstance(self.home, str) else str(self.home.__file__)

    def load(self) -> Any:
        found = _import(self.home) if isinstance(self.home, str) else self.home
        for part in self.name.split("."):
            if not hasattr(found, part):
                raise KorttiError(
                    f"{self.place} has no {self.name!r}{did_you_mean(part, dir(found))}"
                )
            found = getattr(found, part)
        return found

    def __str__(self) -> str:
        return f"{self.place}:{self.name}"


def load_named(spec: str) -> Any:
    return Named.of(spec).load()


def is_own_file(module: str) -> bool:
    return isinstance(sys.modules.get(module), _OwnFile)


def _look_also_in(folder: Path) -> None:
    """Last, so that a stray file there cannot stand in for an installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import(name: str) -> ModuleType:
    if is_file(name):
        source = read_bytes(path := typed_path(name), _MOST_BYTES)
        return _run_file(path.resolve(), source)
    _look_also_in(Path.cwd())  # Python does this for `python -m`, but not for a command.
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise KorttiError(f"there is no module {name} to import") from None
        raise


def _refuse_hidden_neighbours(path: Path, source: bytes) -> None:
    """Python has one module of each name, so `import helper` could get another folder's."""
    for name in map(bytes.decode, re.findall(rb"(?m)^\s*(?:from|import) +(\w+)", source)):
        beside, found = path.with_name(f"{name}.py"), None
        with suppress(ImportError, ValueError):
            found = find_spec(name)
        origin = found.origin if found and found.has_location and beside.is_file() else None
        if origin and not _is_foreign(origin) and not beside.samefile(origin):
            raise KorttiError(f"{path} would import {origin}, not {beside}: rename one of them")


class _OwnFile(ModuleType):
    __source__: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_file, (Path(str(self.__file__)), self.__source__)


def _run_file(path: Path, source: bytes) -> ModuleType:
    """A file is run once, and again when it has been edited."""
    name = f"kortti_own_{hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        _look_also_in(path.parent)
        _refuse_hidden_neighbours(path, source)
        module = sys.modules[name] = _OwnFile(name)
        module.__file__, module.__source__ = str(path), source
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            sys.modules.pop(name, None)
            raise
    return sys.modules[name]


class PickledWithItsFiles:
    """Its pickle first runs the user's files that it needs, which no process can import by name."""

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        make, arguments, *rest = cast(Any, super().__reduce_ex__(protocol))
        parts = (self, *vars(self).values())
        homes = (sys.modules.get(getattr(each, "__module__", "")) for each in parts)
        files = [file for file in (*parts, *homes) if isinstance(file, _OwnFile)]
        return _after, (files, make, *arguments), *rest


def _after(files: object, make: Any, *arguments: Any) -> Any:
    return make(*arguments)
