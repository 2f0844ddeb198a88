"""Arguments and output that several commands have."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from kortti.catalogue import GAME_NAMES, find_game
from kortti_training.settings import parse_settings, rules_from

if TYPE_CHECKING:
    from kortti.game import Game
    from kortti.games.options import Rules

SPEC_HELP = "random, tips, search, search:N, pretrained or the path of a checkpoint."

GameName = Annotated[str, typer.Argument(metavar="GAME", help=", ".join(GAME_NAMES) + ".")]
Players = Annotated[int, typer.Option(help="Seats at the table, 3 to 7.")]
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
    typer.Option("--out", metavar="DIR", help="The run folder; by default under runs/."),
]
Threads = Annotated[int | None, typer.Option(help="CPU threads of each rank.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")]
Logdir = Annotated[Path | None, typer.Option(help="Also write to TensorBoard, in this folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is, and never folds a path."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def game_and_rules(name: str, players: int, house_rules: list[str] | None) -> "tuple[Game, Rules]":
    game = find_game(name)
    return game, rules_from(game, players, parse_settings(house_rules or [], "--rule"))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that moves a bar, which only a terminal shows."""
    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
