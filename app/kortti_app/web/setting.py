"""A game's house rules as the fields of a form, and back."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from kortti.engine.game import Game
from kortti.engine.options import Rules, is_list
from kortti.kit import MatchRules
from kortti.support.errors import KorttiError
from kortti_app.web import limits
from kortti_app.web.scenes import Json
from kortti_training.config.typed import parse_value, rules_from


def typed_rules(game: Game, players: int, typed: Mapping[str, str]) -> Rules:
    """The values are text, as `--rule` takes them."""
    options = {name: parse_value(text) for name, text in typed.items()}
    try:
        rules = rules_from(game, None, options | {"num_players": players})
    except KorttiError as error:
        raise KorttiError(_as_on_the_form(str(error), typed)) from None
    if rules.deals_total > limits.DEALS and not (isinstance(rules, MatchRules) and rules.target):
        raise KorttiError(
            f"this game has {rules.deals_total} deals, "
            f"and the limit in the browser is {limits.DEALS}"
        )
    return rules


def _as_on_the_form(message: str, typed: Mapping[str, str]) -> str:
    """With the field's label and what was typed in it, in place of Python's name and value."""
    name, is_refusal, demand = message.partition(" must be ")
    if not is_refusal or name not in typed:
        return message
    demand = re.split(r", not ", demand)[0].replace("a list of ", "").replace("'", "")
    return f"{name.replace('_', ' ')} must be {demand}, not “{typed[name]}”"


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


def house_rules_in_words(rules: Rules) -> list[str]:
    return [
        name.replace("_", " ") + f" {_as_typed(value)}" * (value is not True)
        for name, value in rules.house_rules().items()
    ]


def _as_typed(value: Any) -> str:
    if is_list(value):
        return " ".join(map(_as_typed, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
