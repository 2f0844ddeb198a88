"""The games, by every name that they go by.

A package announces a game in the entry point group `kortti.games`, as kortti does its own, and
the game is imported when it is first asked for. A program may also call `register`, and a user may
name a game as `file.py:GAME`. A user's game goes before a built-in one of the same name.

`game_of` takes what a user names, and may import it. Stored or received text goes to `find_game`.
"""

import re
import reprlib
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from multiprocessing.context import get_spawning_popen
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import pettingzoo

from kortti.support.errors import KorttiError, did_you_mean
from kortti.support.own_code import Named, is_file, is_own_file, split_code

if TYPE_CHECKING:
    from kortti.engine.game import Game
    from kortti.engine.options import Rules

GROUP = "kortti.games"

_games: dict[str, "Game"] = {}
_homes: dict[str, str] = {}  # By game id: the module whose import provides the game.
_installed: set[str] = set()  # The ids that any process finds by itself.
_built_in: dict[str, EntryPoint] = {}  # By game id, also where a user's game has taken that.
_named: dict["Game", Named] = {}  # Those that were given as `file.py:GAME` or `module:GAME`.
_unloaded: list[EntryPoint] = []
_loading: set[tuple[int, EntryPoint]] = set()  # By thread. Others must wait for that import.
_broken: dict[EntryPoint, str] = {}
on_register: list[Callable[["Game"], object]] = []  # For registries that are imported on request.


class UnknownGameError(KorttiError):
    """Its caller may know how the user can name the game's file."""


def plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _name_and_version(entry: EntryPoint) -> tuple[str, int]:
    match = re.fullmatch(r"(.*)_v([0-9]+)", entry.name)
    return (match[1], int(match[2])) if match else (entry.name, 0)


def _is_kortti(home: str) -> bool:
    return home.startswith("kortti.")


def discover_games() -> None:
    """Announce the installed games, without importing any. Users' games claim their ids first."""
    _unloaded[:] = sorted(entry_points(group=GROUP), key=lambda entry: _is_kortti(entry.value))
    for entry in _unloaded:
        with suppress(Exception):  # An entry that is malformed is named when it is loaded.
            _announce(*_name_and_version(entry), entry.module)
    _built_in.update({entry.name: entry for entry in _unloaded if _is_kortti(entry.value)})
    _installed.update(_homes)


def gymnasium_id(name: str, version: int) -> str:
    return f"kortti/{name.title().replace('_', '')}-v{version}"


def _announce(name: str, version: int, home: str) -> None:
    if (game_id := f"{name}_v{version}") in _homes:
        return
    _homes[game_id], game = home, {"game": game_id}
    if hasattr(pettingzoo, "register"):  # PettingZoo has a registry from 1.27 on.
        pettingzoo.register("aec", f"kortti/{name}-v{version}", "kortti:env", kwargs=game)
    gymnasium.register(
        gymnasium_id(name, version),
        entry_point="kortti.adapters.single:SingleSeatEnv",
        vector_entry_point="kortti.adapters.vector:SingleSeatVectorEnv",
        kwargs=game,
    )


def register(game: "Game | str") -> "Game":
    """Make a game's name work wherever a built-in game's does. It may be `"file.py:GAME"`."""
    if isinstance(game, str) and split_code(game):
        return game_of(game)
    return _add(game, sys._getframe(1).f_globals.get("__name__", "__main__"))


def _add_named(named: Named) -> "Game":
    from kortti.engine.game import Game

    if not isinstance(game := named.load(), Game):
        raise KorttiError(f"{named} must be a kortti.Game, not {reprlib.repr(game)}")
    if not _is_built_in(game):
        _named[game] = named
    return _add(game, named.module_name)


def _is_built_in(game: "Game") -> bool:
    return game.id in _built_in and game is _built_in[game.id].load()


def is_users(game: "Game") -> bool:
    """Whether a user has provided it, so that what kortti ships under its name is not for it."""
    return not _is_kortti(_homes.get(game.id, "kortti.")) and not _is_built_in(game)


def _add(game: Any, home: str) -> "Game":
    from kortti.engine.game import Game

    if not isinstance(game, Game):
        raise KorttiError(f"a game to register is a kortti.Game, not {reprlib.repr(game)}")
    _announce(game.name, game.version, home)
    owner = _homes[game.id]
    if _is_built_in(game):
        if not _is_kortti(owner):
            return game
    elif _is_kortti(owner) or game in _named or is_own_file(home) or is_own_file(owner):
        _homes[game.id] = home
        _installed.discard(game.id)
        _unloaded[:] = [e for e in _unloaded if _name_and_version(e) != (game.name, game.version)]
    # A package may replace its own game, as when a notebook's cell is run again.
    elif owner.partition(".")[0] != home.partition(".")[0]:
        if game is not find_game(game.id):
            raise KorttiError(f"the game {game.id} is already registered, by {owner}")
        return game
    if _games.get(game.id) is not game:
        _games[game.id] = game
        if game.id not in _installed:  # Gymnasium's spawned processes get only the arguments.
            gymnasium.registry[gymnasium_id(game.name, game.version)].kwargs = {"game": game}
        for follow in on_register:
            follow(game)
    return game


@contextmanager
def standing_in(game: "Game") -> Iterator[None]:
    """For a while, the game's id means this game, whatever is registered under it."""
    with suppress(KorttiError):
        if game.id in _homes:
            find_game(game.id)  # Loading it later would replace the stand-in.
    before = [(known, known.get(game.id)) for known in cast(Any, (_games, _homes))]
    _games[game.id], _homes[game.id] = game, "kortti"
    try:
        yield
    finally:
        for known, entry in before:
            known[game.id] = entry
            if entry is None:
                del known[game.id]


