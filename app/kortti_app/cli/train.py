"""`kortti train`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kortti_training
from kortti_app.cli import shared
from kortti_app.cli.allocator import keep_freed_memory
from kortti_app.cli.training_display import training_display
from kortti_training.config.typed import parse_settings

if TYPE_CHECKING:
    from kortti_training.runs.trainer import Result

CONFIG_HELP = (
    "A TOML file, a run folder, or a shipped config: quickstart, davoserjazz, fan_tan or newmarket."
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
) -> None:
    """Train an agent by PPO self-play."""
    flags = {"minutes": minutes, "seed": seed, "threads": threads, "start_from": start_from}
    settings = parse_settings(changes or [], "--set")
    settings |= {key: value for key, value in flags.items() if value is not None}
    run = kortti_training.train
    keep_freed_memory()
    with training_display() as show:
        result = run(
            config, out, settings=settings, opponents=opponent or [], resume=resume, on_status=show
        )
    if result.scores:
        _report(result)


def _report(result: "Result") -> None:
    say = shared.console().print
    say(f"Trained on {result.decisions:,} decisions in {result.seconds / 60:.1f} minutes.")
    say(f"Best checkpoint: {result.best}")
    for players, score in result.scores.items():
        say(
            f"Score against {result.config.evaluation.against}, {players} players: "
            f"{shared.figure(score)} chips an episode (95 % interval, {score.games:,} fresh games)"
        )
    say(f"See the curves: {shlex.join([_tensorboard(), '--logdir', str(result.folder)])}")


def _tensorboard() -> str:
    """The command as it can be typed, also if this environment is not activated."""
    beside_python = shutil.which("tensorboard", path=Path(sys.executable).parent)
    if beside_python in (None, shutil.which("tensorboard")):
        return "tensorboard"
    path = Path(str(beside_python))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
