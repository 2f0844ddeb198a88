"""Keeping the record of a game on disk while it is being played."""

import shlex
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kortti.engine.registry import spec_of
from kortti.records import GameRecord, record_to_json, save_record
from kortti.records.targets import free_path
from kortti_app.saving import Changed, Stamp, games_folder, new_name, save_game, stamp_of
from kortti_app.terminal.screen import Screen


class Keeper:
    """Without a file that it can write, it starts one among the browser's games."""

    def __init__(self, screen: Screen, record: Callable[[], GameRecord]) -> None:
        self._screen, self._record = screen, record
        self.path: Path | None = None
        self._stamp: Stamp | None = None
        self._saved: GameRecord | None = None

    def start(self, path: Path, overwrite: bool = False) -> None:
        """Write the file at once, so that a bad path is known before any more is played."""
        target, record = free_path(path, overwrite, how="start with --overwrite"), self._record()
        save_record(record, target, overwrite)
        self.follow(target, stamp_of(target), record)

    def follow(self, path: Path, stamp: Stamp | None, saved: GameRecord) -> None:
        """Go on in a file that holds `saved`."""
        self.path, self._stamp, self._saved = path, stamp, saved

    def update(self) -> None:
        if (record := self._record()) == self._saved:
            return None
        trouble = None
        if self.path:
            try:
                return self.follow(self.path, save_game(record, self.path, self._stamp), record)
            except Changed as error:
                trouble = f"{error}, and stays as it is"
            except OSError as error:
                trouble = f"cannot write {self.path}: {error.strerror}"
        self.path = None
        for folder in (games_folder, tempfile.gettempdir):
            with suppress(OSError):
                path = Path(folder(), f"{new_name(record)}.json")
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.follow(path, save_game(record, path, None), record)
                break
        if trouble:
            sequel = f"This game goes on in {self.path}" if self.path else "Type save FILE."
            self._screen.show(f"Warning: {trouble}. {sequel}")
        return None

    def finish(self) -> None:
        """Save for the last time, and say where."""
        if self.path and not self._is_intact(self.path):
            self._saved = None
        self.update()
        if self.path is None:
            self._screen.show("No file can be written, so here is the record:")
            self._screen.show(*record_to_json(self._record()).splitlines())
            return
        if not self._record().finished:
            game = self._record().game
            words = [*[spec_of(game)] * (spec_of(game) != game.id), "--resume", str(self.path)]
            self._screen.show(f"To go on: kortti play {shlex.join(words)}")
        self._screen.show(f"The record is in {self.path}")

    def _is_intact(self, path: Path) -> bool:
        with suppress(OSError):
            return stamp_of(path) == self._stamp
        return False
