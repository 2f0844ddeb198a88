"""The list of games, by every name that they go by. Reading it compiles nothing."""

import re
import reprlib
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from kortti.errors import KorttiError, did_you_mean

if TYPE_CHECKING:
    from kortti.game import Game
    from kortti.games.options import Rules


class Entry(NamedTuple):
    name: str
    version: int
    gymnasium_name: str
    aliases: tuple[str, ...]

    @property
    def module(self) -> str:
        return f"kortti.{self.name}_v{self.version}"


ENTRIES = (
    Entry("davoserjazz", 0, "Davoserjazz", ("davosin jazz",)),
    Entry("fan_tan", 0, "FanTan", ("seiska", "sevens")),
    Entry("newmarket", 0, "Newmarket", ("boodle", "michigan")),
)
GAME_NAMES = tuple(dict.fromkeys(entry.name for entry in ENTRIES))


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def find_entry(name: str) -> Entry:
    """Look a game up by name, ignoring case and punctuation. The latest version is the default."""
    for entry in reversed(ENTRIES):
        names = (entry.name, f"{entry.name}_v{entry.version}", *entry.aliases)
        if _plain(name) in map(_plain, names):
            return entry
    raise KorttiError(
        f"unknown game {reprlib.repr(name)}{did_you_mean(name, GAME_NAMES)}; "
        f"the games are {', '.join(GAME_NAMES)}"
    )


def find_game(name: str) -> "Game":
    return import_module(find_entry(name).module).GAME


def game_of(source: Any) -> "Game":
    """The game of an environment (wrapped or not), of a game's module, or of a name."""
    from kortti.game import Game

    if isinstance(source, str):
        return find_game(source)
    for game in (source, getattr(source, "GAME", None), _attribute(source, "game")):
        if isinstance(game, Game):
            return game
    raise KorttiError(f"expected a kortti environment or a game's name, not {reprlib.repr(source)}")


def rules_of(source: Any) -> "Rules | None":
    """The rules of an environment. A game's name or module has none."""
    from kortti.games.options import Rules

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
