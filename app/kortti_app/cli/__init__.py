"""The `kortti` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from kortti import KorttiError, __version__
from kortti.engine.registry import game_names
from kortti.support.errors import printable
from kortti_app.cli.advise import advise, as_if_quoted
from kortti_app.cli.beliefs import beliefs
from kortti_app.cli.benchmark import benchmark
from kortti_app.cli.evaluate import evaluate
from kortti_app.cli.exploit import exploit
from kortti_app.cli.imitate import imitate
from kortti_app.cli.ladder import ladder
from kortti_app.cli.play import play
from kortti_app.cli.replay import replay
from kortti_app.cli.report import report
from kortti_app.cli.review import review
from kortti_app.cli.serve import serve
from kortti_app.cli.shared import KILLED_BY_SIGNAL
from kortti_app.cli.sweep import sweep
from kortti_app.cli.train import train
from kortti_app.output import guarded_streams
from kortti_training.runs.errors import Interrupted, TrainingError

RUN_FAILED = 1
USER_MISTAKE = 2


class _BareFlags:
    def get_params(self, ctx: Any) -> Any:
        params = super().get_params(ctx)  # type: ignore[misc]
        for flag in (param for param in params if getattr(param, "is_flag", False)):
            flag.metavar = ""  # Or help shows a type beside it, as if it took a value.
        return params


class _Group(_BareFlags, TyperGroup):
    pass


class _Command(_BareFlags, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        has_words_left = self.name == "advise" and self.make_parser(ctx).parse_args([*args])[1]
        return super().parse_args(ctx, as_if_quoted(args) if has_words_left else args)


app = typer.Typer(
    cls=_Group,
    help=f"Reinforcement learning in card games: {', '.join(game_names())}.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_FOR_RESEARCH = (train, imitate, sweep, report, beliefs, evaluate, benchmark, ladder, exploit)
for _command in (*_FOR_RESEARCH, play, serve, review, advise, replay):
    app.command("eval" if _command is evaluate else None, cls=_Command)(_command)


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
    pass


def _short_warning(message: Warning | str, *where: Any, **more: Any) -> str:
    return f"warning: {printable(message)}\n"


def main() -> None:
    # Imports make millions of objects that stay. Each collection, the last too, would read them.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    warnings.formatwarning = _short_warning
    with guarded_streams():
        try:
            try:
                app(prog_name="kortti")
            finally:
                print(end="", flush=True)  # A full disk is reported like any other mistake.
        except KorttiError as error:
            _fail(str(error))
        except TrainingError as error:
            _fail(str(error), RUN_FAILED)
        except Interrupted as stop:
            _tell(f"{stop}" + "; add --resume to go on" * (sys.argv[1:2] != ["imitate"]))
            sys.exit(KILLED_BY_SIGNAL + stop.signal_number)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _fail(message: str, status: int = USER_MISTAKE) -> None:
    _tell(f"error: {message}")
    sys.exit(status)
