"""Keeping the record of a game on disk while it is being played."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from kortti.core.errors import KorttiError
from kortti.records import GameRecord, record_to_json, save_record
from kortti.records.targets import free_path
from kortti_app.terminal.screen import Screen


class Keeper:
    def __init__(self, screen: Screen, record: Callable[[], GameRecord]) -> None:
        self._screen, self._record = screen, record
        self._failing = False
        self.path: Path | None = None

    def start(self, path: Path, overwrite: bool = False) -> None:
        """Write the file at once, so that a bad path is known before any more is played."""
        target = free_path(path, overwrite, how="start with --overwrite")
        save_record(self._record(), target, overwrite)
        self.path, self._failing = target, False

    def update(self) -> None:
        if self.path is None:
            return
        try:
            save_record(self._record(), self.path, overwrite=True)
        except KorttiError as error:
            if not self._failing:
                self._screen.show(f"Warning: {error}. Type save FILE to use another file.")
            self._failing = True
        else:
            self._failing = False

    def finish(self) -> None:
        """Save for the last time: to the chosen file, a temporary one, or else the screen."""
        self.update()
        if self._failing:
            try:
                handle, name = tempfile.mkstemp(".json", "kortti-record-")
                os.close(handle)
                save_record(self._record(), name, overwrite=True)
            except (OSError, KorttiError):
                self._screen.show("No file can be written, so here is the record:")
                self._screen.show(*record_to_json(self._record()).splitlines())
                return
            self.path = Path(name)
        if self.path:
            self._screen.show(f"The record is in {self.path}")
