"""Runs in TensorBoard's HParams view."""

import hashlib
import os
from pathlib import Path

from kortti.support.errors import printable
from kortti_training.config.settings import Settings
from kortti_training.evaluation.board import Board
from kortti_training.experiments.stored import Run, shown


class HParams:
    """Each run gets a folder apart: TensorBoard stops reading a file when a newer one appears."""

    def __init__(self, logdir: Path, settings: list[Settings]) -> None:
        self._logdir = logdir
        # TensorBoard needs a column to be of one type, and sees no difference in a missing value.
        self._texts = {
            key
            for key in {key for each in settings for key in each}
            if (types := {type(each.get(key)) for each in settings}) != {bool}
            and types - {int, float}
        }

    def write(self, run: Run) -> None:
        folder, home = Path(os.path.realpath(run.folder)), os.path.realpath(self._logdir)
        if folder.parent.is_relative_to(home):
            name = folder.relative_to(home).as_posix()
        else:
            name = f"{folder.name[:100]}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]}"
        values = {
            printable(key): value
            if isinstance(value := run.settings.get(key), int | float) and key not in self._texts
            else printable(shown(value))
            for key in self._texts | run.settings.keys()
        }
        with Board(self._logdir / "hparams" / name) as trial:
            trial.hparams(values | {"seed": run.seed}, name)
            trial.scalars({"final_score": run.mean}, run.decisions)
        for file in trial.path.parent.glob("events.out.tfevents.*.kortti"):
            if file.name < trial.path.name:
                file.unlink(missing_ok=True)
