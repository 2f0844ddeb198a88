"""The middle of the table for a game without a scene: the cards, and its observation in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kortti.compiling.compiled import Record
from kortti.engine.cards import SUIT_NAMES
from kortti.engine.game import Game
from kortti.engine.layout import Field
from kortti.engine.observation import COMMON_VIEW
from kortti.engine.scene import Middle, Rows, Trick
from kortti.engine.views import observation_at
from kortti.text.words import card_label, card_labels

_OF_A_TRICK = {"trick", "leader", "taker"}


def plain_middle(
    game: Game,
    table: Record,
    latest: int | None,
    previous: Record | None,
    viewer: int,
    names: Sequence[str],
) -> Middle:
    shown = {"padding", "stage", *(field.name for field in COMMON_VIEW)}
    cards: Trick | Rows = Rows(int(table["all_played"]), int(table["pack"]), latest=latest)
    if set(table.dtype.names) >= _OF_A_TRICK:
        cards, shown = Trick.on(table, latest, previous), {*shown, *_OF_A_TRICK, "suit_led"}

    seats = [(viewer + places) % len(names) for places in range(len(names))]
    around, seen = [names[seat] for seat in seats], _observed(game, table, viewer)
    facts: list[str] = []
    notes: dict[int, list[str]] = {}
    for field in (field for field in game.layout.fields if field.name not in shown):
        values = seen[field.name] if field.repeats > 1 else [seen[field.name]]
        label, texts = field.name.replace("_", " "), [_in_words(field, v, around) for v in values]
        if field.is_by_seat:
            for seat, text in zip(seats, texts, strict=False):
                if field.encoding == "flag":
                    text = label if text == "yes" else ""
                elif text:
                    text = f"{label} {text}"
                if text:
                    notes.setdefault(seat, []).append(text)
        elif any(texts):
            facts.append(f"{label.capitalize()}: {', '.join(text or '-' for text in texts)}")
    return Middle(
        goal=game.stages.get(int(table["stage"]), "") if len(game.stages) > 1 else "",
        cards=cards,
        notes={seat: ", ".join(texts) for seat, texts in notes.items()},
        facts=facts,
    )


def _observed(game: Game, table: Record, seat: int) -> dict[str, Any]:
    return game.layout.decode(observation_at(game, np.array([table], game.rules.TABLE), seat))


def _in_words(field: Field, value: Any, seats: Sequence[str]) -> str:
    if value is None:
        return ""
    if field.encoding == "cards":
        return card_labels(value)
    if field.encoding == "flag":
        return "yes" if value else "no"
    if field.names == "a card":
        return card_label(value)
    words = {"a suit": SUIT_NAMES, "a seat": seats}.get(field.names or "", ())
    return words[value] if words and value < len(words) else str(value)
