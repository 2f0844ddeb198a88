"""`kortti sweep`."""

import re
import reprlib
from pathlib import Path
from typing import Annotated, Any

import typer

import kortti_training
from kortti.support.errors import KorttiError
from kortti_app.cli import shared
from kortti_app.cli.report import show
from kortti_app.cli.train import CONFIG_HELP
from kortti_training.config.typed import parse_settings, parse_value, plain_key
from kortti_training.runs.errors import TrainingError

_MAX_LENGTH = 1 << 16
# A quote counts only where a value can begin, so that a path may have an apostrophe.
_MARKS = re.compile(r"""(?:^|(?<=[,\[({=])) *(?:"(?:[^"\\]|\\.)*"|'[^']*')|[][(){},]""")


def sweep(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help=CONFIG_HELP)],
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each setting.")],
    out: Annotated[Path, shared.path_option(metavar="DIR", help="The sweep's folder.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Try each value, such as ppo.epochs=1,2."),
    ] = None,
    changes: shared.ConfigChanges = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the sweep in DIR.")] = False,
    cores: Annotated[
        int | None, typer.Option(help="To share among runs.", show_default="all that it may use")
    ] = None,
    job: Annotated[
        str, typer.Option(metavar="I/N", help="Train only share I of N, as a job of an array.")
    ] = "1/1",
    as_json: shared.AsJson = False,
) -> None:
    """Train every setting with every seed, and compare them."""
    if not (share := re.fullmatch(r" *([0-9]{1,9}) */ *([0-9]{1,9}) *", job)):
        raise KorttiError(f"--job takes I/N, such as 1/8, not {reprlib.repr(job)}")
    varied, settings = dict(map(_varied, vary or [])), parse_settings(changes or [], "--set")
    result = kortti_training.sweep(
        config,
        out,
        seeds=seeds,
        vary=varied,
        settings=settings,
        resume=resume,
        cores=cores,
        job=(int(share[1]), int(share[2])),
        on_news=shared.console(stderr=True).print,
    )
    show(result, as_json)
    if result.failed:
        raise TrainingError(f"{len(result.failed):,} of the runs failed; --resume tries them again")


def _varied(argument: str) -> tuple[str, list[Any]]:
    """Split at the commas that are outside brackets and quotes."""
    if len(argument) > _MAX_LENGTH:
        raise KorttiError(f"--vary takes at most {_MAX_LENGTH:,} characters")
    key, _, text = argument.partition("=")
    texts, start, depth = [], 0, 0
    for mark in _MARKS.finditer(text):
        depth += (mark[0] in ("[", "(", "{")) - (mark[0] in ("]", ")", "}"))
        if mark[0] == "," and not depth:
            texts.append(text[start : mark.start()].strip())
            start = mark.end()
    texts.append(text[start:].strip())
    if depth or not key.strip() or not all(texts):
        raise KorttiError(
            "--vary takes KEY=A,B with no empty value and no open bracket, "
            f"not {reprlib.repr(argument)}"
        )
    return plain_key(key), [None if t.lower() == "default" else parse_value(t) for t in texts]
