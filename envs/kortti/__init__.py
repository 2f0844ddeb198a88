"""Card games for reinforcement learning: Davoserjazz, Fan-Tan and Newmarket."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kortti.cards import PASS, card_name, parse_card
from kortti.errors import CheckpointError, IllegalMoveError, KorttiError, NotResetError
from kortti.registration import register_games

if TYPE_CHECKING:
    from kortti import davoserjazz_v0, fan_tan_v0, newmarket_v0, records
    from kortti.policies.base import Policy
    from kortti.policies.loading import load_policy

__version__ = "0.1.0"
__all__ = [
    "PASS",
    "CheckpointError",
    "IllegalMoveError",
    "KorttiError",
    "NotResetError",
    "Policy",
    "card_name",
    "davoserjazz_v0",
    "fan_tan_v0",
    "load_policy",
    "newmarket_v0",
    "parse_card",
    "records",
]

# These need Numba, so they are imported when first used.
_LAZY = {"Policy": "kortti.policies.base", "load_policy": "kortti.policies.loading"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    if name in __all__:
        return import_module(f"kortti.{name}")
    raise AttributeError(f"module 'kortti' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


register_games()
