"""Checking the options that users give, with errors that say what is allowed."""

import dataclasses
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import FULL_PACK
from kortti.engine.table import MAX_SIZES
from kortti.support.errors import KorttiError, did_you_mean

MAX_DEALS = 6000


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


def whole_numbers(name: str, values: Any, low: int, high: int, longest: int) -> tuple[int, ...]:
    is_sized = is_list(values) and 1 <= len(values) <= longest
    if not is_sized or not all(is_integer(value) and low <= value <= high for value in values):
        raise refuse(name, values, f"a list of 1 to {longest} whole numbers from {low} to {high}")
    return tuple(map(int, values))


def true_or_false(name: str, value: object) -> bool:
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

    seats: ClassVar[Sequence[int]] = range(3, 8)
    """The player counts that the game allows."""

    teams: ClassVar[Sequence[Sequence[int]]] = ()
    """The seats that play together for a whole episode. A seat in none plays alone."""
    carries_over: ClassVar[bool | None] = None
    """Whether the play of one deal bears on the later ones. None has the trainer find out."""

    fixed_seats: ClassVar[bool] = False
    """Whether seat 0 sits on the first dealer's left in OpenSpiel, whose tree is then smaller."""

    num_players: int = 4

    def __post_init__(self) -> None:
        players, seats = self.num_players, list(self.seats)
        if not is_integer(players) or players not in seats:
            is_span = len(seats) > 2 and seats == list(range(seats[0], seats[-1] + 1))
            span = f"a whole number from {seats[0]} to {seats[-1]}"
            raise refuse("num_players", players, span if is_span else " or ".join(map(str, seats)))
        self.keep(num_players=int(players))

    def keep(self, **checked: object) -> None:
        """Replace options by their checked values, in `__post_init__`."""
        vars(self).update(checked)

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
        if options.get("num_players") is None:
            usual = cls.num_players if cls.num_players in cls.seats else cls.seats[0]
            options = {**options, "num_players": usual}
        return cls(**options)

    def house_rules(self) -> dict[str, Any]:
        """The options, other than the player count, that differ from the defaults."""
        defaults = dataclasses.asdict(type(self)(num_players=self.num_players))
        return {k: v for k, v in dataclasses.asdict(self).items() if v != defaults[k]}

    @property
    def pack(self) -> int:
        """The set of cards that are shuffled."""
        return FULL_PACK

    @property
    def hand_size(self) -> int | Sequence[int]:
        """One size, or a size for each deal, which start again if the episode is longer."""
        return self.pack.bit_count() // self.num_players

    @property
    def deals_total(self) -> int:
        """The number of deals in an episode."""
        return 1

    @property
    def is_open_ended(self) -> bool:
        """Whether the play ends an episode, so that `deals_total` is only a limit."""
        return False

    @property
    def zero_sum(self) -> bool:
        """Whether the balances add up to zero at the end of every episode."""
        return False

    def offered(self, legal: Array) -> Array:
        """Sets of legal moves, less those that only other house rules than these allow."""
        return legal

    def pays_alike(self, views: Array) -> bool:
        """Whether chips move in the deals of these views as they would under these rules."""
        return True

    def set_up(self, tables: Array) -> None:
        """Write these rules into tables. A number or a flag goes into any field of its name."""
        most = min(self.pack.bit_count() // self.num_players, 31)
        tables["players"] = self.num_players
        tables["pack"] = whole_number("pack", self.pack, 1, FULL_PACK)
        sizes = [whole_number("hand_size", size, 1, most) for size in _hand_sizes(self)]
        tables["hand_size"], tables["_sizes"] = sizes[0], len(sizes) * (len(sizes) > 1)
        tables["_hand_sizes"][:, : len(sizes)] = sizes
        for team in teams_of(self):
            tables["_team"][:, team] = sum(1 << seat for seat in team)
        tables["deals_total"] = whole_number("deals_total", self.deals_total, 1, MAX_DEALS)
        for name, value in vars(self).items():
            if isinstance(value, int) and name in (tables.dtype.names or ()):
                tables[name] = value


def _hand_sizes(rules: Rules) -> list[Any]:
    given: Any = rules.hand_size
    if is_list(given) and not 1 <= len(given) <= MAX_SIZES:
        raise refuse("hand_size", given, f"a number, or a list of 1 to {MAX_SIZES}")
    return list(given) if is_list(given) else [given]


def deal_in_words(rules: Rules, deal: int) -> str:
    """For a deal that is counted from 0: "deal 2 of 6"."""
    return f"deal {deal + 1}" + f" of {rules.deals_total}" * (not rules.is_open_ended)


def hand_size_in(rules: Rules, deal: int) -> int:
    """Of a deal that is counted from 0."""
    sizes = _hand_sizes(rules)
    return int(sizes[deal % len(sizes)])


def teams_of(rules: Rules) -> list[list[int]]:
    """Every seat, in its team or alone, by their first seats."""
    given, seats = rules.teams, range(rules.num_players)
    if "teams" in vars(rules) and not is_list(given):  # A house rule that only shares the name.
        given = ()
    is_nested = is_list(given) and all(is_list(team) and len(team) for team in given)
    named = [seat for team in given for seat in team] if is_nested else [-1]
    if not all(is_integer(seat) and seat in seats for seat in named) or len({*named}) < len(named):
        raise refuse("teams", given, f"lists of different seats from 0 to {seats[-1]}")
    alone = [[seat] for seat in seats if seat not in named]
    return sorted([*(sorted(map(int, team)) for team in given), *alone])
