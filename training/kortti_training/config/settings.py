"""*Settings* are a config before validation, as one flat dict with keys such as `ppo.epochs`."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from kortti.engine.options import is_list
from kortti.networks.architecture import KINDS
from kortti.policies.spec import Spec
from kortti.support.errors import KorttiError
from kortti.support.own_code import load_named, split_code
from kortti_training.config.typed import OWN_OPTIONS, plain_key

BUDGETS = ("minutes", "decisions")
_MAX_NESTING = 3
_MAX_BITS = 1024  # Python refuses even to print a much longer number.
# Users choose the keys of these, so an empty one means something: it clears the table.
_OPEN_TABLES = ("ppo.player_weights", "ppo.deal_repeats", OWN_OPTIONS)
_POLICY_KEYS = ("start_from", "teacher.spec", "opponents.specs", "evaluation.against")
_CODE_KEYS = ("network.kind", "ppo.loss", "ppo.reward", "opponents.networks")

Settings = dict[str, Any]


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def flattened(sections: Mapping[str, Any], prefix: str = "") -> Settings:
    if prefix.count(".") > _MAX_NESTING:
        raise KorttiError(f"{prefix[:100]} is nested too deeply for a config")
    settings: Settings = {}
    for name, value in sections.items():
        key = plain_key(f"{prefix}{name}")
        is_section = isinstance(value, Mapping) and not key.startswith(f"{OWN_OPTIONS}.")
        is_section = is_section and bool(value or key not in _OPEN_TABLES)
        found = flattened(value, f"{key}.") if is_section else {key: _plain(value, key)}
        for repeated in found.keys() & settings.keys():
            raise KorttiError(f"the key {repeated} is given twice")
        settings |= found
    return settings


def _plain(value: Any, key: str) -> Any:
    """What a program may pass, as TOML would have given it."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if is_list(value):
        return [_plain(item, key) for item in value]
    if isinstance(value, Mapping):
        return {name: _plain(item, key) for name, item in value.items()}
    if key.startswith(f"{OWN_OPTIONS}.") and (value is None or callable(value)):
        raise KorttiError(f"{key} must be text, a number, true, false or a list, not {value}")
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        raise KorttiError("a number is far too long for a config")
    if callable(value):
        spec = f"{getattr(value, '__module__', '')}:{getattr(value, '__qualname__', '<>')}"
        with suppress(KorttiError):
            if load_named(spec) is value:
                return spec
        raise KorttiError(f"{key} can be only a top-level function or class, not {value}")
    return value


def nested(settings: Settings) -> dict[str, Any]:
    """By section, without the keys that are cleared."""
    sections: dict[str, Any] = {}
    for key, value in settings.items():
        is_empty = (key in _CODE_KEYS and value == "") or (key in _OPEN_TABLES and value == {})
        if value is None or is_empty:
            continue
        *parents, name = key.split(".")
        section = sections
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise KorttiError(f"{parent} is a value, so there is no key {key}")
        section[name] = value
    return sections


def merged(settings: Settings, changes: Settings) -> Settings:
    """A new budget replaces the old one, also if that was of the other kind."""
    if any(budget in changes for budget in BUDGETS):
        settings = {key: value for key, value in settings.items() if key not in BUDGETS}
    cleared = tuple(f"{key}." for key in _OPEN_TABLES if changes.get(key) == {})
    return {key: value for key, value in settings.items() if not key.startswith(cleared)} | changes


def specs_in(settings: Settings) -> list[str]:
    """The policies and the code that some settings name."""
    values = (each for key in (*_POLICY_KEYS, *_CODE_KEYS) for each in listed(settings.get(key)))
    return [spec for spec in values if isinstance(spec, str) and spec not in KINDS]


def code_in(settings: Settings) -> set[str]:
    """The specs in some settings that would import code."""
    return {spec for spec in specs_in(settings) if Spec.parse(spec).kind == "code"}


def with_specs(settings: Settings, change: Callable[[str, Any], Any]) -> Settings:
    """The settings with `change(key, spec)` in place of the game, each policy and all code."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [changed(key, each) for each in value]
        return change(key, value) if isinstance(value, str | os.PathLike) else value

    keys = settings.keys() & {"game", *_POLICY_KEYS, *_CODE_KEYS}
    return settings | {key: changed(key, settings[key]) for key in sorted(keys)}


def with_paths(settings: Settings, change: Callable[[str], str], base: Path = Path()) -> Settings:
    """The settings with the path in each policy or piece of code changed."""

    def changed(key: str, spec: Any) -> Any:
        if isinstance(spec, os.PathLike):
            return change(os.fspath(spec))
        if "\0" in spec or (key not in _POLICY_KEYS and not split_code(spec)):
            return spec
        if not spec.strip():
            raise KorttiError(f"{key} is empty, perhaps from an unset variable")
        return str(Spec.parse(spec, base).with_path(change))

    return with_specs(settings, changed)


def anchored(sections: Mapping[str, Any], base: Path = Path()) -> Settings:
    """The settings of what a user gave, with the paths in it taken from `base`."""

    def absolute(given: str) -> str:
        if not os.path.exists(base / os.path.expanduser(given)):
            given = given.replace("\\", "/")  # Perhaps the config was written on Windows.
        path = os.path.abspath(base / os.path.expanduser(given))
        if path != path.encode(errors="replace").decode():
            raise KorttiError(
                f"a config cannot hold the path {path}, which is not UTF-8: rename it"
            )
        return path

    return with_paths(flattened(sections), absolute, base)
