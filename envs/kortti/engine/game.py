"""A game: its name, its actions and its parts. docs/your_own_game.md describes each part."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled
from kortti.compiling.reach import reached_from
from kortti.engine import registry
from kortti.engine.cards import MAX_ACTIONS, NUM_CARDS, SET_BITS, card_name
from kortti.engine.contract import PARTS, Part, check_part, completed, members_of, with_defaults
from kortti.engine.layout import Layout
from kortti.engine.moves import ids_of
from kortti.engine.observation import COMMON_VIEW
from kortti.engine.options import Rules, is_list, refuse, whole_number
from kortti.engine.table import COMMON_FIELDS, MAX_PLAYERS, MIN_PLAYERS, logging_table
from kortti.support.errors import KorttiError
from kortti.text.typed import Told, parse_move, read_moves
from kortti.text.words import card_label


def _after(draw: Callable[[Record], int], legal_moves: Callable[[Record], Any]) -> Any:
    """A card that `observe` asks for is drawn at every position, whether or not anyone looks."""

    @compiled
    def drawing_first(table: Record) -> Any:
        draw(table)
        return legal_moves(table)

    return drawing_first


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
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Other words that people may type for actions."""
    stages: Mapping[int, str] = field(default_factory=lambda: {0: "deal"})
    """A name for each kind of deal, by a table's `stage`."""
    longest_deal: int = NUM_CARDS * MAX_PLAYERS
    """The most moves in a deal, and the length of a history. Events add the size of the pack."""
    tips: Part = None
    features: Part = None
    search: Part = None
    scene: Part = None
    guide: Part = None
    has_draws: bool = field(init=False)
    has_events: bool = field(init=False)
    """Whether the kit moves its cards or keeps its secrets."""
    reshuffles: bool = field(init=False)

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
            rules=with_defaults(self.rules, "rules"),
            observation=completed(self.observation),
            tips=self.tips and completed(self.tips),
            search=with_defaults(self.search, "search"),
        )
        self._make_room_for_the_log()

    def _make_room_for_the_log(self) -> None:
        """What the rules use of the kit decides it, so that other games' histories keep their
        shape, and their tables their speed."""
        called = reached_from(members_of(self.rules, "rules").values())
        for function in reached_from([self.observation.observe]):
            if function.__module__ == "kortti.kit.chance" and function.__name__ == "card_aside":
                called.add(function)
                self.rules.legal_moves = _after(function, self.rules.legal_moves)
        used = {each.__name__ for each in called if each.__module__.startswith("kortti.kit.")}
        draws = not used.isdisjoint({"turn_up", "draw_card", "card_aside"})
        events = not used.isdisjoint({"_learn", "forget", "keep_secret"})
        trumps, longest = not used.isdisjoint({"set_trumps", "promote"}), self.longest_deal
        if "witness" in used:
            usual = self.options.from_options({"num_players": max(self.options.seats)})
            longest += usual.pack.bit_count()
        vars(self).update(
            longest_deal=longest,
            has_draws=draws,
            has_events=events,
            reshuffles="shuffle_in" in used,
        )
        self.rules.TABLE = logging_table(
            self.rules.TABLE, longest, draws, events, self.is_wide, trumps, "sit_out" in used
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
        if not isinstance(self.synonyms, Mapping) or not all(
            isinstance(word, str) and name in names for word, name in self.synonyms.items()
        ):
            raise refuse("synonyms", self.synonyms, "a dict from words to the names of actions")

    def _check_parts(self) -> None:
        for kind in PARTS:
            if (part := getattr(self, kind)) is not None or kind in ("rules", "observation"):
                check_part(part, kind)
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

    @cached_property
    def is_wide(self) -> bool:
        """Whether a set of its moves takes two integers."""
        return self.num_actions > SET_BITS

    @cached_property
    def restores(self) -> bool:
        """Whether a view alone gives a table. It cannot give a stock, secrets or teams."""
        is_plain = not self.has_events and self.options.teams is Rules.teams
        return is_plain and hasattr(self.search, "restore")

    def no_moves(self, rows: int) -> Array:
        """An array of empty sets of moves."""
        return np.zeros((rows, 2) if self.is_wide else rows, np.int64)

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

    def list_moves(self, moves: Any) -> str:
        """A set of moves for an error message, by id and name."""
        return ", ".join(f"{move} ({self.move_name(move)})" for move in ids_of(moves)) or "none"

    def parse_move(self, move: object) -> int:
        """The action of a card as `parse_card` takes it, or of another move by name or id."""
        return parse_move(move, tuple(self.actions))

    def typed_moves(self, text: object) -> Iterator[Told]:
        """The moves in what a person has typed, or in a list of texts and ids."""
        meant = [NUM_CARDS + self.actions.index(name) for name in self.synonyms.values()]
        for item in text if is_list(text) and meant else [text]:  # type: ignore[attr-defined]
            words = (*self.actions, *self.synonyms) if isinstance(item, str) else self.actions
            for told in read_moves([item] if item is not text else item, words):
                beyond = told.move - self.num_actions
                yield told if beyond < 0 else told._replace(move=meant[beyond])

    def __repr__(self) -> str:
        return f"Game({self.id})"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return registry.imported_game, (self.id, registry.home_of(self))
