"""The folder of saved games. A game's id is its file's name, and is only ever looked up."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from kortti.records import GameRecord, record_from_json
from kortti.records.steps import Cursor
from kortti.support.errors import KorttiError
from kortti.support.files import read_bytes
from kortti_app.saving import Changed, Stamp, new_name, save_game, stamp_of
from kortti_app.session import HUMAN, seats_in
from kortti_app.web import limits


def checked_record(data: bytes) -> GameRecord:
    record = record_from_json(data)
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
        return stamp_of(self._file(name))

    def load(self, name: str) -> GameRecord:
        self.stamp(name)
        return checked_record(read_bytes(self._file(name), limits.RECORD_BYTES))

    def add(self, record: GameRecord) -> str:
        if len(self._ids()) >= limits.SAVED_GAMES:
            raise limits.Busy(f"the limit of {limits.SAVED_GAMES} saved games is reached")
        self.save(name := new_name(record), record, None)
        return name

    def save(self, name: str, record: GameRecord, known: Stamp | None) -> Stamp:
        try:
            return save_game(record, self._file(name), known)
        except Changed:
            raise limits.OutOfDate("the game has moved on in another program") from None

    def remove(self, name: str) -> None:
        self.load(name)  # A file that is not a record is not ours to delete.
        self._file(name).unlink()

    def summaries(self) -> list[dict[str, Any]]:
        """The latest first. Files that cannot be opened are listed with the cause."""
        found = []
        for name in self._ids()[: limits.SAVED_GAMES]:
            with suppress(FileNotFoundError):
                stamp = stamp_of(self._file(name))
                saved = {"id": name, "saved": stamp.modified_ns // 10**6}
                found.append(saved | _summary(self._file(name), stamp))
        return sorted(found, key=lambda summary: summary["saved"], reverse=True)


@lru_cache(2 * limits.SAVED_GAMES)
def _summary(file: Path, _stamp: Stamp) -> dict[str, Any]:
    try:
        record = checked_record(read_bytes(file, limits.RECORD_BYTES))
    except KorttiError as error:
        return {"error": str(error)}
    return {
        "title": record.game.title,
        "labels": record.players,
        "people": [seat for seat, spec in enumerate(seats_in(record)) if spec == HUMAN],
        "deal": _deal_reached(record),
        "deals": None if record.rules.is_open_ended else record.rules.deals_total,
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
