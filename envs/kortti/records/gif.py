"""A game as an animated GIF."""

import dataclasses
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from kortti.adapters.aec import CardGameEnv
from kortti.compiling.compiled import Record
from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.engine.step import Step
from kortti.records.capture import record_of
from kortti.records.record import GameRecord
from kortti.records.steps import checked_deal, deals_of
from kortti.render.staging import checked_seat, scene_of

if TYPE_CHECKING:
    from kortti.policies.base import Policy

MAX_FRAMES = 500
SAMPLE_FRAMES = 40

_MOVE_MS, _PAYMENT_MS, _PAUSE_MS = 600, 1200, 2500

# A table, the table one move earlier, and the milliseconds that it is shown for.
_Frame = tuple[Record, Record | None, int]


def record_gif(
    record: GameRecord,
    seat: int | None = None,
    *,
    deal: int | None = None,
    max_frames: int = MAX_FRAMES,
) -> bytes:
    """A frame a move, as `seat` sees it (None shows all hands), of the game or of one deal.

    `deal` counts from 1. A game with more moves than `max_frames` is thinned evenly.
    """
    from kortti.render.animation import animated
    from kortti.render.picture import draw_scene, in_gif_colours

    seat = checked_seat(seat, record.rules)
    max_frames = whole_number("max_frames", max_frames, 2, MAX_FRAMES)
    deal = checked_deal(record, deal)
    frames = list(_frames(record, deal, max_frames))
    scenes = (scene_of(record.game, record.rules, table, seat, past) for table, past, _ in frames)
    pictures = (in_gif_colours(draw_scene(scene)) for scene in scenes)
    return animated(pictures, [*(milliseconds for *_, milliseconds in frames[:-1]), _PAUSE_MS])


def sample_gif(game: Game, rules: Rules, policy: "Policy", seed: int) -> bytes:
    """A short GIF of one episode with `policy` in every seat, and all hands shown."""
    history = bool(getattr(policy, "history", False))
    env = CardGameEnv(game, skip_forced=True, history=history, **dataclasses.asdict(rules))
    env.reset(seed)
    while not env.terminations[env.agent_selection]:
        env.step(policy(env.observe(env.agent_selection)))
    return record_gif(record_of(env), max_frames=SAMPLE_FRAMES)


def _frames(record: GameRecord, deal: int | None, most: int) -> Iterator[_Frame]:
    shown = record.deals if deal is None else record.deals[deal - 1 : deal]
    moves = sum(len(each.moves) for each in shown)
    if moves + len(shown) <= most:
        for opening, steps in deals_of(record, deal):
            yield opening, None, _PAUSE_MS
            yield from (_frame(step, _MOVE_MS) for step in steps)
        return
    yield next(deals_of(record, deal))[0], None, _PAUSE_MS
    numbered = enumerate(step for _, steps in deals_of(record, deal) for step in steps)
    for _, stretch in groupby(numbered, key=lambda pair: pair[0] * (most - 1) // moves):
        # The last move must win its stretch, so that the GIF ends as the record does.
        _, step = max(stretch, key=lambda pair: (pair[0] == moves - 1, _interest(pair[1]), pair[0]))
        yield _frame(step, _PAYMENT_MS)


def _interest(step: Step) -> int:
    return 2 if step.ends_deal else any(step.chips_moved)


def _frame(step: Step, at_least_ms: int) -> _Frame:
    milliseconds = max(at_least_ms, (_MOVE_MS, _PAYMENT_MS, _PAUSE_MS)[_interest(step)])
    return step.closing, step.before, milliseconds
