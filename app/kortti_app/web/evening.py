"""Who sits at a table and what they have agreed on: all that its records do not hold."""

import secrets
import unicodedata
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from kortti.policies.spec import Spec
from kortti_app.room.seats import HUMAN, PERSON
from kortti_app.web.limits import Refusal

FRIEND = "friend"
HOST = -1
"""A *party* is the host, with all the people at that screen, or a friend, by seat."""
LONGEST_NAME = 24
_SIGNS = {*"/+♣♦♥♠"}
"""With one, a name would read as a checkpoint, as a seat with an agent, or as a card."""
PACES = {"slow": 1.5, "normal": 0.8, "fast": 0.35, "instant": 0.0}
Pace = Literal["slow", "normal", "fast", "instant"]


def new_salt() -> str:
    return secrets.token_hex(8)


class Chair(BaseModel):
    player: str
    """`human`, `friend`, or the label of a policy."""
    name: str = ""
    salt: str = Field(default_factory=new_salt)
    """Of a friend's link, which a new one withdraws."""
    agent: str | None = None
    """It plays for a friend who is away."""
    helped_by: str | None = None
    """An agent that has done so in this game, whose moves are then not the friend's alone."""

    @property
    def is_person(self) -> bool:
        return self.player in (HUMAN, FRIEND)

    @property
    def label(self) -> str:
        own = self.name or (PERSON if self.player == HUMAN else self.player)
        return f"{own} + {self.helped_by}" if self.helped_by else own


class Evening(BaseModel):
    version: Literal[1] = 1
    game: str
    """The name of the record that is being played."""
    earlier: dict[str, list[int]] = {}
    """The chips of the games before it, by name."""
    chairs: list[Chair]
    hints: bool = True
    pace: Pace = "normal"
    plays_forced: bool = False
    """Whether the only move of someone who plays alone is made for them."""
    undos: int = 0
    games: int | None = None
    """The rule of that name as it was chosen, once a leftover pot has raised it."""

    @property
    def friends(self) -> list[int]:
        return [seat for seat, chair in enumerate(self.chairs) if chair.player == FRIEND]

    def seats_of(self, party: int) -> list[int]:
        at_the_screen = [seat for seat, chair in enumerate(self.chairs) if chair.player == HUMAN]
        return at_the_screen if party == HOST else [party]

    def parties(self) -> set[int]:
        """Those that have a say. A friend keeps it while an agent plays, and shows, their cards."""
        return {*self.friends, *[HOST] * bool(self.seats_of(HOST))}

    def names(self, you: Sequence[int] = ()) -> list[str]:
        return [
            "you" if [seat] == you else chair.name or f"Player {seat}"
            for seat, chair in enumerate(self.chairs)
        ]

    def rename(self, seat: int, typed: str) -> None:
        """A name becomes a label, by which reports tell players apart."""
        name = " ".join(unicodedata.normalize("NFC", typed).split())
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or _SIGNS & {*name}:
            raise Refusal(f"a name has 1 to {LONGEST_NAME} characters, and no /, + or suit sign")
        others = [each.casefold() for n, each in enumerate(self.names()) if n != seat]
        if name.casefold() in (*others, "you", HUMAN, PERSON, FRIEND) or Spec.named(name):
            raise Refusal(f"the name {name} is taken: choose another")
        self.chairs[seat].name = name
