"""`kortti review`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kortti_app.cli import shared
from kortti_app.cli.advise import Adviser, Effort, show

if TYPE_CHECKING:
    from kortti_app.analysis import Review

_USUAL_THREADS = 4  # More only queue up for the interpreter.


def review(
    file: Annotated[Path, shared.path_argument(metavar="RECORD", help="A record, as JSON.")],
    seat: Annotated[int, typer.Option(help="The seat whose choices are rated, from 0.")] = 0,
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
    """Rate a seat's choices in a recorded game, in chips."""
    import loky

    from kortti.engine.options import whole_number
    from kortti_app import analysis

    record = shared.record_in(file, game)
    whole_number("--seat", seat, 0, record.rules.num_players - 1)
    with shared.progress_bar("Rating moves") as progress:
        found = analysis.review(
            record,
            seat,
            spec=adviser,
            network=network,
            effort=effort,
            threads=min(loky.cpu_count(), _USUAL_THREADS) if threads is None else threads,
            seed=seed,
            progress=progress,
        )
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
