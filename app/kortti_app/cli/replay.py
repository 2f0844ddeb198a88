"""`kortti replay`."""

from pathlib import Path
from typing import Annotated

import typer

from kortti import KorttiError
from kortti_app.cli import shared


def replay(
    file: Annotated[Path, shared.path_argument(metavar="FILE", help="A record, as JSON.")],
    seat: Annotated[
        int | None, typer.Option(help="Show only what this seat saw.", show_default="all hands")
    ] = None,
    deal: Annotated[int | None, typer.Option(help="Show only this deal, counted from 1.")] = None,
    step: Annotated[
        bool, typer.Option("--step", help="Show the table after every move, and wait for Enter.")
    ] = False,
    gif: Annotated[
        Path | None, shared.path_option(metavar="FILE", help="Write an animated GIF instead.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the GIF if it exists.")
    ] = False,
    game: shared.GameOfRecord = None,
) -> None:
    """Show a recorded game again, or write it as a GIF."""
    from kortti.records import record_gif
    from kortti.records.steps import checked_deal
    from kortti.records.targets import free_path, write_file
    from kortti.render import checked_seat
    from kortti_app.terminal.playback import show_record

    record = shared.record_in(file, game)
    seat, deal = checked_seat(seat, record.rules, "--seat"), checked_deal(record, deal, "--deal")
    if gif is None:
        show_record(record, seat, deal, step)
        return
    if step:
        raise KorttiError("--step shows the game in the terminal, so it does not go with --gif")
    if free_path(gif, overwrite=True) == file.resolve():
        raise KorttiError(f"--gif names the record itself, {file}; choose another name")
    target = free_path(gif, overwrite, how="add --overwrite")
    write_file(target, record_gif(record, seat, deal=deal), overwrite)
    shared.console().print(f"Wrote {gif}")
