"""The folder of saved games. A game's id is its file's name, and is only ever looked up."""

import json
import os
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from kortti.core.errors import KorttiError
from kortti.core.files import read_text, write_atomically
from kortti.records import GameRecord, record_from_json, record_to_json
from kortti.records.steps import Cursor
from kortti_app.session import HUMAN, seats_in
from kortti_app.web import limits


class Stamp(NamedTuple):
    """It changes whenever a file is written."""

    modified_ns: int
    inode: int
    size: int


def uploaded_record(data: bytes) -> GameRecord:
    try:
        return _checked(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError:
        raise KorttiError("not a kortti record: it is not UTF-8 text") from None


def _checked(text: str) -> GameRecord:
    record = record_from_json(text)
    limits.check_length(record.rules)
    return record


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _ids(self) -> list[str]:
        """Links are left out, as they may lead out of the folder."""
        return [
            entry.name.removesuffix(".json")
            for entry in os.scandir(self._folder)
            if entry.name.lower().endswith(".json") and entry.is_file(follow_symlinks=False)
            if entry.name.isprintable() and not entry.name.startswith(".")
        ]

    def _file(self, name: str) -> Path:
        """An ending in other letters, such as `.JSON`, stays in the id."""
        usual = self._folder / f"{name}.json"
        is_whole = name.lower().endswith(".json") and not os.path.lexists(usual)
        return self._folder / name if is_whole else usual

    def stamp(self, name: str) -> Stamp:
        if name not in self._ids():
            raise limits.Missing("there is no saved game of that name")
        return _stamp_of(self._file(name))

    def load(self, name: str) -> GameRecord:
        self.stamp(name)
        return _checked(read_text(self._file(name), limits.RECORD_BYTES))

    def add(self, record: GameRecord) -> str:
        if len(self._ids()) >= limits.SAVED_GAMES:
            raise limits.Busy(f"the limit of {limits.SAVED_GAMES} saved games is reached")
        name = f"{record.game.name}-{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(4)}"
        self.save(name, record)
        return name

    def save(self, name: str, record: GameRecord) -> Stamp:
        write_atomically(self._file(name), record_to_json(record).encode())
        return _stamp_of(self._file(name))

    def remove(self, name: str) -> None:
        self.load(name)  # A file that is not a record is not ours to delete.
        self._file(name).unlink()

    def summaries(self) -> list[dict[str, Any]]:
        """The latest first. Files that cannot be opened are listed with the cause."""
        found = []
        for name in self._ids()[: limits.SAVED_GAMES]:
            with suppress(FileNotFoundError):
                stamp = _stamp_of(self._file(name))
                saved = {"id": name, "saved": stamp.modified_ns // 10**6}
                found.append(saved | _summary(self._file(name), stamp))
        return sorted(found, key=lambda summary: summary["saved"], reverse=True)


def _stamp_of(file: Path) -> Stamp:
    status = file.lstat()
    return Stamp(status.st_mtime_ns, status.st_ino, status.st_size)


@lru_cache(2 * limits.SAVED_GAMES)
def _summary(file: Path, _stamp: Stamp) -> dict[str, Any]:
    try:
        record = _checked(read_text(file, limits.RECORD_BYTES))
    except KorttiError as error:
        return {"error": str(error)}
    return {
        "title": record.game.title,
        "can_review": record.game.search is not None,
        "labels": record.players,
        "people": [seat for seat, spec in enumerate(seats_in(record)) if spec == HUMAN],
        "deal": _deal_reached(record),
        "deals": record.rules.deals_total,
        "finished": record.finished,
        "chips": record.chips,
    }


def _deal_reached(record: GameRecord) -> int:
    """A downloaded record stops at the end of a deal, and does not list the next."""
    cursor = Cursor.at_start(record)
    for deal in record.deals:
        for move in deal.moves:
            cursor.play(move)
    return min(int(cursor.table["deal"]) + 1, record.rules.deals_total)
