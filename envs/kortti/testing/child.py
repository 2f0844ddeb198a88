"""Running the checks in a process of their own.

Bounds checks must be on before anything is compiled, and compiled code that never returns can
only be ended with its process.
"""

import marshal
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import IO, Any

import cloudpickle  # type: ignore[import-untyped]

from kortti.compiling.compiled import compiled
from kortti.compiling.mistakes import COMPILED
from kortti.engine.contract import PARTS, completed, members_of
from kortti.engine.game import Game
from kortti.support.errors import KorttiError
from kortti.testing.checks import Plan, run_checks

_FOLDER = "KORTTI_CHECKING_IN"


def is_child() -> bool:
    return _FOLDER in os.environ


@cache
def _is_importable(module: str) -> bool:
    package = module.partition(".")[0]
    return module != "__main__" and any(finder.find_spec(package, None) for finder in sys.meta_path)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends the code itself where the child could not import it: a script's, or a notebook's."""

    def __init__(self, file: IO[bytes], game: Game) -> None:
        super().__init__(file)
        self.game = game
        self.compiled: list[FunctionType] = []
        self.sent_whole: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if value is self.game:  # Its parts may be a whole script, with all else that is in it.
            parts = {name: getattr(value, name) for name in PARTS if getattr(value, name)}
            bare = {n: completed(SimpleNamespace(**members_of(p, n))) for n, p in parts.items()}
            return object.__new__, (Game,), vars(value) | bare
        if isinstance(value, CodeType):  # cloudpickle would drop the name of its file.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, FunctionType) and value in COMPILED:
            self.compiled.append(value)
        if isinstance(value, FunctionType | type | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            is_sent = name in cloudpickle.list_registry_pickle_by_value()
            if name in sys.modules and not is_sent and not _is_importable(name):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                self.sent_whole.append(sys.modules[name])
        return super().reducer_override(value)


def _send(plan: Plan, path: Path) -> None:
    with path.open("wb") as file:
        pickler = _Pickler(file, plan.game)
        try:
            pickler.dump(plan)
            pickler.dump(list(pickler.compiled))
        except (pickle.PicklingError, TypeError) as error:
            raise KorttiError(
                f"{plan.game.id} cannot be sent to another process ({error}): "
                "put it in a module that can be imported, or pass isolated=False"
            ) from None
        finally:
            for module in pickler.sent_whole:
                cloudpickle.unregister_pickle_by_value(module)


def in_child(plan: Plan, patience: int) -> None:
    with TemporaryDirectory() as folder:
        _send(plan, Path(folder, "plan"))
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        ran = subprocess.run(
            [
                sys.executable,
                "-X",
                "faulthandler",
                "-c",
                f"import {__name__} as c; c.main({patience})",
            ],
            env={**os.environ, _FOLDER: folder, "NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": path},
            stderr=subprocess.PIPE,
            check=False,
        )
        if (verdict := Path(folder, "fault")).exists():
            raise KorttiError(verdict.read_text("utf-8"))
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip()[-1500:]
        raise KorttiError(f"{plan.game.id} ended its process, with status {ran.returncode}\n{said}")


def _fail(fault: object) -> None:
    Path(os.environ[_FOLDER], "fault").write_text(str(fault), "utf-8", "backslashreplace")
    sys.stdout.flush()
    os._exit(1)


class _Watchdog(threading.Thread):
    """Counts processor time, so that a busy machine is no fault, and not that of compiling."""

    def __init__(self, game: Game, patience: int) -> None:
        super().__init__(daemon=True)
        self._game, self._patience = game, patience
        self.note("")

    def note(self, task: object) -> None:
        self._task, self._since = task, time.process_time()

    def run(self) -> None:
        while time.process_time() - self._since < self._patience:
            time.sleep(0.1)
            stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
            homes = (str(frame.f_globals.get("__name__")) for frame, _ in stack)
            if any(home.startswith(("numba.", "importlib.")) for home in homes):
                self._since = time.process_time()
        _fail(
            f"{self._game.id}: no answer in {self._patience} s; look for a loop that never ends\n"
            f"{self._task}"
        )


def main(patience: int) -> None:
    with Path(os.environ[_FOLDER], "plan").open("rb") as file:
        unpickler = pickle.Unpickler(file)  # What the parent has just written.
        plan, functions = unpickler.load(), unpickler.load()
    for function in functions:
        if function not in COMPILED:
            compiled(function)
    watchdog = _Watchdog(plan.game, patience)
    watchdog.start()
    try:
        run_checks(plan, watchdog.note)
    except KorttiError as fault:
        _fail(fault)
