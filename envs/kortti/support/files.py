"""Reading files as people save them, and writing files that are never half there."""

import os
import stat
import time
from contextlib import suppress
from importlib import resources
from pathlib import Path

import webencodings

from kortti.support.errors import KorttiError

PARTIAL_SUFFIX = ".partial"
# Windows will not replace a file while a reader or a virus scanner has it open.
_PAUSES_FOR_READERS = (0.01, 0.04, 0.15, *[0.4] * 12)


def typed_path(given: str | os.PathLike[str]) -> Path:
    """A path as a user gives it. The shell leaves the tilde in `--out=~/run`."""
    if not os.fspath(given).strip():
        raise KorttiError("a name or a path is empty, perhaps from an unset variable")
    return Path(os.path.expanduser(given))


def read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise KorttiError(f"{path} is not a file")
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise KorttiError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise KorttiError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    return data


def read_text(path: Path, most_bytes: int) -> str:
    """A small text file in UTF-8 or UTF-16, without its BOM and with plain line ends."""
    try:
        text: str = webencodings.decode(read_bytes(path, most_bytes), "utf-8", "strict")[0]
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise KorttiError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step. If anything fails, the old file stays as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        for seconds in _PAUSES_FOR_READERS:
            with suppress(PermissionError):
                partial.replace(path)
                return
            time.sleep(seconds)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def shipped_file(name: str) -> Path:
    return Path(str(resources.files("kortti.checkpoints") / name))
