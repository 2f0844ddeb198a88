"""`kortti eval`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from kortti_app.cli import shared


def evaluate(
    game_name: shared.GameName,
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=shared.SPEC_HELP)],
    against: Annotated[str, typer.Option(metavar="SPEC", help="The other seats' policy.")] = "tips",
    players: shared.Players = None,
    games: Annotated[int, typer.Option(help="Rounded up to whole sets of deals.")] = 20_000,
    seed: shared.Seed = 0,
    rule: shared.HouseRules = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
) -> None:
    """Score one seat against a table of another policy, on duplicate deals."""
    from kortti.core.options import whole_number
    from kortti_training.evaluation import match

    game, rules = shared.game_and_rules(game_name, players, rule)
    hero, opponent = match.load_sides(game, rules, policy, against, seed)
    whole_number("games", games, 1, match.MAX_GAMES)
    with shared.open_board(logdir, "eval") as board:
        with shared.progress_bar("Playing") as progress:
            score = match.play_match(
                game, rules, hero, opponent, games=games, seed=seed, progress=progress
            )
        headline = (
            f"{policy} against {against}, {game.title} for {rules.num_players}: "
            f"{shared.figure(score)} chips an episode (95 % interval, {score.games:,} games)"
        )
        if board:
            step = getattr(hero, "decisions_trained", 0)
            names = f"{Path(policy).stem}_vs_{Path(against).stem}"
            board.score(f"{game.name}/{names}/{rules.num_players}_players", score, step)
            board.text("eval", f"{headline}\n{rules}", step)

    if as_json:
        setting = {"game": game.id, "policy": policy, "against": against, "seed": seed}
        print(json.dumps(score.to_dict() | setting | {"rules": dataclasses.asdict(rules)}))
        return
    shared.console().print(headline)
    if len(score.by_deal) > 1:
        table = Table("Deal", "Score", box=None)
        table.columns[1].justify = "right"
        for name, part in score.by_deal.items():
            table.add_row(name, shared.figure(part))
        shared.console().print(table)
