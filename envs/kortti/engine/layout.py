"""The one description of an observation: named fields, each a run of zeros and ones.

Inside the engine an observation is a *view*: a record with one integer for each field. A view
holds exactly what the flat array does, and `bits.py` converts between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import record_type
from kortti.engine.cards import NUM_CARDS, NUM_SUITS
from kortti.engine.table import MAX_PLAYERS
from kortti.support.errors import KorttiError

Encoding = Literal["cards", "set", "one-hot", "binary", "signed binary", "flag"]


@dataclass(frozen=True)
class Field:
    name: str
    encoding: Encoding
    width: int
    meaning: str
    repeats: int = 1
    names: Literal["a card", "a suit", "a seat"] | None = None
    """What a one-hot index stands for, which a network that treats suits alike must know."""
    is_by_seat: bool = False

    def decode(self, entries: np.ndarray) -> Any:
        ones = np.flatnonzero(entries).tolist()
        if self.encoding in ("cards", "set"):
            return ones
        if self.encoding == "one-hot":
            return ones[0] if ones else None
        if self.encoding == "flag":
            return bool(ones)
        negative = self.encoding == "signed binary" and bool(entries[-1])
        return sum(1 << position for position in ones) - (negative << self.width)


def cards(name: str, meaning: str, repeats: int = 1) -> Field:
    return Field(name, "cards", NUM_CARDS, meaning, repeats)


def one_hot(name: str, options: int, meaning: str) -> Field:
    """An index below `options`. A negative one leaves the field all zero."""
    return Field(name, "one-hot", options, meaning)


def one_card(name: str, meaning: str) -> Field:
    """A card's id, or NO_CARD."""
    return Field(name, "one-hot", NUM_CARDS, meaning, names="a card")


def one_suit(name: str, meaning: str) -> Field:
    """A suit, or NO_SUIT."""
    return Field(name, "one-hot", NUM_SUITS, meaning, names="a suit")


def one_seat(name: str, meaning: str) -> Field:
    """A seat as `seat_from` gives it, or NOBODY."""
    return Field(name, "one-hot", MAX_PLAYERS, meaning, names="a seat")


def by_seat(field: Field, seats: int = MAX_PLAYERS) -> Field:
    """The field once for each seat, clockwise from the observer."""
    return replace(field, repeats=seats, is_by_seat=True)


def number(name: str, most: int, meaning: str, repeats: int = 1) -> Field:
    """A whole number from 0 to `most`, in binary with the lowest digit first."""
    return Field(name, "binary", most.bit_length(), meaning, repeats)


def flag(name: str, meaning: str) -> Field:
    return Field(name, "flag", 1, meaning)


class Layout:
    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = tuple(fields)
        for index, field in enumerate(fields):
            if not isinstance(field, Field):
                raise KorttiError(f"a field is made by kit.cards or the like, and {field!r} is not")
            if any(field.name == other.name for other in fields[:index]):
                raise KorttiError(f"the observation has a field {field.name} already")
            if not 1 <= field.width <= 63 or field.repeats < 1:
                raise KorttiError(f"the field {field.name} must have 1 to 63 entries a row")
        starts = [0, *accumulate(field.width * field.repeats for field in fields)]
        self.size = starts[-1]
        self.packed_size = 8 * -(-self.size // 64)
        """The bytes of a packed observation."""
        self.slices = {f.name: slice(*starts[n : n + 2]) for n, f in enumerate(fields)}
        """Where each field lies in the flat array."""
        self.view_type = record_type({field.name: field.repeats for field in fields})
        self.words = [(f.width, f.encoding == "one-hot") for f in fields for _ in range(f.repeats)]

    def decode(self, observation: ArrayLike | dict[str, Any]) -> dict[str, Any]:
        """The fields of one observation as plain Python values, by name."""
        flat = np.asarray(
            observation["observation"] if isinstance(observation, dict) else observation
        )
        if flat.shape != (self.size,):
            raise KorttiError(f"expected an array of shape ({self.size},), not {flat.shape}")
        decoded = {}
        for field, span in zip(self.fields, self.slices.values(), strict=True):
            values = [field.decode(row) for row in flat[span].reshape(field.repeats, -1)]
            decoded[field.name] = values if field.repeats > 1 else values[0]
        return decoded
