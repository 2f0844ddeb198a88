"""Importing this imports Matplotlib, so ask `pictures.new_figure` for one."""

from typing import Any

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


class PaperFigure(Figure):
    """Whoever saves it gets the whole legend, and no Type 3 fonts, which publishers refuse."""

    def savefig(self, fname: Any, **how: Any) -> None:
        settings: dict[Any, Any] = {"savefig.bbox": "tight", "svg.fonttype": "none"}
        if not isinstance(fname, PdfPages):  # That embeds its fonts later, by the caller's setting.
            settings |= {"pdf.fonttype": 42, "ps.fonttype": 42}
        with rc_context(settings):
            super().savefig(fname, **how)
