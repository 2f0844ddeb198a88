"""What the terminal says about a particular game.

A game's module here only puts into words what the engine has decided. It has three functions:

- `rules_text(rules)`: the rules in force;
- `why_not(table, move)`: why a pass, or a card in the hand, is not among the legal moves;
- `events(step, names)`: what a move led to.
"""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from kortti.cards import PASS
from kortti.compiled import Record
from kortti.game import Game
from kortti.games.options import Rules
from kortti.records import Step
from kortti.render import card_label


class Guide:
    """A game without a module can still be played, with fewer explanations."""

    def __init__(self, game: Game) -> None:
        name = f"{__package__}.{game.name}"
        self._words = import_module(name) if find_spec(name) else None

    def rules_text(self, rules: Rules) -> str:
        return self._words.rules_text(rules) if self._words else str(rules)

    def why_not(self, table: Record, move: int) -> str:
        """It uses only what the seat on turn may know."""
        if move != PASS:
            if not table["pack"] >> move & 1:
                return f"{card_label(move)} is not in the pack for {table['players']} players."
            if table["all_played"] >> move & 1:
                return f"{card_label(move)} has been played already."
            if not table["hands"][table["turn"]] >> move & 1:
                return f"You do not hold {card_label(move)}."
        return self._words.why_not(table, move) if self._words else "That move is not allowed."

    def events(self, step: Step, names: Sequence[str]) -> list[str]:
        return self._words.events(step, names) if self._words else []
