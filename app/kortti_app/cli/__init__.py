"""The `kortti` command. Each command imports what it needs when it runs, so help is quick."""

import sys
import warnings
from typing import Annotated, Any

import typer

from kortti import KorttiError, __version__
from kortti_app.cli.evaluate import evaluate
from kortti_app.cli.exploit import exploit
from kortti_app.cli.ladder import ladder
from kortti_app.cli.play import play
from kortti_app.cli.replay import replay
from kortti_app.cli.train import train
from kortti_training.runs.errors import Interrupted, TrainingError

RUN_FAILED = 1
USER_MISTAKE = 2
KILLED_BY_SIGNAL = 128

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(train)
app.command("eval")(evaluate)
app.command("ladder")(ladder)
app.command()(exploit)
app.command("play")(play)
app.command("replay")(replay)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kortti {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Reinforcement learning in card games: Davoserjazz, Fan-Tan and Newmarket."""


def _short_warning(message: Warning | str, *where: Any, **more: Any) -> str:
    return f"warning: {message}\n"


def main() -> None:
    warnings.formatwarning = _short_warning
    for stream in (sys.stdout, sys.stderr):  # Not every terminal has suit symbols.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="kortti")
    except KorttiError as error:
        _fail(str(error))
    except TrainingError as error:
        _fail(str(error), RUN_FAILED)
    except Interrupted as stop:
        print(f"{stop}; add --resume to go on", file=sys.stderr)
        sys.exit(KILLED_BY_SIGNAL + stop.signal_number)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = USER_MISTAKE) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
