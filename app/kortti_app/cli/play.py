"""`kortti play`."""

import dataclasses
import json
import os
import re
import shlex
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kortti.engine.registry import game_names
from kortti.support.errors import KorttiError
from kortti_app.cli import shared
from kortti_training.config.typed import parse_settings, rules_from

if TYPE_CHECKING:
    from kortti.records import GameRecord


def play(
    game_name: Annotated[
        str | None,
        typer.Argument(
            metavar="GAME", help=f"{shared.GAME_HELP} --resume needs it only if it is a file."
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help=f"human, {shared.SPEC_HELP} Give it once, or once for each other seat, clockwise.",
        ),
    ] = None,
    players: shared.Players = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat, counted from 0.", show_default="0")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(help="Fixes the deals and every random choice.", show_default="random"),
    ] = None,
    rule: shared.HouseRules = None,
    record: Annotated[
        Path | None,
        shared.path_option(
            metavar="FILE",
            help="Keep the game's record in this file.",
            show_default="a new one among the browser's games",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the record file if it exists.")
    ] = False,
    resume: Annotated[
        Path | None,
        shared.path_option(
            metavar="RECORD", help="Go on with a saved game, and keep saving it there."
        ),
    ] = None,
    retry: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="DEAL:MOVE",
            help="With --resume: try again from before this move, and leave RECORD as it is.",
        ),
    ] = None,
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
    """Play a game in the terminal, by default against its pretrained agent, or else a bot."""
    from kortti.records.targets import free_path
    from kortti.render import checked_seat
    from kortti_app.room import Room, seating
    from kortti_app.saving import stamp_of
    from kortti_app.terminal.play import Terminal

    options: dict[str, Any] = {"hint": hint, "network": network, "ask_always": ask_always}
    if resume is not None:
        stamp = stamp_of(resume) if os.path.exists(resume) else None  # Before it is read.
        saved = shared.record_in(resume, game_name, "kortti play")
        _refuse_contradictions(saved, players, rule, seed)
        if saved.finished and retry is None:
            raise KorttiError(
                f"the game in {resume} is finished: see it with kortti replay, "
                "or play a part again with --from DEAL:MOVE"
            )
        seats, at = _seats_of(saved, seat, against), _position(retry)
        room = Room.resume(saved, seats, seed, at=at, **options)
    elif retry is not None:
        raise KorttiError("--from names a move of a saved game, so it needs --resume RECORD")
    elif game_name is None:
        raise KorttiError(f"name a GAME ({', '.join(game_names())}), or give --resume RECORD")
    else:
        game, rules = shared.game_and_rules(game_name, players, rule)
        seat = checked_seat(seat, rules, "--seat") or 0
        seats = seating(game, rules, seat, shared.opponents(against, rules))
        room = Room(game, rules, seats, seed, **options)
    terminal = Terminal(room)
    if resume and retry is None and (not record or free_path(record, True) == resume.resolve()):
        terminal.keeper.follow(resume.resolve(), stamp, saved)
    elif record is not None:
        terminal.keeper.start(record, overwrite)
    _run_then_save(terminal.run, terminal.keeper.finish)


def _position(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*(?::\s*([0-9]{1,9})\s*)?", text)):
        raise KorttiError(f"--from takes a deal and a move from 1, as in 3:17, not {text!r}")
    return int(match[1]), int(match[2] or 1)


def _refuse_contradictions(
    saved: "GameRecord", players: int | None, house_rules: list[str] | None, seed: int | None
) -> None:
    def refuse(given: str, found: object) -> KorttiError:
        return KorttiError(f"{given} contradicts the saved game, which has {found}; leave it out")

    game, rules = saved.game, dataclasses.asdict(saved.rules)
    if players not in (None, rules["num_players"]):
        raise refuse(f"--players {players}", f"{rules['num_players']} players")
    if None not in (seed, saved.seed) and seed != saved.seed:
        raise refuse(f"--seed {seed}", "a seed of its own")
    for key, value in parse_settings(house_rules or [], "--rule").items():
        if rules_from(game, None, rules | {key: value}) != saved.rules:
            raise refuse(f"--rule {key}", f"{key}={json.dumps(rules.get(key))}")


def _seats_of(saved: "GameRecord", seat: int | None, against: list[str] | None) -> list[Any]:
    """As the labels have them, but for those that --against names."""
    from kortti.render import checked_seat
    from kortti_app.room import HUMAN, seating, seats_in

    seats, rules = seats_in(saved), saved.rules
    people = [each for each, spec in enumerate(seats) if spec == HUMAN]
    if (seat := checked_seat(seat, rules, "--seat")) is None:
        seat = people[0] if people else 0
    if people and seat not in people:
        raise KorttiError(
            f"--seat {seat} contradicts the saved game, where a person has seat {people[0]}"
        )
    seats[seat] = HUMAN
    if len(specs := shared.opponents(against, rules)) == len(seats) - 1:
        return seating(saved.game, rules, seat, specs)
    if specs and len(people) == len(seats):
        raise KorttiError("people had all seats: give --against once for each other seat")
    if specs:
        return [HUMAN if spec == HUMAN else specs[0] for spec in seats]
    if None in seats:
        labels = saved.players or ()
        around = [(seat + places) % len(seats) for places in range(1, len(seats))]
        wanted = [seats[each] or shlex.quote(labels[each]) for each in around]
        flags = " ".join(
            f"--against {spec}" for spec in wanted[: None if len({*wanted}) > 1 else 1]
        )
        raise KorttiError(
            f"player_{seats.index(None)} was {labels[seats.index(None)]!r}, and a record cannot "
            "choose code, a file or a long search; name the other seats with --against "
            f"(if you trust the record: {flags})"
        )
    return seats


def _run_then_save(run: Callable[[], None], save: Callable[[], None]) -> None:
    """A signal ends `run` as Ctrl-C does, but none cuts the saving short."""
    from kortti.support.interrupts import handling

    caught, running = [], True

    def stop(number: int, _frame: object) -> None:
        caught.append(number)
        if running:
            raise KeyboardInterrupt

    with handling(stop, lambda number: signal.getsignal(number) != signal.SIG_IGN):
        try:
            run()
        except KeyboardInterrupt:
            running = False
            raise typer.Exit(shared.KILLED_BY_SIGNAL + (caught or [signal.SIGINT])[0]) from None
        finally:
            running = False
            save()
