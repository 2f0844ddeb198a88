"""Reading the `KEY=VALUE` arguments of `--set` and `--rule`."""

import dataclasses
import re
import reprlib
import tomllib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kortti.support.errors import KorttiError

if TYPE_CHECKING:
    from kortti.engine.game import Game
    from kortti.engine.options import Rules

OWN_OPTIONS = "network.options"
_MAX_LENGTH = 4096


class _Grouped(float):
    """Written as `100.000`, which in much of the world is a hundred thousand."""

    text: str


class _Bare(list[Any]):
    """Written as `2,3`, without the brackets that would make ids of numbers among cards."""


def parse_float(text: str) -> float:
    if not re.fullmatch(r"\+?[1-9][0-9]{0,2}\.[0-9]{3}", text):
        return float(text)
    number = _Grouped(text)
    number.text = text
    return number


def whole(value: Any) -> Any:
    """`1e6` is a float in TOML, and a count to people."""
    if isinstance(value, _Grouped):
        raise KorttiError(
            f"{value.text} has a thousands separator, or is not whole: "
            f"write {value.text.replace('.', '_')}, or no point at all"
        )
    return int(value) if isinstance(value, float) and value.is_integer() else value


def plain_key(key: str) -> str:
    """In lower case and with underscores, but for the name of an argument of the user's class."""
    key = key.strip()
    end = len(OWN_OPTIONS) if key.lower().startswith(f"{OWN_OPTIONS}.") else len(key)
    return re.sub(r"[- ]", "_", re.sub(r" *\. *", ".", key[:end].lower())) + key[end:]


def parse_settings(settings: Iterable[str], flag: str) -> dict[str, Any]:
    parsed = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals or not key.strip() or len(setting) > _MAX_LENGTH:
            raise KorttiError(f"{flag} takes KEY=VALUE, not {reprlib.repr(setting)}")
        parsed[plain_key(key)] = parse_value(text)
    return parsed


def parse_value(text: str) -> Any:
    """A TOML value, and also what people type in a shell: `True`, `3,1`, `(3, 1)` or `around`."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return tomllib.loads(f"value = {text}", parse_float=parse_float)["value"]
    except (ValueError, RecursionError):
        pass
    bracketed = text[:1] + text[-1:] in ("()", "[]")
    if bracketed or "," in text:
        items = (text[1:-1] if bracketed else text).split(",")
        values = [parse_value(item.strip("()[] ")) for item in items if item.strip()]
        return values if bracketed else _Bare(values)
    try:
        return float(text) if "." in text else text
    except ValueError:
        return text


def rules_from(game: "Game", players: int | None, options: dict[str, Any]) -> "Rules":
    """Rules from typed options, where `deals=6` and `deals="1 6"` are lists and `1e2` is 100."""
    types, typed = {f.name: str(f.type) for f in dataclasses.fields(game.options)}, {}
    for name, value in options.items():
        kind = types.get(name, "")
        value = value if "float" in kind else whole(value)
        typed[name] = _listed(value, "tuple[str" in kind) if "tuple" in kind else value
    return game.options.from_options(({} if players is None else {"num_players": players}) | typed)


def _listed(value: Any, has_words: bool) -> list[Any]:
    """Words stay words: among cards, a 2 is no id."""
    if isinstance(value, str):
        return value.split() if has_words else [*map(parse_value, value.split())]
    if has_words and isinstance(value, _Bare):
        return [*map(str, value)]
    return list(value) if isinstance(value, list | tuple) else [value]
