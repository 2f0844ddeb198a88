"""Reading and writing configs.

*Settings* are a config before validation, as one flat dict with keys such as `ppo.epochs`.
"""

import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from pydantic import ValidationError

from kortti.engine.options import is_integer, is_list
from kortti.engine.registry import (
    UnknownGameError,
    find_game,
    game_names,
    game_of,
    is_users,
    spec_of,
)
from kortti.networks.architecture import KINDS
from kortti.policies.spec import Spec
from kortti.support.errors import KorttiError, did_you_mean
from kortti.support.files import read_text, typed_path
from kortti.support.own_code import is_file, load_named, split_code
from kortti_training.config.explain import explain_syntax, explain_values
from kortti_training.config.keys import CONFIG_VERSION, Config, listed
from kortti_training.config.typed import OWN_OPTIONS, parse_float, plain_key

MAX_BYTES = 64 * 1024
RESOLVED_CONFIG, STATE = "config.toml", "state.safetensors"
BUDGETS = ("minutes", "decisions")
_MAX_NESTING = 3
_MAX_BITS = 1024  # Python refuses even to print a much longer number.
_MOST_DOTS_A_LINE = 1000  # tomllib takes quadratic time and memory over a dotted key.
_MINUTES_WITHOUT_A_CONFIG = 2
# Users choose the keys of these, so an empty one means something: it clears the table.
_OPEN_TABLES = ("ppo.player_weights", "ppo.deal_repeats", OWN_OPTIONS)
_POLICY_KEYS = ("start_from", "opponents.specs", "evaluation.against")
_CODE_KEYS = ("network.kind", "ppo.loss", "ppo.reward", "opponents.networks")
_SPEC_KEYS = (*_POLICY_KEYS, *_CODE_KEYS)

