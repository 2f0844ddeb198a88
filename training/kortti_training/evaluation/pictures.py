"""Drawing with Matplotlib, without a window."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kortti.support.errors import printable
from kortti_training.evaluation.export import checked_file, write_file
from kortti_training.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# As Matplotlib writes them. A paper that holds its figures has its name too, but not this start.
_BEGINNINGS = {
    "png": "(?s)\x89PNG.{0,256}Matplotlib",
    "svg": "(?s).{0,256}<(!DOCTYPE )?svg.{0,2048}Matplotlib",
    "pdf": "%PDF-1.4\n%\xac\xdc \xab\xba",
}


def new_figure(
    draw: Callable[["Axes"], None],
    inches: tuple[float, float],
    file: str | os.PathLike[str] | None = None,
) -> "Figure":
    """`draw` must pass users' text through `literal`. Labels that they set later may have maths."""
    require_extra("Drawing", "matplotlib")
    # A notebook's shell names a backend that may be missing here, and then the import fails.
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        import matplotlib

        os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams.update({"backend": backend})
    from matplotlib import rc_context

    from kortti_training.evaluation.figure import PaperFigure

    with rc_context({"text.parse_math": True, "text.usetex": False}):
        draw((figure := PaperFigure(inches)).add_subplot())
    if file is not None:
        path, kind = plot_file(file)
        write_file(path, encoded(figure, kind))
    return figure


def literal(text: str) -> str:
    """Text that Matplotlib shows as it is. Its lines stay lines."""
    return "\n".join(map(printable, text.split("\n"))).replace("$", r"\$")


def encoded(figure: "Figure", kind: str) -> bytes:
    figure.savefig(file := io.BytesIO(), format=kind, dpi=150)
    return file.getvalue()


def plot_file(file: str | os.PathLike[str]) -> tuple[Path, str]:
    require_extra("Drawing", "matplotlib")
    return checked_file(file, "plot", _BEGINNINGS)
