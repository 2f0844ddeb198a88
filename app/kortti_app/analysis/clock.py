"""A clock for time limits, which stands still while Numba compiles."""

import threading
import time
from typing import Any

from numba.core import event


class _Clock(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._lock, self._compilers, self._lost, self._stopped_at = threading.Lock(), 0, 0.0, 0.0

    def now(self) -> float:
        with self._lock:
            return (self._stopped_at if self._compilers else time.monotonic()) - self._lost

    def on_start(self, _event: Any) -> None:
        with self._lock:
            self._stopped_at = self._stopped_at if self._compilers else time.monotonic()
            self._compilers += 1

    def on_end(self, _event: Any) -> None:
        with self._lock:
            self._lost += (self._compilers == 1) * (time.monotonic() - self._stopped_at)
            self._compilers = max(self._compilers - 1, 0)


event.register("numba:compiler_lock", _clock := _Clock())
working_time = _clock.now
