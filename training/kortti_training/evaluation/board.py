"""Writing to TensorBoard, without PyTorch."""

import io
import itertools
import time
from pathlib import Path
from typing import Any, Self

from PIL import Image

from kortti.support.errors import printable
from kortti_training.evaluation.score import Score
from kortti_training.extras import require_extra


class Board:
    """A new event file in a folder. Writes are synchronous, so a full disk raises at once."""

    def __init__(self, folder: Path, forget_from: int | None = None) -> None:
        """TensorBoard drops what older files hold from the step `forget_from` on."""
        require_extra("Writing to TensorBoard", "tensorboard")
        from tensorboard.compat.proto import event_pb2, summary_pb2
        from tensorboard.summary.writer.record_writer import RecordWriter

        self._event, self._summary = event_pb2.Event, summary_pb2.Summary
        folder.mkdir(parents=True, exist_ok=True)
        # TensorBoard reads a folder's files in the order of their names.
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        self.path = folder / f"events.out.tfevents.{seconds}.{nanoseconds:09}.kortti"
        self._records = RecordWriter(self.path.open("xb"))
        self._write(file_version="brain.Event:2")
        if forget_from is not None:
            start = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
            for _ in range(2):  # TensorBoard takes a run's first START for its beginning.
                self._write(step=forget_from, session_log=start)

    @classmethod
    def in_new_run(cls, folder: Path) -> Self:
        """A board in `folder`, or else in `folder/2`, `folder/3` and so on.

        Within one run, TensorBoard drops a point when another comes at the same or a lower step,
        and stops reading a file when a newer one appears.
        """
        require_extra("Writing to TensorBoard", "tensorboard")
        run, numbers = folder, itertools.count(2)
        while True:
            try:
                run.mkdir(parents=run is folder)
            except FileExistsError:
                run = folder / str(next(numbers))
            else:
                return cls(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._records.close()

    def scalars(self, values: dict[str, float], step: int) -> None:
        summary = self._summary()
        for tag, value in values.items():
            summary.value.add(tag=printable(tag), simple_value=value)
        self._write(step=step, summary=summary)

    def score(self, tag: str, score: Score, step: int) -> None:
        """Log a score as `score/<tag>`, with its interval and its parts in groups of their own."""
        values = {
            f"score/{tag}": score.mean,
            f"score_interval/{tag}/low": score.ci95[0],
            f"score_interval/{tag}/high": score.ci95[1],
        }
        if len(score.by_deal) > 1:
            for name, part in score.by_deal.items():
                values[f"score_by_deal/{tag}/{name.replace(' ', '_')}"] = part.mean
        self.scalars(values, step)

    def text(self, tag: str, text: str, step: int) -> None:
        """Log text as a code block, so that TensorBoard reads none of it as Markdown or HTML."""
        from tensorboard.plugins.text.summary_v2 import text_pb

        block = "".join(f"    {printable(line)}\n" for line in text.rstrip("\n").split("\n"))
        self._write(step=step, summary=text_pb(printable(tag), block.encode()))

    def hparams(self, values: dict[str, Any], name: str) -> None:
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb

        self._write(summary=hparams_pb(values, printable(name)))

    def encoded_image(self, tag: str, data: bytes, step: int) -> None:
        """Log a PNG or an animated GIF."""
        width, height = Image.open(io.BytesIO(data)).size
        image = self._summary.Image(height=height, width=width, encoded_image_string=data)
        summary = self._summary(value=[self._summary.Value(tag=printable(tag), image=image)])
        self._write(step=step, summary=summary)

    def _write(self, **fields: Any) -> None:
        self._records.write(self._event(wall_time=time.time(), **fields).SerializeToString())
        self._records.flush()
