"""`kortti report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kortti_training
from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_training.experiments.comparison import Group, Report

_MOST_NOT_BEGUN = 5


def report(
    folders: Annotated[
        list[Path], shared.path_argument(metavar="DIR...", help="Sweeps, runs, or folders of them.")
    ],
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Give differences from the group with these settings, or in this folder.",
            show_default="the best",
        ),
    ] = None,
    tables: shared.TableFiles = None,
    plot: shared.PlotFile = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
) -> None:
    """Compare runs, with intervals over seeds and deals."""
    shared.check_files(tables, plot)
    result = kortti_training.report(*folders)
    base = result.group(" ".join(baseline)) if baseline else None
    show(result, as_json, base)
    for file in tables or ():
        result.table(base).save(file)
    if plot:
        result.plot(plot)
    if logdir:
        result.write_hparams(logdir)


def show(result: "Report", as_json: bool, baseline: "Group | None" = None) -> None:
    from kortti_training.experiments.stored import NOT_BEGUN

    if as_json:
        shared.print_json(result.to_dict(baseline))
    elif result.groups:  # The settings come last, since they can be of any length.
        shared.print_table(result.table(baseline, by_key=False))
    else:
        shared.console().print("No run has a result.")
    say = shared.console(stderr=True).print
    not_begun = [run for run in result.left_out if run.status == NOT_BEGUN]
    for run in [r for r in result.left_out if r.status != NOT_BEGUN] + not_begun[:_MOST_NOT_BEGUN]:
        say(f"left out, {run.status}: {run.folder}: {run.reason}")
    if more := len(not_begun[_MOST_NOT_BEGUN:]):
        say(f"left out, {NOT_BEGUN}: {more:,} more, which --json names")
    for warning in result.warnings:
        say(f"warning: {warning}")
