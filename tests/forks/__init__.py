"""`python -c CODE` without the seconds of starting: a fork of a process that has done that.

What a fresh interpreter imports, or does as it ends, must be tested with a real one.
"""

import multiprocessing
import os
import sys
from multiprocessing import forkserver
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

KORTTI = "from kortti_app.cli import main; main()"
# Standard output goes to a pipe or a terminal whose other end is closed.
NO_READER = """
import os, sys
reader, writer = os.{}()
os.close(reader)
os.dup2(writer, 1)
sys.stdout = open(1, "w", closefd=False)
"""


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Fork:
    def __init__(self, code, *arguments, cwd, **variables):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["forks.started"])
        with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
            forkserver.ensure_running()
        self._streams = TemporaryDirectory()
        argv, variables = ["-c", *map(str, arguments)], os.environ | variables
        self.process = context.Process(
            target=_run, args=(code, argv, cwd, variables, self._streams.name)
        )
        self.process.start()

    def wait(self):
        self.process.join(600)
        self.process.kill()
        with self._streams as folder:
            return Ran(self.process.exitcode, *(Path(folder, n).read_text("utf-8") for n in "12"))


def _run(code, argv, cwd, variables, streams):
    for number in (1, 2):
        os.dup2(os.open(Path(streams, str(number)), os.O_WRONLY | os.O_CREAT), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[:], sys.path[:0] = argv, [str(cwd)]
    exec(code, {"__name__": "__main__"})
