"""Importing this registers every game with OpenSpiel, as `kortti_<name>`, now and later."""

from kortti.engine import registry

try:
    import pyspiel  # noqa: F401
except ImportError as error:
    raise ImportError(
        "kortti.adapters.openspiel needs OpenSpiel: install kortti with its openspiel extra, "
        'as in pip install ".[openspiel]"'
    ) from error

from kortti.adapters.openspiel.game import load_game, register
from kortti.adapters.openspiel.opponents import SpielOpponent
from kortti.adapters.openspiel.policy import SpielPolicy, state_from

__all__ = ["SpielOpponent", "SpielPolicy", "load_game", "register", "state_from"]

for _game in registry.all_games():
    register(_game)
registry.on_register.append(lambda game: register(game.name))  # A name means its latest version.
