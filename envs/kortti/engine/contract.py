"""What each part of a game defines. docs/your_own_game.md describes them."""

from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from kortti.compiling.compiled import Record, compiled
from kortti.compiling.fingerprint import PART_PREFIX
from kortti.compiling.mistakes import COMPILED, definition
from kortti.support.errors import KorttiError

Part = Any
"""A module, or any other object with the part's names as attributes."""


class Member(NamedTuple):
    is_needed: bool = False
    parameters: str = ""
    """Those of a function that kernels call."""
    default: Any = None


@compiled
def _nothing(table: Record) -> None:
    pass


@compiled
def _never(view: Record) -> bool:
    return False


def _optional(names: str) -> dict[str, Member]:
    return dict.fromkeys(names.split(), Member())


PARTS = {
    "rules": {
        "TABLE": Member(True),
        "begin_deal": Member(True, "table"),
        "legal_moves": Member(True, "table"),
        "play": Member(True, "table, move"),
        "begin_episode": Member(False, "table", _nothing),
        "end_episode": Member(False, "table", _nothing),
    },
    "observation": {"LAYOUT": Member(True), "observe": Member(True, "table, observer, view")},
    "tips": {"choose": Member(True, "view, legal")},
    "search": {
        "restore": Member(False, "view, table"),
        "is_settled": Member(False, "view", _never),
        **_optional("rewind known_lower_cards"),
    },
    "features": _optional(
        "EXPERTS TELLS NAME CONTEXT SUIT MOVE describe describe_suit describe_move "
        "candidates expert_for"
    ),
    "scene": {"middle": Member(True), "hand": Member()},
    "guide": _optional("rules_text why_not events outcomes rule_against stakes put_stakes"),
}


def completed(part: Part, **defaults: Any) -> ModuleType:
    """A part copied into a module, which compiled code can call, and defaults for the rest."""
    module = ModuleType(f"{PART_PREFIX}{getattr(part, '__name__', 'unnamed')}")
    own = {name: getattr(part, name) for name in dir(part) if not name.startswith("_")}
    vars(module).update(defaults | own)
    return module


def with_defaults(part: Part, kind: str) -> ModuleType:
    return completed(part, **{name: m.default for name, m in PARTS[kind].items() if m.default})


def members_of(part: Part, kind: str) -> dict[str, Any]:
    return {name: getattr(part, name) for name in PARTS[kind] if hasattr(part, name)}


def check_part(part: Part, kind: str) -> None:
    for name, member in PARTS[kind].items():
        if member.is_needed and not hasattr(part, name):
            raise KorttiError(f"its {kind} must define {name}")
    for name, function in members_of(part, kind).items():
        if (parameters := PARTS[kind][name].parameters) and isinstance(function, FunctionType):
            if function not in COMPILED:
                raise KorttiError(f"{definition(function)}: mark this function @compiled")
            if function.__code__.co_argcount != len(parameters.split()):
                raise KorttiError(f"{definition(function)}: this function must take ({parameters})")
