"""What a viewer may be told of a game."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kortti.compiling.compiled import Record
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.scene import Scene
from kortti.engine.table import NOBODY
from kortti.records import GameRecord, Step
from kortti.records.steps import Cursor
from kortti.render.guide import Guide
from kortti.render.staging import public_scene, scene_of

ONLOOKER = NOBODY
"""The viewer who sees no hand. The viewer None sees them all."""


class Position(NamedTuple):
    """The moment before a move. Both count from 1, and forced moves count."""

    deal: int
    move: int


class Played(NamedTuple):
    seat: int
    move: int | None
    """None for a card that the viewer saw only face down."""
    events: list[str]
    """What came of it, such as who took the trick."""

    @classmethod
    def of(cls, game: Game, step: Step, viewer: int | None, names: Sequence[str]) -> "Played":
        return cls(step.seat, move_seen(step, viewer), Guide(game).told(step, names, viewer))


def move_seen(step: Step, viewer: int | None) -> int | None:
    return step.move if step.is_public or viewer in (None, step.seat) else None


def scene_for(
    game: Game, rules: Rules, shown: Step | Record, viewer: int | None, names: Sequence[str]
) -> Scene:
    """Of a table, or of the one after a step: at the end of a deal, still that deal's."""
    table, previous = (shown.closing, shown.before) if isinstance(shown, Step) else (shown, None)
    if viewer == ONLOOKER:
        return public_scene(game, rules, table, previous, names)
    return scene_of(game, rules, table, viewer, previous, names)


def finished_part(record: GameRecord) -> GameRecord | None:
    """Only the deals that are over, if any is, and nothing of those to come."""
    cursor, over, chips = Cursor.at_start(record), 0, record.chips
    for number, deal in enumerate(record.deals, 1):
        for move in deal.moves:
            cursor.play(move)
        if len(cursor.moves) > number or not cursor.table["_in_play"]:
            over, chips = number, cursor.chips
    deals, draws = record.deals[:over], record.draws[:over]
    part = replace(record, deals=deals, draws=draws, chips=chips, seed=None, later_hands=())
    return part if over else None
