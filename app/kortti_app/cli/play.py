"""`kortti play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from kortti import KorttiError
from kortti_app.cli import shared

INTERRUPTED = 130


def play(
    game_name: shared.GameName,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help=f"{shared.SPEC_HELP} Give it once, or once for each seat from your left.",
            show_default="pretrained",
        ),
    ] = None,
    players: shared.Players = None,
    seat: Annotated[int, typer.Option(help="Your seat, counted from 0.")] = 0,
    seed: Annotated[
        int | None,
        typer.Option(help="Fixes the deals and every random choice.", show_default="random"),
    ] = None,
    rule: shared.HouseRules = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the game's record in this file.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the record file if it exists.")
    ] = False,
    hint: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="The policy that gives hints.", show_default="an opponent"
        ),
    ] = None,
    ask_always: Annotated[
        bool, typer.Option("--ask-always", help="Ask also when you have only one move.")
    ] = False,
) -> None:
    """Play a game in the terminal, against any policies."""
    from kortti.core.options import whole_number
    from kortti.policies.loading import load_policy
    from kortti_app.terminal.session import Session
    from kortti_training.seeds import Purpose, derived_seed

    game, rules = shared.game_and_rules(game_name, players, rule)
    seats = rules.num_players
    whole_number("--seat", seat, 0, seats - 1)
    seed = secrets.randbelow(10**6) if seed is None else seed
    specs = _one_for_each_opponent(against or ["pretrained"], seats - 1)
    advice = hint or next((spec for spec in specs if spec.strip().lower() != "random"), "tips")
    # The adviser has its own random stream, so that asking for a hint changes no later move.
    adviser, *others = (
        load_policy(spec, game, derived_seed(seed, Purpose.POLICY, index), rules=rules)
        for index, spec in enumerate([advice, *specs])
    )
    opponents = {(seat + offset) % seats: policy for offset, policy in enumerate(others, 1)}
    session = Session(game, rules, seat, opponents, adviser, seed, ask_always)
    if record is not None:
        session.keep_record(record, overwrite)
    try:
        session.run()
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None


def _one_for_each_opponent(specs: list[str], opponents: int) -> list[str]:
    if len(specs) not in (1, opponents):
        raise KorttiError(
            f"--against is given {len(specs)} times; give it once, "
            f"or once for each of the {opponents} other seats"
        )
    return specs * (opponents // len(specs))
