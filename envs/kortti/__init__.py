"""Card games for reinforcement learning: Davoserjazz, Fan-Tan, Newmarket and your own."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from kortti.engine.cards import PASS, card_name
from kortti.engine.registry import all_games, discover_games, find_game, register
from kortti.support.errors import (
    CheckpointError,
    IllegalMoveError,
    KorttiError,
    NotResetError,
    OwnCodeError,
)
from kortti.text.typed import parse_card

if TYPE_CHECKING:
    import kortti.testing as testing
    from kortti import davoserjazz_v0, fan_tan_v0, kit, newmarket_v0, records
    from kortti.adapters.aec import CardGameEnv as env
    from kortti.adapters.batch import BatchEnv as batch_env
    from kortti.adapters.determinized import card_chances, determinize
    from kortti.engine.game import Game
    from kortti.playouts import random_playouts
    from kortti.policies.base import Policy
    from kortti.policies.loading import load_policy

__version__ = "0.3.0"
__all__ = [
    "PASS",
    "CheckpointError",
    "Game",
    "IllegalMoveError",
    "KorttiError",
    "NotResetError",
    "OwnCodeError",
    "Policy",
    "all_games",
    "batch_env",
    "card_chances",
    "card_name",
    "davoserjazz_v0",
    "determinize",
    "env",
    "fan_tan_v0",
    "find_game",
    "kit",
    "load_policy",
    "newmarket_v0",
    "parse_card",
    "random_playouts",
    "records",
    "register",
    "testing",
]

# These need Numba, so they are imported when first used.
_LAZY = {
    "Game": "engine.game:Game",
    "Policy": "policies.base:Policy",
    "batch_env": "adapters.batch:BatchEnv",
    "card_chances": "adapters.determinized:card_chances",
    "determinize": "adapters.determinized:determinize",
    "env": "adapters.aec:CardGameEnv",
    "load_policy": "policies.loading:load_policy",
    "random_playouts": "playouts:random_playouts",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        module, _, attribute = _LAZY[name].partition(":")
        return getattr(import_module(f"kortti.{module}"), attribute)
    if name.isidentifier() and find_spec(f"kortti.{name}"):
        return import_module(f"kortti.{name}")
    raise AttributeError(f"module 'kortti' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


discover_games()
