"""`kortti review`."""

import os
import shlex
import sys
import warnings
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kortti import KorttiError
from kortti.engine.registry import game_of
from kortti_app.cli import shared
from kortti_app.cli.advise import Adviser, Effort, show

if TYPE_CHECKING:
    from kortti_app.analysis import Review
    from kortti_app.analysis.standings import Figure, Standing

_USUAL_THREADS = 4  # More only queue up for the interpreter.


def review(
    file: Annotated[
        Path, shared.path_argument(metavar="RECORD", help="A record, as JSON, or a folder of them.")
    ],
    seat: Annotated[
        int | None, typer.Option(help="The seat whose choices are rated, from 0.", show_default="0")
    ] = None,
    top: Annotated[int, typer.Option(min=0, help="List so many of the costliest moves.")] = 10,
    adviser: Adviser = None,
    network: shared.Networks = None,
    effort: Effort = 1.0,
    threads: Annotated[
        int | None, typer.Option(help="CPU threads.", show_default="the cores, up to 4")
    ] = None,
    seed: shared.Seed = 0,
    as_json: shared.AsJson = False,
    game: shared.GameOfRecord = None,
) -> None:
    """Rate a seat's choices in a recorded game, in chips, or every player's in a folder."""
    import loky

    from kortti.engine.options import whole_number
    from kortti_app import analysis

    threads = min(loky.cpu_count(), _USUAL_THREADS) if threads is None else threads
    options: dict[str, Any] = {"spec": adviser, "network": network, "effort": effort}
    options |= {"threads": threads, "seed": seed}
    if os.path.isdir(file):
        if seat is not None:
            raise KorttiError("--seat is for one record: a folder's review covers every player")
        _review_folder(file, game, as_json, options)
        return
    record = shared.record_in(file, game)
    seat = whole_number("--seat", seat or 0, 0, record.rules.num_players - 1)
    with shared.progress_bar("Rating moves") as progress:
        found = analysis.review(record, seat, progress=progress, **options)
    if as_json:
        shared.print_json(found.to_dict())
        return
    label = f" ({record.players[seat]})" if record.players else ""
    state = "" if record.finished else ", unfinished"
    heading = f"{record.game.title}{state}: seat {seat}{label}, rated in chips by {found.adviser}"
    show([heading, "", *_mistakes(found, top), "", *_totals(found)])
    if found.mistakes:
        again = f"--from {found.mistakes[0].deal}:{found.mistakes[0].move}"
        command = shlex.join(["kortti", "play", *filter(None, [game]), "--resume", "RECORD"])
        show([f"To try the costliest move again: {command} {again}"])


def _review_folder(folder: Path, game: str | None, as_json: bool, options: dict[str, Any]) -> None:
    from kortti_app.analysis.standings import standings

    records, skipped = [], []
    if game is not None:
        game_of(game)
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() == ".json" and not file.name.startswith("."):
            try:
                records.append(shared.record_in(file, None))
            except KorttiError as error:
                skipped.append(file.name)
                warnings.warn(f"skipped {error}", stacklevel=1)
    with shared.progress_bar("Rating players") as progress:
        rows = standings(records, progress, **options)
    if not rows:
        raise KorttiError(f"{folder} has no record with a deal that is over")
    if as_json:
        shared.print_json({"players": [row.to_dict() for row in rows], "skipped": skipped})
        return
    for played, own in groupby(rows, lambda row: row.game):
        head = [played.title, "Games", "Deals", "Chips", "Chips a deal", "Luck a deal"]
        show([*shared.columns([[*head, "Loss a move"], *map(_standing, own)]), ""])
    show(["Chips are above the table's mean, and luck is that with the loss given back."])
    show(["The margins are 95 % intervals, over the deals that are over."])


def _standing(row: "Standing") -> list[str]:
    def text(figure: "Figure", sign: str = "+") -> str:
        margin = "" if figure.margin is None else f" {_plus_minus()} {figure.margin:.2f}"
        return f"{figure.value:{sign}z.2f}{margin}"

    by_deal = text(row.chips_per_deal), text(row.luck_per_deal)
    counts = str(row.games), str(row.deals), f"{row.chips:+z.1f}"
    return [row.name, *counts, *by_deal, text(row.loss_per_move, "") if row.choices else "-"]


def _plus_minus() -> str:
    return "±" if "±".encode(sys.stdout.encoding or "utf-8", "ignore") else "+/-"


def _mistakes(found: "Review", top: int) -> list[str]:
    if not found.mistakes:
        return ["No move cost more than the noise." if found.moves else "The seat had no choice."]
    label, listed = found.game.move_label, found.mistakes[:top]
    rows = [["Deal", "Move", "Played", "Better", "Loss", "Grade"]]
    rows += [
        [str(m.deal), str(m.move), label(m.played), label(m.best), f"{m.loss:.2f}", m.grade]
        for m in listed
    ]
    reasons = ["Why", *(mistake.reason for mistake in listed)]
    lines = [f"{row}  {why}" for row, why in zip(shared.columns(rows), reasons, strict=True)]
    if rest := found.mistakes[top:]:
        lines.append(f"And {len(rest)} more, which cost {sum(m.loss for m in rest):.2f} in all.")
    return lines


def _totals(found: "Review") -> list[str]:
    from kortti.text.words import counted

    def signed(chips: float | None) -> str:
        return "-" if chips is None else f"{chips:+z.1f}"

    rows = [["Deal", "Choices", "Mistakes", "Loss", "Result", "Luck", "Of that, the cards"]]
    for deal in found.deals:
        name = f"{deal.deal} {deal.name}" if len(found.game.stages) > 1 else str(deal.deal)
        figures = map(signed, (deal.result, deal.luck, deal.luck_of_cards))
        rows.append([name, str(deal.choices), str(deal.mistakes), f"{deal.loss:.1f}", *figures])
    cards = sum(deal.luck_of_cards or 0 for deal in found.deals)
    counts = map(str, (len(found.moves), len(found.mistakes), f"{found.total_loss:.1f}"))
    rows.append(["All", *counts, *map(signed, (found.result, found.luck, cards))])
    return [
        *shared.columns(rows),
        "",
        f"Lost {found.total_loss:.1f} chips in {counted(len(found.moves), 'unforced move')}, "
        f"{found.loss_per_move:.2f} for each.",
        "The result is in chips above the table's mean. Luck is the result without that loss.",
    ]
