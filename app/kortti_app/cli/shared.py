"""Arguments and output that several commands have."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from kortti.core.errors import KorttiError
from kortti.core.registry import find_game, game_names
from kortti_training.config.typed import parse_settings, rules_from

if TYPE_CHECKING:
    from kortti.core.game import Game
    from kortti.core.options import Rules
    from kortti_training.evaluation.board import Board
    from kortti_training.evaluation.score import Estimate

DEFAULT_PLAYERS = 4
SPEC_HELP = "random, tips, search, search:N, pretrained, a checkpoint's path or FILE.py:NAME."


def _from_home(path: Path | None) -> Path | None:
    """The shell leaves the tilde in `--out=~/run`."""
    return None if path is None else Path(os.path.expanduser(path))


GameName = Annotated[str, typer.Argument(metavar="GAME", help=", ".join(game_names()) + ".")]
Players = Annotated[
    int | None, typer.Option(help="Seats at the table.", show_default="the game's usual number")
]
Networks = Annotated[
    list[str] | None,
    typer.Option(
        "--network", metavar="FILE.py:CLASS", help="Opens the checkpoints of your own network."
    ),
]
Seed = Annotated[int, typer.Option(help="Fixes the deals and every random choice.")]
HouseRules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="KEY=VALUE", help="A house rule, such as ace_low=true."),
]
ConfigChanges = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a config key, such as ppo.epochs=2."),
]
RunFolder = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", callback=_from_home, help="The run folder; by default under runs/."
    ),
]
Threads = Annotated[int | None, typer.Option(help="CPU threads of each rank.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")]
Logdir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", callback=_from_home, help="Also write to TensorBoard, in this folder."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is, and never folds a path."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def game_and_rules(
    name: str, players: int | None, house_rules: list[str] | None
) -> "tuple[Game, Rules]":
    game = find_game(name)
    rules = rules_from(game, players, parse_settings(house_rules or [], "--rule"))
    if players not in (None, rules.num_players):
        raise KorttiError(f"--players {players} contradicts --rule num_players={rules.num_players}")
    return game, rules


def figure(estimate: "Estimate") -> str:
    """A mean and its margin, in characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return str(estimate) if "±".encode(encoding, "ignore") else str(estimate).replace("±", "+/-")


def open_board(logdir: Path | None, name: str) -> "AbstractContextManager[Board | None]":
    """Open it before a long match, so that a bad folder is known at once."""
    from kortti_training.evaluation.board import Board

    return nullcontext() if logdir is None else Board(logdir / name)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that moves a bar, which only a terminal shows."""
    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
