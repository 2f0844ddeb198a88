"""`kortti benchmark`."""

from typing import Annotated

import typer

import kortti_training
from kortti_app.cli import shared


def benchmark(
    game_name: shared.GameName,
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=shared.SPEC_HELP)],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Play only this opponent of the set. Repeatable."),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(help="Against each opponent; the result says so.", show_default="the set's"),
    ] = None,
    cores: Annotated[
        int | None, typer.Option(help="For OpenSpiel's bots.", show_default="all that it may use")
    ] = None,
    tables: shared.TableFiles = None,
    as_json: shared.AsJson = False,
    network: shared.Networks = None,
) -> None:
    """Score a policy against the game's fixed opponents on fixed deals, to compare papers."""
    shared.check_files(tables)
    with shared.progress_bar("Playing") as progress:
        result = kortti_training.benchmark(
            game_name,
            policy,
            only=only,
            games=games,
            cores=cores,
            network=network,
            progress=progress,
        )
    if as_json:
        shared.print_json(result.to_dict())
    else:
        shared.print_table(result.table())
    for file in tables or ():
        result.table().save(file)
