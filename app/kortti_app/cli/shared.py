"""Arguments and output that several commands have."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from kortti.engine.registry import UnknownGameError, game_names, game_of, name_of
from kortti.support.errors import KorttiError, printable
from kortti.support.files import typed_path
from kortti_app.output import console as console
from kortti_app.output import print_json as print_json
from kortti_training.config.typed import parse_settings, rules_from

if TYPE_CHECKING:
    from kortti.engine.game import Game
    from kortti.engine.options import Rules
    from kortti.records import GameRecord
    from kortti_training.evaluation.board import Board
    from kortti_training.evaluation.export import Table
    from kortti_training.evaluation.score import Estimate

KILLED_BY_SIGNAL = 128
SPEC_HELP = "random, tips, search[:N], think[:N], pretrained, a checkpoint's path or FILE.py:NAME."


path_option = partial(typer.Option, parser=typed_path)
path_argument = partial(typer.Argument, parser=typed_path)

GAME_HELP = f"{', '.join(game_names())} or FILE.py:GAME."
GameName = Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP)]
GameOfRecord = Annotated[
    str | None,
    typer.Option("--game", metavar="FILE.py:GAME", help="The record's game, if it is your own."),
]
Players = Annotated[
    int | None, typer.Option(help="Seats at the table.", show_default="the game's usual number")
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPEC", help=f"{SPEC_HELP} Give it once, or once for each other seat, clockwise."
    ),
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
    Path | None, path_option("--out", metavar="DIR", help="The run folder; by default under runs/.")
]
Threads = Annotated[int | None, typer.Option(help="CPU threads of each rank.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with DIR's run, or begin it.")]
Logdir = Annotated[
    Path | None, path_option(metavar="DIR", help="Also write to TensorBoard, in this folder.")
]
Repeats = Annotated[
    int, typer.Option(help="Variations that the control plays of each deal and each departure.")
]
TableFiles = Annotated[
    list[Path] | None,
    path_option("--table", metavar="FILE", help="Write the table: .csv, .md or .tex. Repeatable."),
]
PlotFile = Annotated[
    Path | None, path_option("--plot", metavar="FILE", help="Draw it: .png, .svg or .pdf.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def game_and_rules(
    name: str, players: int | None, house_rules: list[str] | None
) -> "tuple[Game, Rules]":
    game = game_of(name)
    rules = rules_from(game, players, parse_settings(house_rules or [], "--rule"))
    if players not in (None, rules.num_players):
        raise KorttiError(f"--players {players} contradicts --rule num_players={rules.num_players}")
    return game, rules


def record_in(file: Path, game_name: str | None, flag: str = "--game") -> "GameRecord":
    from kortti.records import load_record

    game = None if game_name is None else game_of(game_name)
    try:
        record = load_record(file)
    except UnknownGameError as error:
        raise KorttiError(
            f"{error}. A record never imports code: name a game of your own as {flag} FILE.py:GAME"
        ) from None
    if game not in (None, record.game):
        raise KorttiError(f"the saved game is {name_of(record.game)}, not {game_name}")
    return record


def opponents(against: list[str] | None, rules: "Rules", seats: int = 0) -> list[str]:
    seats = seats or rules.num_players - 1
    if against and len(against) not in (1, seats):
        each = f", or once for each of the {seats} other seats" if seats > 1 else ""
        raise KorttiError(f"--against is given {len(against)} times; give it once{each}")
    return against or []


def table_tag(rules: "Rules") -> str:
    """A table's part of a TensorBoard tag."""
    house_rules = (f",{name}={value}" for name, value in rules.house_rules().items())
    return f"{rules.num_players}_players{''.join(house_rules)}".replace(" ", "")


def figure(estimate: "Estimate | Table") -> str:
    """Means and their margins, in characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return str(estimate) if "±".encode(encoding, "ignore") else str(estimate).replace("±", "+/-")


def columns(rows: list[list[str]]) -> list[str]:
    """Plain lines, because a table that is fitted to the terminal would cut figures short."""
    rows = [list(map(printable, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def print_table(table: "Table") -> None:
    console().print(*figure(table).split("\n"), sep="\n")


def check_files(tables: list[Path] | None, plot: Path | None = None) -> None:
    """Before a long match, so that a bad name is known at once."""
    from kortti_training.evaluation.export import table_file
    from kortti_training.evaluation.pictures import plot_file

    for file in tables or ():
        table_file(file)
    if plot:
        plot_file(plot)


def open_board(logdir: Path | None, name: str) -> "AbstractContextManager[Board | None]":
    """Open it before a long match, so that a bad folder is known at once."""
    from kortti_training.evaluation.board import Board

    return nullcontext() if logdir is None else Board.in_new_run(logdir / name)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that moves a bar, which only a terminal shows."""
    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
