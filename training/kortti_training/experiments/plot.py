"""A report's curves as a figure."""

import os
import textwrap
import warnings
from typing import TYPE_CHECKING

from kortti.support.errors import KorttiError, printable
from kortti_training.evaluation.pictures import literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from kortti_training.experiments.comparison import Report

_MOST_GROUPS, _COLOURS = 20, 10
_LABEL_WIDTH, _LABEL_LINES = 100, 4


def plot(report: "Report", file: str | os.PathLike[str] | None) -> "Figure":
    curves = [(n, group.label, c) for n, group in enumerate(report.groups, 1) if (c := group.curve)]
    if not curves:
        raise KorttiError("no finished run has a curve to plot")
    if len(curves) > _MOST_GROUPS:
        warnings.warn(f"the plot has the best {_MOST_GROUPS} of {len(curves)} groups", stacklevel=3)
    del curves[_MOST_GROUPS:]

    def draw(axes: "Axes") -> None:
        from matplotlib.ticker import EngFormatter

        for index, (place, name, curve) in enumerate(curves):
            seeds = "1 seed, no band" if curve.ci95 is None else f"{len(curve.seeds)} seeds"
            axes.plot(
                curve.decisions,
                curve.mean,
                color=f"C{index % _COLOURS}",
                linestyle="-" if index < _COLOURS else "--",
                marker="o" if len(curve.decisions) == 1 else "",
                # The place comes first, since a legend leaves out a label that begins with _.
                label=f"{place}. {_wrapped(name or 'all runs')}  ({seeds})",
            )
        # After all the lines, which `axes.legend(labels)` then gives the labels to.
        for line, (_, _, curve) in zip([*axes.lines], curves, strict=True):
            if curve.ci95 is not None:
                low, high = curve.ci95.T
                axes.fill_between(
                    curve.decisions, low, high, color=line.get_color(), alpha=0.18, linewidth=0
                )
        axes.set_title(_wrapped(report.title))
        axes.set(xlabel="Decisions trained on", ylabel="Mean score, with its 95 % band")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        # Its distance is in letters, so it clears the axis at any size of the figure.
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False, borderaxespad=4)

    return new_figure(draw, (8, 4.5), file)


def _wrapped(text: str) -> str:
    lines = textwrap.fill(printable(text), _LABEL_WIDTH, max_lines=_LABEL_LINES, placeholder=" …")
    return literal(lines)