def _load(entry: EntryPoint) -> None:
    import_module("kortti.engine.game")  # If this fails, the plug-in is not to blame.
    if (own := (threading.get_ident(), entry)) in _loading:  # Its module asks for a game.
        return
    _loading.add(own)
    try:
        _add(entry.load(), entry.module)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        _broken[entry] = f"the plug-in {entry.name} = {entry.value} is broken ({cause})"
        warnings.warn(_broken[entry], stacklevel=2)
    finally:
        _loading.remove(own)
        with suppress(ValueError):
            _unloaded.remove(entry)


def all_games() -> list["Game"]:
    """Every game that can be loaded. A plug-in that cannot is named in a warning."""
    for entry in [*_unloaded]:
        if entry in _unloaded:  # A user's game may have taken its place.
            _load(entry)
    return sorted(_games.values(), key=_precedence)


def _precedence(game: "Game") -> tuple[str, bool, int]:
    """Of the games of one name, the name alone means the last."""
    return game.name, is_users(game), game.version


def game_names() -> list[str]:
    """The names of the games, found without importing any."""
    names = {_name_and_version(entry)[0] for entry in _unloaded}
    return sorted(names | {game.name for game in _games.values()})


def find_game(name: str) -> "Game":
    """Look a game up by name, ignoring case and punctuation. This never imports a named file.

    A name without a version means a user's game before a built-in one, and then the latest.
    """

    def is_meant(title: str, version: int, *aliases: str) -> bool:
        return plain(name) in map(plain, (title, f"{title}_v{version}", *aliases))

    for entry in [entry for entry in [*_unloaded] if is_meant(*_name_and_version(entry))]:
        _load(entry)
    found = [game for game in [*_games.values()] if is_meant(game.name, game.version)]
    for entry in (entry for entry in _broken if is_meant(*_name_and_version(entry))):
        if not any(map(is_users, found)):  # A built-in game must not stand in for it unseen.
            raise KorttiError(_broken[entry])
    if found:
        return max(found, key=lambda game: _precedence(game)[1:])
    for game in sorted(all_games(), key=is_users)[::-1]:
        if is_meant(game.name, game.version, *game.aliases):
            return game
    for game in reversed(all_games()):
        later = re.fullmatch(rf"{plain(game.name)}v([0-9]{{1,3}})", plain(name))
        if later and int(later[1]) > game.version:
            package = _named.get(game) or _homes[game.id].partition(".")[0]
            raise KorttiError(f"{name} is newer than {game.id}, the latest here: upgrade {package}")
    raise UnknownGameError(
        f"unknown game {reprlib.repr(name)}{did_you_mean(name, game_names())}; "
        f"the games are {', '.join(game_names()) or 'missing: install kortti again'}"
    )


def name_of(game: "Game") -> str:
    """What a user would type for it, in another process."""
    if game in _named:
        return str(_named[game])
    return game.name if find_game(game.name) is game else game.id


def spec_of(game: "Game") -> str:
    """Its id, or its file where another process would not know that."""
    return str(_named.get(game, game.id))


def home_of(game: "Game") -> str | Named:
    """What another process imports to have the game."""
    if game.id not in _homes:
        raise KorttiError(f"call kortti.register for {game.id} before you pickle its envs")
    if _is_built_in(game):
        return _built_in[game.id].module
    is_typed = _homes[game.id] == "__main__" and not hasattr(sys.modules["__main__"], "__file__")
    if is_typed and get_spawning_popen():
        raise KorttiError(
            f"a new process cannot import {game.id} from a notebook or a prompt: move the game "
            "into a module, or use kortti's own vector env, which needs no processes"
        )
    return _named.get(game, _homes[game.id])


def imported_game(game_id: str, home: str | Named) -> "Game":
    if isinstance(home, Named):
        return _add_named(home)
    if _is_kortti(home):
        return cast("Game", _built_in[game_id].load())
    import_module(home)
    return find_game(game_id)


def game_of(source: Any) -> "Game":
    """The game of an environment (wrapped or not), a game's module, a name or `file.py:GAME`."""
    from kortti.engine.game import Game

    if isinstance(source, str):
        if split_code(source):
            return _add_named(Named.of(source))
        if is_file(source.strip()):
            raise KorttiError(f"name the game in that file, as in {source.strip()}:GAME")
        return find_game(source)
    for game in (source, getattr(source, "GAME", None), _attribute(source, "game")):
        if isinstance(game, Game):
            return game
    raise KorttiError(f"expected a kortti environment or a game's name, not {reprlib.repr(source)}")


def rules_of(source: Any) -> "Rules | None":
    """The rules of an environment. A game's name or module has none."""
    from kortti.engine.options import Rules

    rules = _attribute(source, "rules")
    return rules if isinstance(rules, Rules) else None


def game_and_rules_of(source: Any, options: dict[str, Any]) -> "tuple[Game, Rules]":
    """The game of `source`, and its rules (the defaults, if it is no env) with `options` on top."""
    game = game_of(source)
    if of_env := rules_of(source):
        options = {"num_players": of_env.num_players, **of_env.house_rules(), **options}
    return game, game.options.from_options(options)


def _attribute(env: Any, name: str) -> Any:
    """Read through wrappers, and from the first of a vector env's own envs."""
    inner = getattr(env, "unwrapped", env)
    with suppress(AttributeError):
        return getattr(inner, name) if hasattr(inner, name) else inner.get_attr(name)[0]
    return None
