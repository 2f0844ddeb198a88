"""`kortti advise`."""

import re
import reprlib
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from kortti import KorttiError, card_name, parse_card
from kortti_app.cli import shared

if TYPE_CHECKING:
    from kortti_app.analysis import Advice, Story

Adviser = Annotated[
    str | None,
    typer.Option(
        metavar="SPEC",
        help="think, think:N:PATH for your own network, or search. --effort replaces N.",
        show_default="think, or search if no agent is shipped",
    ),
]
Effort = Annotated[float, typer.Option(help="Scales the deals sampled, and so the time.")]


def advise(
    game: shared.GameName,
    hand: Annotated[
        str, typer.Option(metavar="CARDS", help="Your cards as they were dealt. You are seat 0.")
    ],
    moves: Annotated[
        str,
        typer.Option(
            "--moves",
            metavar="MOVES",
            help="This deal's moves so far, passes too. A seat may come first, as in 2:5H.",
        ),
    ] = "",
    players: shared.Players = None,
    deal: Annotated[
        int | None,
        typer.Option(help="The kind of deal, where there are several.", show_default="the first"),
    ] = None,
    dealer: Annotated[
        int | None,
        typer.Option(
            metavar="SEAT",
            help="Who dealt this deal; seat 1 is on your left.",
            show_default="whoever makes it your turn",
        ),
    ] = None,
    rule: shared.HouseRules = None,
    pot: Annotated[
        int | None,
        typer.Option(help="The pot as this deal began.", show_default="what earlier deals put in"),
    ] = None,
    boodle: Annotated[
        str | None,
        typer.Option(
            metavar="CARD=CHIPS",
            help="The chips on cards after the antes, as in 'AH=8 QS=12'.",
            show_default="the antes",
        ),
    ] = None,
    adviser: Adviser = None,
    network: shared.Networks = None,
    effort: Effort = 1.0,
    seed: shared.Seed = 0,
    as_json: shared.AsJson = False,
) -> None:
    """Rate the moves open to you in a real deal."""
    from kortti_app import analysis

    played, rules = shared.game_and_rules(game, players, rule)
    stakes = _chips_on_cards(boodle or "") | ({} if pot is None else {"pot": pot})
    story = analysis.read_story(played, rules, hand, moves, deal=deal, dealer=dealer, stakes=stakes)
    advice = analysis.advise(story, spec=adviser, network=network, effort=effort, seed=seed)
    if as_json:
        shared.print_json(advice.to_dict())
    else:
        show(_lines(advice))


def as_if_quoted(arguments: list[str]) -> list[str]:
    """The command line with the words after --hand, --moves or --boodle as one argument."""
    joined: list[str] = []
    for word in arguments:
        if not word.startswith("--") and joined[-2:-1] in (["--hand"], ["--moves"], ["--boodle"]):
            joined[-1] += f" {word}"
        else:
            joined += word.split("=", 1) if word.startswith(("--hand=", "--moves=")) else [word]
    return joined


def show(lines: list[str]) -> None:
    from kortti.render.text import fit_for_stdout

    for line in lines:
        shared.console().print(fit_for_stdout(line.rstrip()))


def _chips_on_cards(text: str) -> dict[str, int]:
    *entries, rest = re.split(r"=\s*([0-9]{1,9})(?![^\s,;])", text)
    if rest.strip(" ,;"):
        raise KorttiError(f"--boodle takes entries such as AH=8, not {reprlib.repr(rest.strip())}")
    stakes = {}
    for card, chips in zip(entries[::2], entries[1::2], strict=True):
        if (name := card_name(parse_card(card))) in stakes:
            raise KorttiError(f"--boodle names {name} twice")
        stakes[name] = int(chips)
    return stakes


def _moves_as_read(story: "Story") -> list[str]:
    """A pass that was left out moves the dealer and the seats, which only the player can tell."""
    from kortti_app.analysis.objections import seat_name

    told = [
        f"{number}. {seat_name(seat)}: {story.game.move_label(move)}"
        for number, (seat, move) in enumerate(story.moves, 1)
    ]
    per_line = story.rules.num_players
    rounds = (", ".join(told[start : start + per_line]) for start in range(0, len(told), per_line))
    heading = f"The dealer is taken to be {seat_name(story.dealer)}"
    return [f"{heading}, and the moves:" if told else f"{heading}.", *(f"  {r}" for r in rounds)]


def _lines(advice: "Advice") -> list[str]:
    from kortti.render.text import scene_text

    story, first = advice.story, advice.moves[0]
    labels = (outcome.label[:1].upper() + outcome.label[1:] for outcome in first.outcomes)
    rows = [["Move", "Chips", *labels, ""]]
    for _, alike in groupby(advice.moves, key=lambda o: (o.chips, o.outcomes)):
        option, *others = alike
        names = " ".join(story.game.move_label(each.move) for each in (option, *others))
        verdict = "best" if option is first else "close" if option.close else ""
        rows.append([names, f"{option.chips:+z.2f}", *(o.text for o in option.outcomes), verdict])
    return [
        *_moves_as_read(story),
        "",
        *scene_text(story.scene()).splitlines(),
        "",
        *([] if story.is_my_turn else ["If it is your turn:"]),
        *shared.columns(rows),
        "",
        f"Chips are above the table's mean, to the end of the deal ({advice.adviser}, "
        f"{advice.samples} sampled deals).",
    ]
