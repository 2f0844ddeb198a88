"""`kortti ladder`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_training.evaluation.ladder import Ladder

_SPECS_HELP = f"{shared.SPEC_HELP} A run folder stands for its snapshots."


def ladder(
    game_name: shared.GameName,
    specs: Annotated[list[str], typer.Argument(metavar="SPEC...", help=_SPECS_HELP)],
    players: shared.Players = None,
    games: Annotated[int, typer.Option(help="For each cell; rounded up to whole sets.")] = 2000,
    snapshots: Annotated[int, typer.Option(help="The most to take from one run folder.")] = 6,
    seed: shared.Seed = 0,
    rule: shared.HouseRules = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
    network: shared.Networks = None,
) -> None:
    """Play a cross-table of several policies, or of a run's snapshots."""
    from kortti.engine.options import whole_number
    from kortti.engine.tables import checked_seed
    from kortti_training.evaluation.ladder import load_entrants, play_ladder
    from kortti_training.evaluation.match import MAX_GAMES
    from kortti_training.extras import require_extra

    game, rules = shared.game_and_rules(game_name, players, rule)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    entrants = load_entrants(game, rules, specs, snapshots, network=network)
    if logdir:
        require_extra("A heat map", "matplotlib")
    with shared.open_board(logdir, "ladder") as board:
        with shared.progress_bar("Playing") as progress:
            result = play_ladder(game, rules, entrants, games=games, seed=seed, progress=progress)
        title = f"{game.title} for {rules.num_players} players ({result.games:,} games a cell)"
        legend = "Row against a table of the column, in chips an episode (95 % intervals)"
        lines = [title, legend, "", *_cross_table(result)]
        if board:
            step = max(getattr(policy, "decisions_trained", 0) for policy in entrants)
            tag = f"ladder/{game.name}/{shared.table_tag(rules)}"
            board.encoded_image(tag, result.heat_map(f"{title}\n{legend}"), step)
            board.text(f"{tag}/table", "\n".join([*lines, "", str(rules)]), step)

    if as_json:
        setting = {"game": game.id, "seed": seed, "rules": dataclasses.asdict(rules)}
        shared.print_json(result.to_dict() | setting)
    else:
        shared.console().print(*lines, sep="\n")


def _cross_table(result: "Ladder") -> list[str]:
    indices = range(len(result.names))
    rows = [["Policy", "Overall", *(f"against {column + 1}" for column in indices)]]
    for row, name in enumerate(result.names):
        scores = [result.overall(row), *(result.scores.get((row, column)) for column in indices)]
        cells = (shared.figure(score) if score else "-" for score in scores)
        rows.append([f"{row + 1}. {name}", *cells])
    return shared.columns(rows)
