"""The folder of saved games. A game's id is its file's name, and is only ever looked up."""

import errno
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from pydantic import ValidationError

from kortti.records import GameRecord, record_from_json, record_to_json
from kortti.support.errors import KorttiError
from kortti.support.files import PARTIAL_SUFFIX, read_bytes
from kortti_app.room import HUMAN, seats_in
from kortti_app.room.seats import PERSON
from kortti_app.room.telling import finished_part
from kortti_app.saving import Changed, Stamp, save_unless_changed, stamp_of
from kortti_app.web import limits
from kortti_app.web.evening import Chair, Evening
from kortti_app.web.setting import house_rules_in_words

SEQUEL = "~"
"""The later games of an evening have the name of its first, this, and their number."""


class Saved(NamedTuple):
    record: GameRecord
    over: GameRecord | None
    """The deals that are over."""


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder, self.private = folder, folder / ".kortti"
        self.private.mkdir(mode=0o700, exist_ok=True)
        self._tidy()

    def _tidy(self) -> None:
        """Clear away the saves in which a program was killed."""
        for folder in (self._folder, self.private):
            for file in folder.glob(f".*{PARTIAL_SUFFIX}"):
                writer = re.fullmatch(r"\..*\.([0-9]{1,9})", file.stem)
                if writer and (
                    int(writer[1]) == os.getpid() or not psutil.pid_exists(int(writer[1]))
                ):
                    file.unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        """An ending in other letters, such as `.JSON`, stays in the id."""
        if not name.isprintable() or name.startswith(".") or re.search(r"[/\\]|^.:|^$", name):
            raise limits.Missing("there is no saved game of that name")
        usual, ending = self._folder / f"{name}.json", name[-5:]
        is_whole = ending != ending.lower() == ".json" and not os.path.lexists(usual)
        return self._folder / name if is_whole else usual

    def has(self, name: str) -> bool:
        """Links are left out, as they may lead out of the folder."""
        return os.path.isfile(file := self._file(name)) and not file.is_symlink()

    def stamp(self, name: str) -> Stamp:
        if not self.has(name):
            raise limits.Missing("there is no saved game of that name")
        return stamp_of(self._file(name))

    def load(self, name: str) -> Saved:
        return _loaded(self._file(name), self.stamp(name))

    def save(self, name: str, record: GameRecord, known: Stamp | None = None) -> Stamp:
        return _write(self._file(name), record_to_json(record), known)

    def _evening_file(self, name: str) -> Path:
        return self.private / f"{self._file(name).name}.table"

    def evening_stamp(self, name: str) -> Stamp | None:
        try:
            return stamp_of(self._evening_file(name))
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):
                raise  # Without its seating, a game's hands would be open to the host.
            return None

    def stored_evening(self, name: str) -> Evening | None:
        stamp = self.evening_stamp(name)
        return stamp and _evening_in(self._evening_file(name), stamp)

    def save_evening(self, name: str, evening: Evening, known: Stamp | None = None) -> Stamp:
        return _write(self._evening_file(name), evening.model_dump_json(), known)

    def evening_id(self, name: str) -> str:
        """Of the evening that a game belongs to."""
        first = name.rpartition(SEQUEL)[0]
        evening = self.stored_evening(first) if first else None
        games = [evening.game, *evening.earlier] if evening else []
        # Some file systems take a name in any case.
        return first if name.lower().removesuffix(".json") in map(str.lower, games) else name

    def evening_of(self, name: str, record: GameRecord) -> Evening:
        """For a record that came from elsewhere, its labels tell who sits where."""
        stored = self.stored_evening(self.evening_id(name))
        if stored and len(stored.chairs) == record.rules.num_players:
            return stored
        specs = seats_in(record)
        labels = [
            HUMAN if s == HUMAN else n for s, n in zip(specs, record.players or specs, strict=True)
        ]
        # Without its seating, a friend's seat is one more that names nobody on offer.
        players = ["a friend" if label == "friend" else label or PERSON for label in labels]
        return Evening(game=name, chairs=[Chair(player=player) for player in players])

    def remove(self, name: str) -> None:
        """An evening ends with its last game, and its links with it."""
        self.stamp(name)
        first, evening = name, None
        with suppress(limits.Refusal):
            evening = self.stored_evening(first := self.evening_id(name))
        self._file(name).unlink()
        if evening and evening.game != name:
            return
        evening = evening and evening.model_copy(deep=True)
        while evening and evening.earlier and not self.has(evening.game):
            evening.game = evening.earlier.popitem()[0]
        if evening and self.has(evening.game):
            self.save_evening(first, evening, self.evening_stamp(first))
        else:
            self._evening_file(first).unlink(missing_ok=True)

    def summaries(self, skip: int, count: int) -> list[dict[str, Any]]:
        """The newest first. Files that cannot be opened are listed with the cause."""
        times = {}
        for entry in os.scandir(self._folder):
            with suppress(FileNotFoundError, limits.Missing):
                name = entry.name.removesuffix(".json")
                if entry.name.lower().endswith(".json") and self.has(name):
                    times[name] = entry.stat().st_mtime_ns // 10**6
        newest = sorted(times, key=lambda name: (-times[name], name))[skip : skip + count]
        return [{"id": name, "saved": times[name]} | self.summary(name) for name in newest]

    def summary(self, name: str) -> dict[str, Any]:
        try:
            record, over = self.load(name)
            evening = self.evening_of(name, record)
        except (KorttiError, OSError) as error:
            return {"error": str(error)}
        return {
            "game": record.game.id,
            "title": record.game.title,
            "house_rules": house_rules_in_words(record.rules),
            "labels": record.players or [chair.label for chair in evening.chairs],
            "people": [seat for seat, chair in enumerate(evening.chairs) if chair.is_person],
            "has_friends": bool(evening.friends),
            "is_current": evening.game == name,
            "deals_over": len(over.deals) if over else 0,
            "deals": None if record.rules.is_open_ended else record.rules.deals_total,
            "moves": sum(len(deal.moves) for deal in record.deals),
            "finished": record.finished,
            "chips": record.chips,
        }


def _write(file: Path, text: str, known: Stamp | None) -> Stamp:
    try:
        return save_unless_changed(text, file, known)
    except Changed:
        raise limits.OutOfDate("the game has moved on in another program") from None


@lru_cache(256)
def _loaded(file: Path, _stamp: Stamp) -> Saved:
    record = record_from_json(read_bytes(file, limits.RECORD_BYTES))
    return Saved(record, finished_part(record))


@lru_cache(256)
def _evening_in(file: Path, _stamp: Stamp) -> Evening:
    """Callers share it, so one who would change it makes a copy."""
    try:
        return Evening.model_validate_json(file.read_bytes())
    except ValidationError:
        raise limits.Refusal(
            "the seating of this game is damaged, or from a newer kortti"
        ) from None
