"""Checking the options that users give, with errors that say what is allowed."""

import dataclasses
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from kortti.compiled import Array
from kortti.errors import KorttiError, did_you_mean
from kortti.games.table import MAX_PLAYERS, MIN_PLAYERS


def refuse(name: str, value: object, allowed: str) -> KorttiError:
    return KorttiError(f"{name} must be {allowed}, not {reprlib.repr(value)}")


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def as_integer(value: Any) -> int | None:
    """A Python or NumPy integer, also in an array or a tensor without axes, as an int."""
    if isinstance(value, np.integer):
        return int(value)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
        value = value.item()
    return int(value) if is_integer(value) else None


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not is_integer(value) or not low <= value <= high:
        raise refuse(name, value, f"a whole number from {low} to {high}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refuse(name, value, "true or false")
    return bool(value)


def one_of(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise refuse(name, value, " or ".join(map(repr, choices)))
    return value.lower()


def is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


@dataclasses.dataclass(frozen=True)
class Rules:
    """The player count and house rules of a table, checked and in canonical form."""

    num_players: int = 4

    def __post_init__(self) -> None:
        players = whole_number("num_players", self.num_players, MIN_PLAYERS, MAX_PLAYERS)
        self._keep(num_players=players)

    def _keep(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_options(cls, options: Mapping[str, Any], others: Sequence[str] = ()) -> Self:
        """`others` are the caller's own options, which an unknown name may be a misspelling of."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in options:
            if name not in known:
                advice = did_you_mean(str(name), [*known, *others])
                raise KorttiError(
                    f"unknown option {reprlib.repr(name)}{advice}; "
                    f"this game's options are {', '.join(known)}"
                )
        return cls(**options)

    def house_rules(self) -> dict[str, Any]:
        """The options, other than the player count, that differ from the defaults."""
        defaults = dataclasses.asdict(type(self)(num_players=self.num_players))
        return {k: v for k, v in dataclasses.asdict(self).items() if v != defaults[k]}

    @property
    def pack(self) -> int:
        raise NotImplementedError

    @property
    def hand_size(self) -> int:
        raise NotImplementedError

    @property
    def deals_total(self) -> int:
        """The number of deals in an episode."""
        raise NotImplementedError

    def set_up(self, tables: Array) -> None:
        """Write these rules into an array of tables."""
        tables["players"] = self.num_players
        tables["pack"] = self.pack
        tables["hand_size"] = self.hand_size
        tables["deals_total"] = self.deals_total
