"""`kortti eval`."""

import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from kortti.support.errors import printable
from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_training.evaluation.score import Estimate


def evaluate(
    game_name: shared.GameName,
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=shared.SPEC_HELP)],
    against: shared.Against = None,
    players: shared.Players = None,
    games: Annotated[int, typer.Option(help="Rounded up to whole sets of deals.")] = 20_000,
    seed: shared.Seed = 0,
    rule: shared.HouseRules = None,
    logdir: shared.Logdir = None,
    as_json: shared.AsJson = False,
    network: shared.Networks = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="A fast policy like POLICY, to take luck out of its score."
        ),
    ] = None,
    repeats: shared.Repeats = 64,
    partner: Annotated[
        str | None, typer.Option(metavar="SPEC", help="In a game with teams, POLICY's partner.")
    ] = None,
) -> None:
    """Score one seat, or one team, on duplicate deals, by default against tips."""
    from kortti.engine.options import teams_of, whole_number
    from kortti.policies.loading import default_opponent
    from kortti_training.evaluation import match

    game, rules = shared.game_and_rules(game_name, players, rule)
    specs = shared.opponents(against, rules, match.opposing_seats(rules)) or [
        default_opponent(game)
    ]
    is_mixed = len(set(specs)) > 1
    specs = specs if is_mixed else specs[:1]
    hero, others = match.load_sides(game, rules, policy, specs, seed, network)
    controlled = match.load_control(game, rules, control, repeats, seed, network)
    beside = match.load_partner(game, rules, partner, seed, network)
    whole_number("games", games, 1, match.MAX_GAMES)
    hero_name = f"{policy} with {partner}" if partner else policy
    with shared.open_board(logdir, "eval") as board:
        with shared.progress_bar("Playing") as progress:
            score = match.play_match(
                game,
                rules,
                hero,
                others,
                games=games,
                seed=seed,
                progress=progress,
                control=controlled,
                partner=beside,
            )
        headline = (
            f"{hero_name} against {', '.join(specs)}, {game.title} for {rules.num_players}: "
            f"{shared.figure(score)} chips an episode (95 % interval, {score.games:,} games)"
        )
        if board:
            step = getattr(hero, "decisions_trained", 0)
            names = f"{hero_name.replace(' with ', '_with_')}_vs_{'+'.join(specs)}".replace(
                ".safetensors", ""
            ).replace("/", "_")
            board.score(f"{game.name}/{names}/{shared.table_tag(rules)}", score, step)
            board.text("eval", f"{printable(headline)}\n{rules}", step)

    if as_json:
        sides = {"policy": policy, "against": specs if is_mixed else specs[0]}
        setting = {"game": game.id, **sides, "seed": seed, "rules": dataclasses.asdict(rules)}
        setting |= {"control": control, "repeats": repeats} if control else {}
        setting |= {"partner": partner} if partner else {}
        shared.print_json(score.to_dict() | setting)
        return
    shared.console().print(headline)
    if score.over_control:
        gain, plain = shared.figure(score.over_control), shared.figure(score.by_seat[0])
        shared.console().print(f"It gains {gain} over {control}. The plain score is {plain}.")
    if is_mixed:
        team, opposing = teams_of(rules)[0], iter(specs)
        around = [
            (partner or policy) if n in team else next(opposing)
            for n in range(1, len(score.by_seat))
        ]
        seats = (f"{seat}. {spec}" for seat, spec in enumerate([policy, *around]))
        _print_parts("Seat", zip(seats, score.by_seat, strict=True))
    if len(score.by_deal) > 1:
        _print_parts("Deal", score.by_deal.items())


def _print_parts(heading: str, parts: "Iterable[tuple[str, Estimate]]") -> None:
    rows = [[heading, "Score"], *([name, shared.figure(part)] for name, part in parts)]
    for line in shared.columns(rows):
        shared.console().print(f" {line}")
