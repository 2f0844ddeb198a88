"""One run of a sweep in a process of its own, seen from both sides.

The request comes through a pipe, never from a file. When the pipe closes, on purpose or because
the sweep was killed, the run saves and stops. The cause of a failure goes back through another,
since it may be that the disk is full.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from kortti.support.errors import KorttiError, printable
from kortti_training.config.files import STATE, Request
from kortti_training.experiments.stored import finished, note_of
from kortti_training.runs.allocator import keep_freed_memory
from kortti_training.runs.errors import Interrupted, TrainingError

_SECONDS_TO_SAVE = 60
_SECONDS_BETWEEN_LINES = 15
_PIPE_BYTES = 4096  # What any pipe holds until it is read.


class Child:
    def __init__(self, request: Request, folder: Path, threads: int, gpu: str | None) -> None:
        self.folder, self.threads, self.gpu = folder, threads, gpu
        inherited = {name: value for name, value in os.environ.items() if name != "RANK"}
        own = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUTF8": "1"}
        note_of(folder, "failed").unlink(missing_ok=True)
        with note_of(folder, "log").open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited | own | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {}),
            )
        assert self.process.stdin
        with suppress(OSError):  # It has ended already, which its status will tell.
            self.process.stdin.write(pickle.dumps((request, folder)))
            self.process.stdin.flush()

    def stop(self) -> None:
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def wait(self) -> str:
        """Why the run has no result, if it has none."""
        assert self.process.stdout
        self.stop()
        with self.process.stdout as pipe:
            if (status := self.process.wait()) < 0:
                return f"its process was ended by signal {-status} ({signal.strsignal(-status)})"
            cause = pipe.read().decode(errors="replace") if status else ""
        return cause or f"its process ended with status {status} and no result"


def _stop_with_the_sweep(pipe: int) -> None:
    os.read(pipe, 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(_SECONDS_TO_SAVE)
    os._exit(1)


def _train(request: Request, folder: Path) -> None:
    from kortti_training.runs.reporter import Status
    from kortti_training.runs.trainer import run

    printed_at = -float("inf")

    def show(now: Status) -> None:
        nonlocal printed_at
        if now.progress == 1 or time.monotonic() - printed_at >= _SECONDS_BETWEEN_LINES:
            print(f"{now.progress:4.0%} {now}")
            printed_at = time.monotonic()

    # This waits for the run of a killed sweep to save, or for another sweep to finish it.
    with FileLock(note_of(folder, "lock")):
        if not finished(folder):
            run(request, folder, (folder / STATE).exists(), show, lambda done, total: None)


def _main() -> None:
    keep_freed_memory()
    answer = os.dup(1)
    os.dup2(2, 1)
    try:
        request, folder = pickle.load(sys.stdin.buffer)
        pipe = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A user's code must not wait on the pipe.
        threading.Thread(target=_stop_with_the_sweep, args=[pipe], daemon=True).start()
        _train(request, folder)
    except Exception as error:
        is_expected = isinstance(error, KorttiError | TrainingError | Interrupted | OSError)
        cause = printable(error if is_expected else repr(error))
        with suppress(BrokenPipeError):  # The sweep was killed.
            os.write(answer, cause.encode()[:_PIPE_BYTES])
        if shown := error.__cause__ if is_expected else error:
            traceback.print_exception(shown)
        sys.exit(f"error: {cause}")


if __name__ == "__main__":
    _main()
