"""Drawing with matplotlib, without a window."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from kortti_training.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def picture(draw: Callable[["Axes"], None], inches: tuple[float, float], kind: str) -> bytes:
    require_extra("Drawing", "matplotlib")
    # A notebook's shell names a backend that may be missing here, and then the import fails.
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        import matplotlib

        os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams.update({"backend": backend})
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}):
        draw((figure := Figure(inches)).add_subplot())
        figure.savefig(file, format=kind, dpi=150, bbox_inches="tight")
    return file.getvalue()
