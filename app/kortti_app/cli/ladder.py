"""`kortti ladder`."""

from typing import Annotated

import typer

from kortti_app.cli import shared

_SPECS_HELP = f"{shared.SPEC_HELP} A run stands for its snapshots, and a sweep for its settings."


def ladder(
    game_name: shared.GameName,
    specs: Annotated[list[str], typer.Argument(metavar="SPEC...", help=_SPECS_HELP)],
    players: shared.Players = None,
    games: Annotated[int, typer.Option(help="For each match; rounded up to whole sets.")] = 2000,
    snapshots: Annotated[int, typer.Option(help="The most to take from one run folder.")] = 6,
    seed: shared.Seed = 0,
    rule: shared.HouseRules = None,
    tables: shared.TableFiles = None,
    plot: shared.PlotFile = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
    network: shared.Networks = None,
) -> None:
    """Play a cross-table of policies, of a run's snapshots or of a sweep's settings."""
    from kortti.engine.options import whole_number
    from kortti.engine.tables import checked_seed
    from kortti_training.evaluation.ladder import load_entrants, play_ladder
    from kortti_training.evaluation.match import MAX_GAMES
    from kortti_training.evaluation.pictures import encoded
    from kortti_training.extras import require_extra

    game, rules = shared.game_and_rules(game_name, players, rule)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    shared.check_files(tables, plot)
    entrants = load_entrants(game, rules, specs, snapshots, network=network)
    if logdir:
        require_extra("A heat map", "matplotlib")
    with shared.open_board(logdir, "ladder") as board:
        with shared.progress_bar("Playing") as progress:
            result = play_ladder(game, rules, entrants, games=games, seed=seed, progress=progress)
        table = result.table()
        if board:
            step = max(getattr(policy, "decisions_trained", 0) for policy in entrants)
            tag = f"ladder/{game.name}/{shared.table_tag(rules)}"
            board.encoded_image(tag, encoded(result.plot(), "png"), step)
            board.text(f"{tag}/table", f"{table}\n\n{rules}", step)

    if as_json:
        shared.print_json(result.to_dict())
    else:
        shared.print_table(table)
    for file in tables or ():
        table.save(file)
    if plot:
        result.plot(plot)
