"""`kortti report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import kortti_training
from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_training.experiments.comparison import Report

_MOST_NOT_BEGUN = 5


def report(
    folders: Annotated[
        list[Path], shared.path_argument(metavar="DIR...", help="Sweeps, runs, or folders of them.")
    ],
    plot: Annotated[
        Path | None, shared.path_option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")
    ] = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
) -> None:
    """Compare runs, with intervals over seeds and deals."""
    result = kortti_training.report(*folders)
    show(result, as_json)
    if plot:
        result.plot(plot)
    if logdir:
        result.write_hparams(logdir)


def show(result: "Report", as_json: bool) -> None:
    from kortti_training.experiments.stored import NOT_BEGUN

    if as_json:
        shared.print_json(result.to_dict())
    else:
        shared.console().print(*_table(result), sep="\n")
    say = shared.console(stderr=True).print
    not_begun = [run for run in result.left_out if run.status == NOT_BEGUN]
    for run in [r for r in result.left_out if r.status != NOT_BEGUN] + not_begun[:_MOST_NOT_BEGUN]:
        say(f"left out, {run.status}: {run.folder}: {run.reason}")
    if more := len(not_begun[_MOST_NOT_BEGUN:]):
        say(f"left out, {NOT_BEGUN}: {more:,} more, which --json names")
    for warning in result.warnings:
        say(f"warning: {warning}")


def _table(result: "Report") -> list[str]:
    if not result.groups:
        return ["No run has a result."]
    rows = [["Score", "Minus the best", "Seeds"]]
    for group in result.groups:
        score = shared.figure(group.estimate) if group.estimate else f"{group.mean:+z.2f}"
        gap = shared.figure(group.minus_best) if group.minus_best else "-"
        rows.append([score, gap, str(group.seeds)])
    # The settings come last, since they can be of any length.
    labels = ["Settings", *(group.label or "all runs" for group in result.groups)]
    lines = [f"{result.title} (95 % intervals over seeds and deals)", ""]
    lines += map("{}  {}".format, shared.columns(rows), labels)
    if any(group.ci95 is None for group in result.groups):
        lines += ["", "A single seed has no interval over seeds."]
    return lines
