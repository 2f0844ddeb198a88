"""What the engine, the adapters and the trainer need to know about a game."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from kortti.games.options import Rules
from kortti.observations.layout import Layout


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """One version of one game. Each `<name>_v<version>` module makes one, as its `GAME`."""

    name: str
    title: str
    version: int
    options: type[Rules]
    rules: ModuleType
    """Compiled rules, as `games/table.py` describes."""
    observation: ModuleType
    """`LAYOUT`, its `VIEW` type and a compiled `observe(table, seat, view)`."""
    stages: Mapping[int, str]
    """A name for each value of a table's `stage`."""

    @property
    def id(self) -> str:
        return f"{self.name}_v{self.version}"

    @property
    def layout(self) -> Layout:
        return self.observation.LAYOUT

    def part(self, package: str) -> ModuleType:
        """This game's module in a package that has one for each game, such as `features`."""
        return import_module(f"kortti.{package}.{self.name}")

    def __repr__(self) -> str:
        return f"Game({self.id})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _game_with_id, (self.id,)


def _game_with_id(game_id: str) -> Game:
    return import_module(f"kortti.{game_id}").GAME
