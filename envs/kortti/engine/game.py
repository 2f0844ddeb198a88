"""A game: its name, its actions and its parts. docs/your_own_game.md describes each part."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from kortti.compiling.compiled import Record, compiled
from kortti.compiling.fingerprint import PART_PREFIX
from kortti.compiling.mistakes import COMPILED, definition
from kortti.engine import registry
from kortti.engine.cards import MAX_ACTIONS, NUM_CARDS, card_name, members
from kortti.engine.layout import Layout
from kortti.engine.observation import COMMON_VIEW
from kortti.engine.options import Rules, is_list, refuse, whole_number
from kortti.engine.table import COMMON_FIELDS, MAX_PLAYERS, MIN_PLAYERS
from kortti.support.errors import KorttiError
from kortti.text.typed import parse_move
from kortti.text.words import card_label

Part = Any
"""A module, or any other object with the part's names as attributes."""

_NEEDED = {
    "rules": ("TABLE", "begin_deal", "legal_moves", "play"),
    "observation": ("LAYOUT", "observe"),
    "tips": ("choose",),
    "search": ("restore",),
    "scene": ("middle",),
}
# The parameters of the functions that kernels call.
_SIGNATURES = {
    "rules": dict.fromkeys(("begin_episode", "begin_deal", "legal_moves", "end_episode"), "table")
    | {"play": "table, move"},
    "observation": {"observe": "table, observer, view"},
    "tips": {"choose": "view, legal"},
    "search": {"restore": "view, table", "is_settled": "view"},
}


@compiled
def _nothing(table: Record) -> None:
    pass


def completed(part: Part, **defaults: Any) -> ModuleType:
    """A part copied into a module, which compiled code can call, and defaults for the rest."""
    module = ModuleType(f"{PART_PREFIX}{getattr(part, '__name__', 'unnamed')}")
    own = {name: getattr(part, name) for name in dir(part) if not name.startswith("_")}
    vars(module).update(defaults | own)
    return module


def _check_function(function: object, parameters: str) -> None:
    if not isinstance(function, FunctionType):
        return
    if function not in COMPILED:
        raise KorttiError(f"{definition(function)}: mark this function @compiled")
    if function.__code__.co_argcount != len(parameters.split()):
        raise KorttiError(f"{definition(function)}: this function must take ({parameters})")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game:
    """One version of one game. A change to its rules or its observation is a new version."""

    name: str
    rules: Part
    options: type[Rules]
    observation: Part
    title: str = ""
    version: int = 0
    aliases: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    """The names of the actions from 52 on, such as bids. The cards are the actions 0 to 51."""
    stages: Mapping[int, str] = field(default_factory=lambda: {0: "deal"})
    """A name for each kind of deal, by a table's `stage`."""
    longest_deal: int = NUM_CARDS * MAX_PLAYERS
    """The most moves that a deal can have, and so the length of a history."""
    tips: Part = None
    features: Part = None
    search: Part = None
    scene: Part = None
    guide: Part = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise refuse("a game's name", self.name, "lower-case letters, digits and underscores")
        try:
            self._check_declarations()
            self._check_parts()
        except KorttiError as error:
            raise KorttiError(f"the game {self.name}: {error}") from None
        vars(self).update(
            title=self.title or self.name.replace("_", " ").title(),
            actions=tuple(self.actions),
            rules=completed(self.rules, begin_episode=_nothing, end_episode=_nothing),
            observation=completed(self.observation),
            tips=self.tips and completed(self.tips),
        )

    def _check_declarations(self) -> None:
        whole_number("version", self.version, 0, 999)
        whole_number("longest_deal", self.longest_deal, 1, 10_000)
        if not isinstance(self.options, type) or not issubclass(self.options, Rules):
            raise refuse("options", self.options, "a subclass of kortti.kit.Rules")
        seats = self.options.seats
        if not is_list(seats) or not len(seats):
            raise refuse("seats", seats, "the player counts, such as (4,) or range(3, 8)")
        for players in seats:
            whole_number("each of its seats", players, MIN_PLAYERS, MAX_PLAYERS)
        if not self.stages or not all(stage in range(64) for stage in self.stages):
            raise refuse("stages", self.stages, "a dict of names by numbers from 0 to 63")
        names, most = self.actions, MAX_ACTIONS - NUM_CARDS
        if not is_list(names) or len(names) > most or not all(isinstance(n, str) for n in names):
            raise refuse("actions", names, f"up to {most} names, for the actions after the cards")
        for move, name in enumerate(names, NUM_CARDS):
            if not re.fullmatch(r"[\w+-]+( [\w+-]+)*", name) or self.parse_move(name) != move:
                raise KorttiError(f"the action {name!r} needs a name of its own, in plain words")

    def _check_parts(self) -> None:
        for part, names in _NEEDED.items():
            if (given := getattr(self, part)) is not None or part in ("rules", "observation"):
                for name in (name for name in names if not hasattr(given, name)):
                    raise KorttiError(f"its {part} must define {name}")
            for name, parameters in _SIGNATURES.get(part, {}).items():
                _check_function(getattr(given, name, None), parameters)
        table = self.rules.TABLE
        if not isinstance(table, np.dtype) or not COMMON_FIELDS.keys() <= set(table.names or ()):
            raise KorttiError("its TABLE must be made by kortti.kit.table_with")
        if not isinstance(self.layout, Layout) or not set(COMMON_VIEW) <= set(self.layout.fields):
            raise KorttiError("its LAYOUT must be made by kortti.kit.layout_with")
        if len(self.stages) > 1 and "stage" not in self.layout.slices:
            raise KorttiError("it has several stages, so its LAYOUT needs a field named stage")

    @property
    def id(self) -> str:
        return f"{self.name}_v{self.version}"

    @cached_property
    def layout(self) -> Layout:
        return self.observation.LAYOUT

    @cached_property
    def num_actions(self) -> int:
        return NUM_CARDS + len(self.actions)

    def require(self, part: str, purpose: str) -> Part:
        if (found := getattr(self, part)) is None:
            raise KorttiError(f"{purpose} needs the game's {part} part, and {self.id} has none")
        return found

    def move_name(self, move: int) -> str:
        """`"QS"`, or the name of an action that is no card."""
        return card_name(move) if move < NUM_CARDS else self.actions[move - NUM_CARDS]

    def move_label(self, move: int) -> str:
        """Like `move_name`, as people read it: `"10♥"`."""
        return card_label(move) if move < NUM_CARDS else self.move_name(move)

    def list_moves(self, moves: int) -> str:
        """A set of moves for an error message, by id and name."""
        return ", ".join(f"{move} ({self.move_name(move)})" for move in members(moves)) or "none"

    def parse_move(self, move: object) -> int:
        """The action of a card as `parse_card` takes it, or of another move by name or id."""
        return parse_move(move, tuple(self.actions))

    def __repr__(self) -> str:
        return f"Game({self.id})"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return registry.imported_game, (self.id, registry.home_of(self))
