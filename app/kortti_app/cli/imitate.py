"""`kortti imitate`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from kortti_app.cli import shared
from kortti_app.cli.training import settings_from, table_flags
from kortti_training.extras import require_training
from kortti_training.runs.allocator import keep_freed_memory


def imitate(
    game_name: shared.GameName,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Policies, or records and folders of them."),
    ],
    out: Annotated[Path, shared.path_option(metavar="DIR", help="A new folder for the network.")],
    minutes: Annotated[float | None, typer.Option(help="The budget; 2 by default.")] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Learn only from this label's seats.")
    ] = None,
    players: shared.Players = None,
    rule: shared.HouseRules = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the weights and the deals.")] = None,
    threads: shared.Threads = None,
    changes: shared.ConfigChanges = None,
    network: shared.Networks = None,
    as_json: shared.AsJson = False,
) -> None:
    """Train a network to play like a policy, or like the players in records."""
    require_training()
    from kortti_training.imitation import imitating

    game, rules = shared.game_and_rules(game_name, players, rule)
    flags: dict[str, Any] = {"minutes": minutes, "seed": seed, "threads": threads}
    flags |= {"opponents.networks": network or None} | table_flags(rules, players, rule)
    settings = settings_from(changes, flags)
    keep_freed_memory()
    with shared.progress_bar("Learning") as progress:
        result = imitating.imitate(
            game, sources, out, settings=settings, players=player or (), progress=progress
        )
    if as_json:
        shared.print_json(dataclasses.asdict(result) | {"checkpoint": str(result.checkpoint)})
        return
    say = shared.console().print
    say(f"Agreement on held-out games: {result.agreement:.1%} of {result.held_out:,} choices.")
    say(f"Learned from {result.decisions:,} decisions: {result.checkpoint}")
