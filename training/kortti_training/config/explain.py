"""Saying what is wrong with a config in the user's terms."""

import dataclasses
import re
import reprlib
import tomllib
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from kortti.engine.registry import all_games
from kortti.support.errors import nearest

_DECIMAL_COMMA = "a decimal comma? Write a point, as in 0.5, and thousands as in 1_000"
_QUOTED_NUMBER = r"'-?\d[\d_.e-]*'"
_MOST_PROBLEMS = 5


def all_keys(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every key of a config, as `section.key`."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from all_keys(type(field.default), f"{name}.")
        else:
            yield prefix + name, field


def explain_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    found = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1 if found else -1].strip(" \t")[:200]
    return f"not valid TOML: {error}" + (f", in {line!r}" if line else "")


def explain_values(error: ValidationError, model: type[BaseModel]) -> str:
    return "; ".join(_explain(problem, model) for problem in error.errors()[:_MOST_PROBLEMS])


def _explain(problem: Any, model: type[BaseModel]) -> str:
    name = ".".join(part[:100] for part in problem["loc"] if isinstance(part, str))
    given = problem["input"]
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
        return cause if name in ("", "game") else f"{name}: {cause}"
    if problem["type"] == "extra_forbidden":
        return f"unknown key {name!r}{_suggestion(name, model)}"
    if problem["type"] == "missing":
        return f"the key {name} is missing"
    if problem["type"] == "model_type":
        return f"{name} must be a section, as in [{name}]"
    typed = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    hint = f": {_DECIMAL_COMMA}" if re.fullmatch(r"-?\d+(,\d+)+", typed) else ""
    if problem["type"] in ("int_type", "float_type") and re.fullmatch(_QUOTED_NUMBER, repr(given)):
        hint = ": write it without quotes or leading zeros"
    if re.fullmatch(r"\d+(\.\d{3}){2,}", typed):
        hint = ": write thousands as in 1_000_000"
    wanted = re.sub(r"^\w+ should", "must", problem["msg"])
    return f"{name} {wanted}, not {reprlib.repr(given)}{hint}"


def _suggestion(name: str, model: type[BaseModel]) -> str:
    keys = [key for key, _ in all_keys(model)]
    rules = [
        f"rules.{option.name}"
        for game in all_games()
        for option in dataclasses.fields(game.options)
        if option.name != "num_players"
    ]
    by_last_part = {key.rpartition(".")[2]: key for key in (*rules, *reversed(keys))}
    match = nearest(name.rpartition(".")[2], [*by_last_part, *model.model_fields])
    match = by_last_part.get(match, match) if match else nearest(name, keys)
    return f" (did you mean {match!r}?)" if match else ""
