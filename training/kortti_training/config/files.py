"""Finding and reading the config that a user asks for."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any

from kortti.engine.game import Game
from kortti.engine.registry import (
    UnknownGameError,
    find_game,
    game_names,
    game_of,
    is_users,
    spec_of,
)
from kortti.support.errors import KorttiError, did_you_mean
from kortti.support.files import read_text, typed_path
from kortti.support.own_code import is_file, split_code
from kortti_training.config.explain import explain_syntax
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings, anchored, listed, merged
from kortti_training.config.typed import parse_float

MAX_BYTES = 64 * 1024
RESOLVED_CONFIG, STATE = "config.toml", "state.safetensors"
_MOST_DOTS_A_LINE = 1000  # tomllib takes quadratic time and memory over a dotted key.
_MINUTES_WITHOUT_A_CONFIG = 2
_OPPONENTS = "opponents.specs"


@dataclass(frozen=True)
class Request:
    """What the user asked for: a config, and changes to it."""

    name: str
    path: Path | None = None
    file_settings: Settings = field(default_factory=dict)
    run_folder: Path | None = None
    """The run that the config belongs to, if it is a run's own."""
    changes: Settings = field(default_factory=dict)
    more_opponents: Sequence[str] = ()

    @staticmethod
    def read(
        source: str | os.PathLike[str], resumed: str | os.PathLike[str] | None = None
    ) -> "Request":
        """A file, a shipped config, the defaults for a game without one, or a run folder's config.

        `resumed` is the folder of a run to resume, which then goes before a shipped name.
        """
        path, text = typed_path(source), os.fspath(source)
        own, shipped = path / RESOLVED_CONFIG, shipped_configs()
        is_resumed = resumed is not None and os.path.realpath(resumed) == os.path.realpath(path)
        if is_resumed and os.path.isfile(path / STATE):
            bare = Request(path.name, run_folder=path)
            return _in_file(path.name, own) if os.path.isfile(own) else bare
        if is_file(text) or (split_code(text) and not os.path.exists(path)):
            return Request.for_game(game_of(text))
        if os.path.isfile(path):
            return _in_file(path.stem, path)
        name = text.lower().replace("-", "_")
        if name in shipped and name not in game_names():
            return _in_file(name, shipped[name])
        if os.sep not in text:
            with suppress(UnknownGameError):
                return Request.for_game(find_game(name))
        if os.path.isfile(own):
            return _in_file(path.resolve().name, own)
        raise KorttiError(
            f"no config file '{text}'{did_you_mean(name, {*shipped, *game_names()})}; "
            f"the shipped configs are {', '.join(shipped)}"
        )

    @staticmethod
    def for_game(game: Game) -> "Request":
        """Its shipped config, or else the defaults."""
        if is_users(game) or not (path := shipped_configs().get(game.name)):
            defaults = {"game": spec_of(game), "minutes": _MINUTES_WITHOUT_A_CONFIG}
            return Request(game.name, None, defaults)
        found = _in_file(game.name, path)  # It names its game without a version.
        return found if find_game(game.name) is game else found.changed({"game": game.id})

    def changed(self, changes: Mapping[str, Any] | None, opponents: Any = ()) -> "Request":
        added = [opponents] if isinstance(opponents, str | os.PathLike) else list(opponents)
        more = [*self.more_opponents, *anchored({_OPPONENTS: added})[_OPPONENTS]]
        return replace(self, changes=self.changes | anchored(changes or {}), more_opponents=more)

    def load_game(self) -> Settings:
        """Import a game that is named by its file. Configs and stored runs know it by its id."""
        name = (self.file_settings | self.changes).get("game")
        return {"game": game_of(name).id} if split_code(name) or is_file(str(name)) else {}

    def config(self, base: Settings | None = None) -> Config:
        """A mistake is blamed on the file only if the file alone has it too."""
        base = self.file_settings if base is None else base
        settings = merged(base, self.changes) | (game := self.load_game())
        if self.more_opponents:
            specs = listed(settings.get(_OPPONENTS) or [])
            settings[_OPPONENTS] = specs + [s for s in self.more_opponents if s not in specs]
        try:
            return Config.of(settings)
        except KorttiError as error:
            try:
                Config.of(base | game)
            except KorttiError as own:
                if self.path and set(str(own).split("; ")) & set(str(error).split("; ")):
                    raise KorttiError(f"{self.path}: {error}") from None
            raise


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("kortti_training.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _in_file(name: str, path: Path) -> Request:
    text = read_text(path, MAX_BYTES)
    try:
        if any(line.count(".") > _MOST_DOTS_A_LINE for line in text.split("\n")):
            raise RecursionError
        settings = anchored(tomllib.loads(text, parse_float=parse_float), path.parent)
    except tomllib.TOMLDecodeError as error:
        raise KorttiError(f"{path}: {explain_syntax(error, text)}") from None
    except RecursionError:
        limit = f"a line may have {_MOST_DOTS_A_LINE:,} dots"
        raise KorttiError(f"{path}: nested too deeply for a config ({limit})") from None
    except ValueError as error:
        raise KorttiError(f"{path}: {error}") from None
    is_a_runs = path.name == RESOLVED_CONFIG and os.path.isfile(path.parent / STATE)
    return Request(name, path, settings, path.parent if is_a_runs else None)


def load_config(source: str | os.PathLike[str], changes: Mapping[str, Any] | None = None) -> Config:
    """A validated config from a file or a shipped name, with keys such as `ppo.epochs` changed."""
    return Request.read(source).changed(changes).config()
