"""A game's house rules as the fields of a form, and back."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from kortti.engine.game import Game
from kortti.engine.options import Rules, is_list
from kortti_app.web import limits
from kortti_app.web.scenes import Json
from kortti_training.config.typed import parse_value, rules_from


def typed_rules(game: Game, players: int, typed: Mapping[str, str]) -> Rules:
    """The values are text, as `--rule` takes them."""
    options = {name: parse_value(text) for name, text in typed.items()}
    rules = rules_from(game, None, options | {"num_players": players})
    limits.check_length(rules)
    return rules


def house_rule_fields(game: Game, players: int) -> list[Json]:
    """A field's metadata may give its `help` and its `choices`."""
    usual = game.options.from_options({"num_players": players})
    return [
        {
            "name": field.name,
            "type": type(getattr(usual, field.name)).__name__,
            "usual": _as_typed(getattr(usual, field.name)),
            "help": field.metadata.get("help"),
            "choices": [_as_typed(choice) for choice in field.metadata.get("choices", ())],
        }
        for field in dataclasses.fields(usual)
        if field.name != "num_players"
    ]


def _as_typed(value: Any) -> str:
    if is_list(value):
        return " ".join(map(_as_typed, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
