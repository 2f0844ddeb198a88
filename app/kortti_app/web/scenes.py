"""Scenes and moves as JSON."""

import dataclasses
import json
from typing import Any

from kortti.engine.cards import members
from kortti.engine.game import Game
from kortti.engine.scene import Piles, Rows, Scene, Stakes, Trick
from kortti_app.room import Played

Json = dict[str, Any]


def as_text(answer: Any) -> str:
    """A game's scene may hold NumPy's numbers, as it reads them from the table."""
    return json.dumps(answer, default=lambda numbers: numbers.tolist())


def scene_json(scene: Scene, hide_turn: bool = False) -> Json:
    """Whose turn it is can tell a card: in a run, it goes to whoever holds the next one."""
    seats = [
        vars(seat) | ({"on_turn": False, "legal": []} if hide_turn else {}) for seat in scene.seats
    ]
    middle = scene.middle
    return {
        "title": scene.title,
        "status": "" if hide_turn else scene.status,
        "task": "" if hide_turn else middle.task,
        "goal": middle.goal,
        "facts": middle.facts,
        "pot": middle.pot,
        "cards": _cards_json(middle.cards),
        "seats": seats,
        "set_aside": scene.set_aside,
    }


def _cards_json(cards: Trick | Rows | Stakes | Piles) -> Json:
    fields = {"kind": type(cards).__name__, **vars(cards)}
    if isinstance(cards, Rows):
        return fields | {name: members(fields[name]) for name in ("played", "pack", "openings")}
    if isinstance(cards, Stakes):
        return fields | {"rows": _cards_json(cards.rows)}
    if isinstance(cards, Piles):
        return fields | dataclasses.asdict(cards)
    return fields


def played_json(game: Game, played: Played, names: list[str]) -> Json:
    label = "a card face down" if played.move is None else game.move_label(played.move)
    return played._asdict() | {"text": f"{names[played.seat]}: {label}"}
