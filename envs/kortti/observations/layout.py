"""The one description of an observation: named fields, each a run of zeros and ones.

Inside the engine an observation is a *view*: a record with one integer for each field. A view
holds exactly what the flat array does, and `bits.py` converts between them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kortti.cards import NUM_CARDS
from kortti.compiled import record_type
from kortti.errors import KorttiError
from kortti.observations import bits

Encoding = Literal["cards", "set", "one-hot", "binary", "signed binary", "flag"]


@dataclass(frozen=True)
class Field:
    name: str
    encoding: Encoding
    width: int
    meaning: str
    repeats: int = 1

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


def number(name: str, most: int, meaning: str, repeats: int = 1) -> Field:
    """A whole number from 0 to `most`, in binary with the lowest digit first."""
    return Field(name, "binary", most.bit_length(), meaning, repeats)


def flag(name: str, meaning: str) -> Field:
    return Field(name, "flag", 1, meaning)


def in_whole_cache_lines(*fields: Field) -> "Layout":
    """A layout that is padded so that a batch's rows can be written at the speed of memory."""
    missing = -sum(field.width * field.repeats for field in fields) % bits.CACHE_LINE
    padding = [Field("padding", "set", missing, "Always zero.")] if missing else []
    return Layout([*fields, *padding])


class Layout:
    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = tuple(fields)
        self.size = sum(field.width * field.repeats for field in fields)
        self.view_type = record_type({field.name: field.repeats for field in fields})
        bits.declare(
            self.view_type,
            [(f.width, f.encoding == "one-hot") for f in fields for _ in range(f.repeats)],
        )

    def _spans(self) -> Iterator[tuple[Field, slice]]:
        start = 0
        for field in self.fields:
            stop = start + field.width * field.repeats
            yield field, slice(start, stop)
            start = stop

    @property
    def slices(self) -> dict[str, slice]:
        """Where each field lies in the flat array."""
        return {field.name: span for field, span in self._spans()}

    def decode(self, observation: ArrayLike | dict[str, Any]) -> dict[str, Any]:
        """The fields of one observation as plain Python values, by name."""
        flat = np.asarray(
            observation["observation"] if isinstance(observation, dict) else observation
        )
        if flat.shape != (self.size,):
            raise KorttiError(f"expected an array of shape ({self.size},), not {flat.shape}")
        decoded = {}
        for field, span in self._spans():
            values = [field.decode(row) for row in flat[span].reshape(field.repeats, -1)]
            decoded[field.name] = values if field.repeats > 1 else values[0]
        return decoded

    def markdown(self) -> str:
        """The layout as a table for the docs."""
        rows = ["| Index | Field | Size | Encoding | Meaning |", "| --- | --- | --- | --- | --- |"]
        for field, span in self._spans():
            size = f"{field.repeats} × {field.width}" if field.repeats > 1 else field.width
            rows.append(
                f"| {span.start}:{span.stop} | `{field.name}` | {size} | {field.encoding} "
                f"| {field.meaning} |"
            )
        return "\n".join(rows)
