"""A report's curves as a picture."""

import os
import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kortti.compiling.compiled import Array
from kortti.support.errors import KorttiError, printable
from kortti.support.files import write_atomically
from kortti_training.evaluation.pictures import picture
from kortti_training.evaluation.score import Estimate
from kortti_training.experiments.intervals import deal_margin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from kortti_training.experiments.comparison import Group, Report

_BEGINNINGS = {"png": (b"\x89PNG",), "pdf": (b"%PDF",), "svg": (b"<svg", b"<!DOCTYPE svg")}
_MOST_GROUPS, _COLOURS = 20, 10
_LABEL_WIDTH, _LABEL_LINES = 100, 4


def plot(report: "Report", path: Path) -> None:
    kind = _kind_of(path)
    curves = [(group, *found) for group in report.groups if (found := _curves(group))]
    if not curves:
        raise KorttiError("no finished run has a curve to plot")
    if len(curves) > _MOST_GROUPS:
        warnings.warn(f"the plot has the best {_MOST_GROUPS} of {len(curves)} groups", stacklevel=3)

    def draw(axes: "Axes") -> None:
        from matplotlib.ticker import EngFormatter

        for number, (group, steps, scores) in enumerate(curves[:_MOST_GROUPS]):
            colour, style = f"C{number % _COLOURS}", "-" if number < _COLOURS else "--"
            seeds = f"{len(scores)} seeds" if len(scores) > 1 else "1 seed, no band"
            label = f"{number + 1}. {_wrapped(group.label or 'all runs')}  ({seeds})"
            marker = "o" if len(steps) == 1 else ""
            axes.plot(steps, scores.mean(0), color=colour, ls=style, marker=marker, label=label)
            if len(scores) > 1:
                luck = deal_margin(group.runs) * group.runs[0].curve_luck
                margins = np.hypot([Estimate.of(column).margin for column in scores.T], luck)
                low, high = scores.mean(0) - margins, scores.mean(0) + margins
                axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
        axes.set_title(_wrapped(report.title), loc="left")
        axes.set(xlabel="Decisions trained on", ylabel="Mean score, with its 95 % band")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.14), frameon=False, borderaxespad=0)

    data = picture(draw, (8, 4.5), kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)


def _kind_of(path: Path) -> str:
    kind = path.suffix[1:].lower()
    if kind not in _BEGINNINGS:
        raise KorttiError(f"a plot's name must end in .png, .svg or .pdf, unlike {path}")
    if os.path.exists(path):
        start = b"no file"
        if os.path.isfile(path):
            with path.open("rb") as file:
                start = file.read(256)
        if start and not any(mark in start for mark in _BEGINNINGS[kind]):
            raise KorttiError(f"{path} exists and is no {kind.upper()} file: choose another name")
    return kind


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _LABEL_WIDTH, max_lines=_LABEL_LINES, placeholder=" …")


def _curves(group: "Group") -> tuple[Array, Array] | None:
    """Steps, and scores [seeds, steps]. Seeds are scored at slightly different steps."""
    curves = []
    for run in group.runs:
        try:
            curves.append(run.curve())
        except KorttiError as error:
            warnings.warn(f"the plot leaves out a run: {error}", stacklevel=2)
    if not curves:
        return None
    curves.sort(key=len, reverse=True)
    end = min(map(max, curves))
    start = min(max(map(min, curves)), end)
    steps = np.unique(np.clip([float(step) for step in curves[0]], start, end))
    return steps, np.array([np.interp(steps, list(c), list(c.values())) for c in curves])
