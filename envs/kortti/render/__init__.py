"""Text and pictures of a table.

A game's module here turns a table into a `Scene`, which `text` writes and `picture` draws.
"""

from collections.abc import Sequence

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.options import Rules, one_of
from kortti.render.staging import checked_seat, scene_of
from kortti.render.text import fit_for_stdout, scene_text
from kortti.text.words import card_label

__all__ = ["RENDER_MODES", "card_label", "checked_mode", "checked_seat", "render_table"]

RENDER_MODES = ("human", "ansi", "rgb_array")


def checked_mode(mode: object) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render_table(
    game: Game,
    rules: Rules,
    table: Record,
    mode: str,
    seat: int | None = None,
    *,
    previous: Record | None = None,
    names: Sequence[str] | None = None,
) -> str | Array | None:
    """One element of `Tables.array` as text (`"ansi"`), printed (`"human"`) or as RGB pixels.

    `seat` shows only what that seat may see, and None shows all hands. With `previous`, the
    table one move earlier, a trick stays in view when its last card has just been played.
    """
    mode = one_of("mode", mode, RENDER_MODES)
    scene = scene_of(game, rules, table, seat, previous, names)
    if mode == "ansi":
        return scene_text(scene)
    if mode == "human":
        print(fit_for_stdout(scene_text(scene)))
        return None
    from kortti.render.picture import draw_scene

    return np.array(draw_scene(scene))
