"""What there is to say about a game, from its guide or else in general words."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from kortti.compiling.compiled import Array, Record
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.log import DRAW, EVERYONE, RECEIVE, SEAT_BITS, SHOW, TURN_UP
from kortti.engine.moves import legal_ids
from kortti.engine.options import Rules
from kortti.engine.step import Step
from kortti.text.words import card_label, counted

_VERBS = {TURN_UP: "turned up", DRAW: "drew", RECEIVE: "received", SHOW: "showed"}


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
        if hasattr(self._own, "why_not") and (why := self._own.why_not(table, move)) != "":
            return why
        legal = ", ".join(map(self._game.move_label, legal_ids(table)))
        return f"That move is not allowed now. You can play {legal}."

    def events(self, step: Step, names: Sequence[str]) -> list[str]:
        if hasattr(self._own, "events"):
            return self._own.events(step, names)
        return [
            f"{name} {'got' if chips > 0 else 'paid'} {counted(abs(chips), 'chip')}"
            for name, chips in zip(names, step.chips_moved, strict=True)
            if chips
        ]

    def told(self, step: Step, names: Sequence[str], viewer: int | None) -> list[str]:
        """What the kit did in a step, as a viewer saw it, and then the guide's `events`."""
        lines = []
        for (actor, seen_by), rows in groupby(step.events[1:].tolist(), itemgetter(0, 2)):
            if actor >= SHOW and step.ends_deal and hasattr(self._own, "events"):
                continue  # A guide tells of a showdown in its own words.
            cards = [card for _, card, _ in rows]
            what = "a card" if len(cards) == 1 else f"{len(cards)} cards"
            if viewer is None or seen_by == EVERYONE or (viewer >= 0 and seen_by >> viewer & 1):
                what = " ".join(map(card_label, cards))
            lines.append(f"{names[actor & SEAT_BITS]} {_VERBS[actor & ~SEAT_BITS]} {what}")
        return lines + self.events(step, names)

    def rule_against(self, table: Record, move: int) -> str:
        """The rule that another seat's move would break, or "". Its hand is not known, so
        `legal` holds all that it might play."""
        return self._own.rule_against(table, move) if hasattr(self._own, "rule_against") else ""

    def stakes(self, rules: Rules, stage: int) -> dict[str, int]:
        """The chips that usually lie on the table as a deal begins, by what they lie on."""
        return dict(self._own.stakes(rules, stage)) if hasattr(self._own, "stakes") else {}

    def put_stakes(self, rules: Rules, table: Record, stakes: Mapping[str, int]) -> None:
        """Before `begin_deal`. By default each stake is the table's field of that name."""
        if hasattr(self._own, "put_stakes"):
            self._own.put_stakes(rules, table, stakes)
        else:
            for name, chips in stakes.items():
                table[name] = chips

    def outcomes(self, start: Record, ends: Array) -> dict[str, Array]:
        """What befell the seat on turn at a table, by each of an array of later ones, most telling
        first. A flag has a label such as "going out first", and a count "tricks taken"."""
        if hasattr(self._own, "outcomes"):
            return self._own.outcomes(start, ends)
        chips = (ends["chips"] - start["chips"])[..., : start["players"]]
        own = chips[..., start["turn"]]
        return {
            "losing chips": own < 0,
            "doing best in the rest of the deal": own == chips.max(axis=-1),
        }
