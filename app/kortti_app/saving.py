"""Saving games in progress, for the terminal and the browser alike."""

import secrets
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import typer

from kortti.records import GameRecord, record_to_json
from kortti.support.errors import KorttiError
from kortti.support.files import write_atomically


class Stamp(NamedTuple):
    """It changes whenever a file is written."""

    modified_ns: int
    inode: int
    size: int


class Changed(KorttiError):
    """Another program has written the file."""


def games_folder() -> Path:
    return Path(typer.get_app_dir("kortti"), "games")


def new_name(record: GameRecord) -> str:
    return f"{record.game.name}-{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(4)}"


def stamp_of(file: Path) -> Stamp:
    status = file.stat()
    return Stamp(status.st_mtime_ns, status.st_ino, status.st_size)


def save_game(record: GameRecord, file: Path, known: Stamp | None) -> Stamp:
    return save_unless_changed(record_to_json(record), file, known)


def save_unless_changed(text: str, file: Path, known: Stamp | None) -> Stamp:
    """Replace only the file that was stamped `known`, before it was read or as it was written."""
    with ExitStack() as held:
        # Of two who save at once, the second waits and then sees the change.
        with suppress(ImportError, OSError):  # Windows and some file systems have no such lock.
            import fcntl

            fcntl.flock(held.enter_context(file.open("r+b")), fcntl.LOCK_EX)
        if file.exists() and stamp_of(file) != known:
            raise Changed(f"{file} was changed by another program")
        write_atomically(file, text.encode())
        return stamp_of(file)
