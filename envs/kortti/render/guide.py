"""What there is to say about a game, from its guide or else in general words."""

from collections.abc import Sequence

from kortti.core.cards import NUM_CARDS, members
from kortti.core.compiled import Record
from kortti.core.game import Game
from kortti.core.options import Rules
from kortti.core.step import Step
from kortti.core.words import card_label, counted


class Guide:
    def __init__(self, game: Game) -> None:
        self._game, self._own = game, game.guide

    def rules_text(self, rules: Rules) -> str:
        if hasattr(self._own, "rules_text"):
            return self._own.rules_text(rules)
        options = ", ".join(f"{name}={value}" for name, value in vars(rules).items())
        return f"{self._game.title} has no guide to its rules. The options are {options}."

    def why_not(self, table: Record, move: int) -> str:
        """It uses only what the seat on turn may know."""
        if move < NUM_CARDS:
            if not table["pack"] >> move & 1:
                return f"{card_label(move)} is not in the pack for {table['players']} players."
            if table["all_played"] >> move & 1:
                return f"{card_label(move)} has been played already."
            if not table["hands"][table["turn"]] >> move & 1:
                return f"You do not hold {card_label(move)}."
        if hasattr(self._own, "why_not"):
            return self._own.why_not(table, move)
        legal = ", ".join(map(self._game.move_label, members(table["legal"])))
        return f"That move is not allowed now. You can play {legal}."

    def events(self, step: Step, names: Sequence[str]) -> list[str]:
        if hasattr(self._own, "events"):
            return self._own.events(step, names)
        return [
            f"{name} {'got' if chips > 0 else 'paid'} {counted(abs(chips), 'chip')}"
            for name, chips in zip(names, step.chips_moved, strict=True)
            if chips
        ]