Settings = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What the user asked for: a config, and changes to it."""

    name: str
    path: Path | None
    file_settings: Settings
    changes: Settings
    more_opponents: Sequence[str] = ()
    run_folder: Path | None = None
    """The run that the config belongs to, if it is a run's own."""

    @staticmethod
    def read(
        source: str | os.PathLike[str],
        changes: Mapping[str, Any] | None = None,
        opponents: Any = (),
        resumed: str | os.PathLike[str] | None = None,
    ) -> "Request":
        """`resumed` is the folder of a run to resume, which then goes before a shipped name."""
        given, key = typed_path(source), "opponents.specs"
        is_resumed = resumed is not None and os.path.realpath(resumed) == os.path.realpath(given)
        path: Path | None
        settings: Settings
        if is_resumed and os.path.isfile(given / STATE):
            path = given / RESOLVED_CONFIG if os.path.isfile(given / RESOLVED_CONFIG) else None
            name, settings = given.name, {}
        else:
            name, path, settings = _find_config(given, os.fspath(source))
        beside = path.parent if path and path.name == RESOLVED_CONFIG else None if path else given
        added = [opponents] if isinstance(opponents, str | os.PathLike) else list(opponents)
        return Request(
            name,
            path,
            (read_settings(path) if path else {}) | settings,
            with_absolute_paths(flattened(changes or {}), Path()),
            with_absolute_paths(flattened({key: added}), Path())[key],
            beside if beside and not settings and os.path.isfile(beside / STATE) else None,
        )

    def load_game(self) -> Settings:
        """Import a game that is named by its file. Configs and stored runs know it by its id."""
        name = (self.file_settings | self.changes).get("game")
        return {"game": game_of(name).id} if split_code(name) or is_file(str(name)) else {}

    def config(self, base: Settings | None = None) -> Config:
        """A mistake is blamed on the file only if the file alone has it too."""
        base = self.file_settings if base is None else base
        settings = overridden(base, self.changes) | (game := self.load_game())
        if self.more_opponents:
            specs = listed(settings.get("opponents.specs") or [])
            settings["opponents.specs"] = specs + [s for s in self.more_opponents if s not in specs]
        try:
            return validated(settings)
        except KorttiError as error:
            try:
                validated(base | game)
            except KorttiError as own:
                if self.path and set(str(own).split("; ")) & set(str(error).split("; ")):
                    raise KorttiError(f"{self.path}: {error}") from None
            raise


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("kortti_training.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _find_config(path: Path, source: str) -> tuple[str, Path | None, Settings]:
    """A file, a shipped config, a run folder's config, or the defaults for a game without one."""
    name, shipped, game = source.lower().replace("-", "_"), shipped_configs(), None
    if os.path.isfile(path) and not is_file(source):
        return path.stem, path, {}
    if is_file(source) or (split_code(source) and not os.path.exists(path)):
        game = game_of(source)
    elif os.sep not in source and (name not in shipped or name in game_names()):
        with suppress(UnknownGameError):
            game = find_game(name)
    name = game.name if game else name
    if name in shipped and not (game and is_users(game)):
        # The config names its game without a version, which may mean another.
        return name, shipped[name], {"game": game.id} if game and find_game(name) != game else {}
    if game:
        return name, None, {"game": spec_of(game), "minutes": _MINUTES_WITHOUT_A_CONFIG}
    if os.path.isfile(path / RESOLVED_CONFIG):
        return path.resolve().name, path / RESOLVED_CONFIG, {}
    raise KorttiError(
        f"no config file '{source}'{did_you_mean(name, {*shipped, *game_names()})}; "
        f"the shipped configs are {', '.join(shipped)}"
    )


def read_settings(path: Path) -> Settings:
    text = read_text(path, MAX_BYTES)
    try:
        if any(line.count(".") > _MOST_DOTS_A_LINE for line in text.split("\n")):
            raise RecursionError
        return with_absolute_paths(
            flattened(tomllib.loads(text, parse_float=parse_float)), path.parent
        )
    except tomllib.TOMLDecodeError as error:
        raise KorttiError(f"{path}: {explain_syntax(error, text)}") from None
    except RecursionError:
        limit = f"a line may have {_MOST_DOTS_A_LINE:,} dots"
        raise KorttiError(f"{path}: nested too deeply for a config ({limit})") from None
    except ValueError as error:
        raise KorttiError(f"{path}: {error}") from None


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


def specs_in(settings: Settings) -> list[str]:
    """The policies and the code that some settings name."""
    values = (each for key in _SPEC_KEYS for each in listed(settings.get(key)))
    return [spec for spec in values if isinstance(spec, str) and spec not in KINDS]


def with_specs(settings: Settings, change: Callable[[str, Any], Any]) -> Settings:
    """The settings with `change(key, spec)` in place of each policy and piece of code."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [changed(key, each) for each in value]
        return change(key, value) if isinstance(value, str | os.PathLike) else value

    return settings | {k: changed(k, settings[k]) for k in ("game", *_SPEC_KEYS) if k in settings}


def _with_paths(settings: Settings, change: Callable[[str], str], base: Path) -> Settings:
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


def with_absolute_paths(settings: Settings, base: Path) -> Settings:
    def absolute(given: str) -> str:
        if not os.path.exists(base / os.path.expanduser(given)):
            given = given.replace("\\", "/")  # Perhaps the config was written on Windows.
        path = os.path.abspath(base / os.path.expanduser(given))
        if path != path.encode(errors="replace").decode():
            raise KorttiError(
                f"a config cannot hold the path {path}, which is not UTF-8: rename it"
            )
        return path

    return _with_paths(settings, absolute, base)


def publishable(config: Config) -> dict[str, Any]:
    """The config by section, with files' names in place of the user's paths."""
    sections = config.model_dump(mode="json", exclude_none=True)
    for key, value in _with_paths(settings_of(config), os.path.basename, Path()).items():
        if key in _SPEC_KEYS:
            section, _, name = key.rpartition(".")
            (sections[section] if section else sections)[name] = value
    return sections


def code_in(settings: Settings) -> set[str]:
    """The specs in some settings that would import code."""
    return {spec for spec in specs_in(settings) if Spec.parse(spec).kind == "code"}


def overridden(settings: Settings, changes: Settings) -> Settings:
    """A new budget replaces the old one, also if that was of the other kind."""
    if any(budget in changes for budget in BUDGETS):
        settings = {key: value for key, value in settings.items() if key not in BUDGETS}
    cleared = tuple(f"{key}." for key in _OPEN_TABLES if changes.get(key) == {})
    return {key: value for key, value in settings.items() if not key.startswith(cleared)} | changes


def validated(settings: Settings) -> Config:
    version = settings.get("version")
    if is_integer(version) and settings["version"] > CONFIG_VERSION:
        raise KorttiError(
            f"config version {version} is newer than this kortti reads ({CONFIG_VERSION}), "
            "so upgrade it"
        )
    sections: dict[str, Any] = {}
    for key, value in settings.items():
        if (
            value is None
            or (key in _CODE_KEYS and value == "")
            or (key in _OPEN_TABLES and value == {})
        ):
            continue
        *parents, name = key.split(".")
        section = sections
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise KorttiError(f"{parent} is a value, so there is no key {key}")
        section[name] = value
    try:
        return Config.model_validate(sections)
    except ValidationError as error:
        raise KorttiError(explain_values(error)) from None


def settings_of(config: Config) -> Settings:
    return flattened(config.model_dump(mode="json", exclude_none=True))


def to_toml(config: Config) -> str:
    sections = config.model_dump(mode="json", exclude_none=True)
    return tomli_w.dumps(sections | {"game": spec_of(config.played_game())})


def load_config(source: str | os.PathLike[str], changes: Mapping[str, Any] | None = None) -> Config:
    """A validated config from a file or a shipped name, with keys such as `ppo.epochs` changed."""
    return Request.read(source, changes).config()
