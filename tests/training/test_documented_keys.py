"""The docs' table of config keys, and the shipped configs."""

import json
from pathlib import Path

import pytest

from engine.helpers import GAME_NAMES
from kortti_training import load_config
from kortti_training.config.explain import all_keys
from kortti_training.config.keys import Config

LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def limits(field):
    bounds = [
        (sign, getattr(m, name, None)) for m in field.metadata for name, sign in LIMITS.items()
    ]
    return ", ".join(
        f"{sign} {bound:,}" if bound < 10**7 else f"{sign} {bound:.3g}"
        for sign, bound in bounds
        if bound is not None
    )


def row(key, field):
    unset = field.is_required() or field.default is None
    default = "" if unset else f"`{json.dumps(field.default)}`"
    return f"| `{key}` | {default} | {limits(field)} | {field.description} |"


def key_table():
    header = "| Key | Default | Limits | Meaning |\n| --- | --- | --- | --- |"
    return "\n".join([header, *(row(key, field) for key, field in all_keys(Config))])


def test_the_docs_have_every_key_as_it_is():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")
    assert f"{key_table()}\n\n" in page, f"the table should read:\n{key_table()}"


def test_the_quickstart_is_twelve_seconds_of_davoserjazz():
    config = load_config("quickstart")
    assert (config.game, config.players, config.minutes) == ("davoserjazz_v0", [4], 0.2)


@pytest.mark.parametrize("game", GAME_NAMES)
def test_each_game_has_a_self_play_config_for_every_table(game):
    config = load_config(game)
    assert (config.game, config.players) == (f"{game}_v0", [3, 4, 5, 6, 7])
    assert config.opponents.specs == []
