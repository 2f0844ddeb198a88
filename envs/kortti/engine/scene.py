"""What there is to see at a table. A hidden card never gets into a scene."""

from dataclasses import dataclass, field

from kortti.compiling.compiled import Record
from kortti.engine.cards import members


@dataclass(frozen=True)
class Seat:
    name: str
    chips: int
    cards_held: int
    cards: list[int] | None
    """None where the hand is hidden."""
    legal: list[int]
    """The moves open to this seat, if it is on turn and its hand is shown."""
    on_turn: bool
    notes: list[str]
    groups: list[int] = field(default_factory=list)
    """The sizes of the groups in which `cards` are held, if the game arranges them."""


@dataclass(frozen=True)
class Hand:
    """What only those see who see a seat's cards."""

    groups: list[list[int]] = field(default_factory=list)
    """All its cards as their player would hold them, such as by melds. By default by suit."""
    note: str = ""


@dataclass(frozen=True)
class Trick:
    plays: list[tuple[int, int]]
    """Seats and their cards, from the leader on."""
    taker: int
    complete: bool

    @staticmethod
    def on(table: Record, latest: int | None, previous: Record | None) -> "Trick":
        """From a table's `trick`, `leader` and `taker`. A trick that just ended stays in view."""
        cards, leader, players = int(table["trick"]), int(table["leader"]), int(table["players"])
        if not cards and latest is not None and previous is not None:
            cards, leader = int(previous["trick"]) | 1 << latest, int(previous["leader"])
        seats = [(leader + offset) % players for offset in range(players)]
        plays = [(seat, card) for seat in seats for card in members(table["played"][seat] & cards)]
        return Trick(plays, int(table["taker"]), complete=len(plays) == players)


@dataclass(frozen=True)
class Rows:
    """The cards played in this deal, laid out by suit."""

    played: int
    pack: int
    ranks: tuple[int, ...] = tuple(range(13))
    """From left to right."""
    openings: int = 0
    """Cards whose empty places are marked."""
    latest: int | None = None


@dataclass(frozen=True)
class Stakes:
    """Cards with chips on them, above the cards played."""

    label: str
    chips: dict[int, int]
    rows: Rows


@dataclass(frozen=True)
class Pile:
    label: str
    cards: list[int] = field(default_factory=list)
    face_down: int = 0
    """The number of its other cards."""
    is_small: bool = False


@dataclass(frozen=True)
class Piles:
    piles: list[Pile]


@dataclass(frozen=True)
class Middle:
    """The part of a scene that depends on the game."""

    goal: str
    cards: Trick | Rows | Stakes | Piles
    pot: int | None = None
    task: str = "to play"
    """What the seat on turn is to do."""
    notes: dict[int, str] = field(default_factory=dict)
    """By seat."""
    facts: list[str] = field(default_factory=list)
    """A few words each, such as the trumps."""


@dataclass(frozen=True)
class Scene:
    title: str
    seats: list[Seat]
    viewer: int | None
    middle: Middle
    set_aside: list[int]
    """Cards that nobody was dealt, where all hands are shown."""
    status: str
