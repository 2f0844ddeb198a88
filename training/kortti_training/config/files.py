"""Reading and writing configs.

*Settings* are a config before validation, as one flat dict with keys such as `ppo.epochs`.
"""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from pydantic import ValidationError

from kortti.core.errors import KorttiError, did_you_mean
from kortti.core.files import read_text
from kortti.core.options import is_integer
from kortti.core.registry import find_game
from kortti.policies.loading import is_built_in
from kortti_training.config.explain import explain_syntax, explain_values
from kortti_training.config.keys import CONFIG_VERSION, Config

MAX_BYTES = 64 * 1024
RESOLVED_CONFIG = "config.toml"
_MAX_NESTING = 3
_MAX_BITS = 1024  # Python refuses even to print a much longer number.
_LONG_KEY = re.compile(r"^(?:[^=#.\n]*\.){100}", re.MULTILINE)
# Users choose the keys of these, so an empty one means something: it clears the table.
_OPEN_TABLES = ("ppo.player_weights", "ppo.deal_repeats")
_BUDGETS = ("minutes", "decisions")
_POLICY_KEYS = ("start_from", "opponents.specs", "evaluation.against")

Settings = dict[str, Any]


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("kortti_training.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_config(source: str | os.PathLike[str]) -> Path:
    """The path of a config file, of the shipped one of that name, or of a run folder's config."""
    path, name, shipped = Path(source), str(source).lower(), shipped_configs()
    if os.path.isfile(path):
        return path
    with suppress(KorttiError):
        name = find_game(name).name
    if name in shipped:
        return shipped[name]
    if os.path.isfile(path / RESOLVED_CONFIG):
        return path / RESOLVED_CONFIG
    raise KorttiError(
        f"no config file '{source}'{did_you_mean(name, shipped)}; "
        f"the shipped configs are {', '.join(shipped)}"
    )


def read_settings(path: Path) -> Settings:
    text = read_text(path, MAX_BYTES)
    try:
        if _LONG_KEY.search(text):
            raise RecursionError  # tomllib takes quadratic time over a dotted key.
        settings = flattened(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise KorttiError(f"{path}: {explain_syntax(error, text)}") from None
    except RecursionError:
        raise KorttiError(f"{path}: nested too deeply for a config") from None
    except ValueError as error:
        raise KorttiError(f"{path}: {error}") from None
    return with_absolute_paths(settings, path.parent)


def flattened(sections: Mapping[str, Any], prefix: str = "") -> Settings:
    if prefix.count(".") > _MAX_NESTING:
        raise KorttiError(f"{prefix[:100]} is nested too deeply for a config")
    settings: Settings = {}
    for name, value in sections.items():
        key = prefix + str(name).strip().lower().replace("-", "_").replace(" ", "_")
        is_section = isinstance(value, dict) and (value or key not in _OPEN_TABLES)
        found = flattened(value, f"{key}.") if is_section else {key: _plain(value)}
        for repeated in found.keys() & settings.keys():
            raise KorttiError(f"the key {repeated} is given twice")
        settings |= found
    return settings


def _plain(value: Any) -> Any:
    """What a sweep in Python may pass, as TOML would have given it."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        raise KorttiError("a number is far too long for a config")
    return value


def with_absolute_paths(settings: Settings, base: Path) -> Settings:
    def absolute(spec: Any) -> Any:
        if isinstance(spec, os.PathLike):
            return os.path.abspath(base / spec)
        if not isinstance(spec, str) or "\0" in spec:
            return spec
        if is_built_in(spec):
            return spec.strip().lower()
        path = base / os.path.expanduser(spec)
        if not os.path.exists(path):  # Perhaps the config was written on Windows.
            path = base / os.path.expanduser(spec.replace("\\", "/"))
        return os.path.abspath(path)

    return settings | {
        key: [absolute(item) for item in value] if isinstance(value, list) else absolute(value)
        for key, value in settings.items()
        if key in _POLICY_KEYS
    }


def overridden(settings: Settings, changes: Settings) -> Settings:
    """A new budget replaces the old one, also if that was of the other kind."""
    if any(budget in changes for budget in _BUDGETS):
        settings = {key: value for key, value in settings.items() if key not in _BUDGETS}
    cleared = tuple(f"{key}." for key in _OPEN_TABLES if changes.get(key) == {})
    return {key: value for key, value in settings.items() if not key.startswith(cleared)} | changes


def validated(settings: Settings, source: object) -> Config:
    version = settings.get("version")
    if is_integer(version) and settings["version"] > CONFIG_VERSION:
        raise KorttiError(
            f"{source}: config version {version} is newer than this kortti reads "
            f"({CONFIG_VERSION}), so upgrade it"
        )
    sections: dict[str, Any] = {}
    for key, value in settings.items():
        if value is None or (key in _OPEN_TABLES and value == {}):
            continue
        *parents, name = key.split(".")
        section = sections
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise KorttiError(f"{source}: {parent} is a value, so there is no key {key}")
        section[name] = value
    try:
        return Config.model_validate(sections)
    except ValidationError as error:
        raise KorttiError(f"{source}: {explain_values(error)}") from None


def settings_of(config: Config) -> Settings:
    return flattened(config.model_dump(mode="json", exclude_none=True))


def to_toml(config: Config) -> str:
    return tomli_w.dumps(config.model_dump(mode="json", exclude_none=True))


def load_config(source: str | os.PathLike[str], changes: Mapping[str, Any] | None = None) -> Config:
    """A validated config from a file or a shipped name, with keys such as `ppo.epochs` changed."""
    changed = with_absolute_paths(flattened(changes or {}), Path())
    return validated(overridden(read_settings(find_config(source)), changed), source)
