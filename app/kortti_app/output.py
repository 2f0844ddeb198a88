"""Output that neither an odd name nor a reader that has gone away can upset."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from kortti.support.errors import printable

# A closed pipe, a closed terminal, and a closed pipe on Windows.
_NO_READER = (errno.EPIPE, errno.EIO, errno.EINVAL)


class _SpellingConsole(Console):
    def render_str(self, text: str, **how: Any) -> Text:
        return super().render_str(printable(text), **how)


def console(stderr: bool = False) -> Console:
    """A console on which each string is one line, without markup and never folded.

    Any string may hold a name, so stray bytes and control characters are spelt out, newlines too.
    """
    return _SpellingConsole(
        stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


def print_json(result: object) -> None:
    """JSON escapes control characters itself, but strict parsers refuse a name's stray bytes."""
    text = json.dumps(result, ensure_ascii=False)
    text = re.sub("[\ud800-\udfff]", lambda stray: "\\" + printable(stray[0]), text)
    print(json.dumps(json.loads(text)))


class _Stream:
    """A standard stream that goes quiet when its reader has gone, so that the work goes on."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.is_lost = stream, False
        if hasattr(stream, "reconfigure"):  # Not every terminal has every letter.
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, call: Any, *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            self.is_lost = True
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())  # Python flushes again at exit.
            if error.errno not in _NO_READER:
                raise


@contextmanager
def guarded_streams() -> Iterator[None]:
    originals = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and _Stream(stream) for stream in originals)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = originals


def output_is_lost() -> bool:
    return getattr(sys.stdout, "is_lost", False)
