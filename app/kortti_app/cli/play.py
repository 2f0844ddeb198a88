"""`kortti play`."""

import secrets
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from kortti_app.cli import shared


def play(
    game_name: shared.GameName,
    against: shared.Against = None,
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
    network: shared.Networks = None,
) -> None:
    """Play a game in the terminal, by default against its pretrained agent."""
    from kortti.render import checked_seat
    from kortti_app.session import Session, seating
    from kortti_app.terminal.play import Terminal

    game, rules = shared.game_and_rules(game_name, players, rule)
    checked_seat(seat, rules, "--seat")
    session = Session(
        game,
        rules,
        seating(game, rules, seat, shared.opponents(against, rules)),
        secrets.randbelow(10**6) if seed is None else seed,
        hint=hint,
        network=network,
        ask_always=ask_always,
    )
    terminal = Terminal(session)
    if record is not None:
        terminal.keeper.start(record, overwrite)
    _run_then_save(terminal.run, terminal.keeper.finish)


def _run_then_save(run: Callable[[], None], save: Callable[[], None]) -> None:
    """A signal ends `run` as Ctrl-C does, but none cuts the saving short."""
    caught, running = [], True

    def stop(number: int, _frame: object) -> None:
        caught.append(number)
        if running:
            raise KeyboardInterrupt

    known = (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    heeded = [number for number in known if number and signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, stop) for number in heeded}
    try:
        run()
    except KeyboardInterrupt:
        running = False
        raise typer.Exit(shared.KILLED_BY_SIGNAL + (caught or [signal.SIGINT])[0]) from None
    finally:
        running = False
        save()
        for number, handler in previous.items():
            signal.signal(number, handler)
