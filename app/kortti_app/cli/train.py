"""`kortti train`."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kortti_training
from kortti.engine.registry import name_of
from kortti_app.cli import shared
from kortti_app.cli.training import settings_from, training_display
from kortti_training.runs.allocator import keep_freed_memory

if TYPE_CHECKING:
    from kortti_training.runs.results import Result

CONFIG_HELP = (
    "A TOML file, a run folder, a shipped config such as quickstart, a game's name or FILE.py:GAME."
)


def train(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help=CONFIG_HELP)],
    out: shared.RunFolder = None,
    minutes: Annotated[float | None, typer.Option(help="The whole run's budget.")] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the config's seed.")] = None,
    threads: shared.Threads = None,
    opponent: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Also train against this policy.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="CHECKPOINT", help="Begin with these weights.")
    ] = None,
    changes: shared.ConfigChanges = None,
    resume: shared.Resume = False,
    network: shared.Networks = None,
    as_json: shared.AsJson = False,
) -> None:
    """Train an agent by PPO self-play."""
    flags = {"minutes": minutes, "seed": seed, "threads": threads, "start_from": start_from}
    settings = settings_from(changes, flags | {"opponents.networks": network or None})
    keep_freed_memory()
    with training_display() as display:
        result = kortti_training.train(
            config, out, settings=settings, opponents=opponent or [], resume=resume, **display
        )
    if result.scores and as_json:
        shared.print_json(result.to_dict())
    elif result.scores:
        _report(result)


def _report(result: "Result") -> None:
    say = shared.console().print
    say(f"Trained on {result.decisions:,} decisions in {result.seconds / 60:.1f} minutes.")
    say(f"Best checkpoint: {result.best}")
    if not result.best_decisions:
        say(
            "That is the untouched start: no evaluation during training beat it. The trained "
            "weights are in latest.safetensors."
        )
    for players, score in result.scores.items():
        say(
            f"Score against {result.config.evaluation.against}, {players} players: "
            f"{shared.figure(score)} chips an episode (95 % interval, {score.games:,} fresh games)"
        )
    say(f"See the curves: {_typed('tensorboard', '--logdir', result.folder)}")
    say(f"Play against it: {_typed('kortti', 'play', *_at_its_table(result))}")


def _at_its_table(result: "Result") -> Iterator[object]:
    config, game = result.config, result.config.played_game()
    usual = game.options.from_options({}).num_players
    rules = min(config.table_rules(), key=lambda each: each.num_players != usual)
    yield from (name_of(game), "--against", result.folder)
    yield from ("--players", rules.num_players) * (rules.num_players != usual)
    yield from ("--network", config.network.kind) * config.network.is_own
    for name, value in rules.house_rules().items():
        yield from ("--rule", f"{name}={json.dumps(value)}")


def _typed(program: str, *arguments: object) -> str:
    """A command as it can be typed, also if this environment is not activated."""
    beside_python = shutil.which(program, path=Path(sys.executable).parent)
    if beside_python and beside_python != shutil.which(program):
        program = beside_python.removeprefix(f"{Path.cwd()}{os.sep}")
    return shlex.join([program, *map(str, arguments)])
