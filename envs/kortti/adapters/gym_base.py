"""What the single Gymnasium env and the vector env share: options, attributes and rendering."""

import warnings
from collections.abc import Mapping
from typing import Any

from kortti.adapters.seated import OpponentsSpec, SeatedTables
from kortti.core.compiled import Array
from kortti.core.game import Game
from kortti.core.options import one_of
from kortti.core.registry import game_of
from kortti.render import RENDER_MODES, checked_mode, checked_seat, render_table

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}

_OWN_OPTIONS = ("opponents", "on_illegal", "render_mode", "render_seat")


class OneSeat:
    """The learner is `player_0` at each table."""

    render_mode: str | None

    def _seat(
        self,
        game: Game | str,
        num_envs: int,
        rule_options: Mapping[str, Any],
        opponents: OpponentsSpec,
        on_illegal: str,
        render_mode: str | None,
        render_seat: int | None,
    ) -> None:
        self.game = game_of(game)
        self.rules = self.game.options.from_options(rule_options, others=_OWN_OPTIONS)
        self.on_illegal = one_of("on_illegal", on_illegal, ("raise", "substitute"))
        self.render_mode = checked_mode(render_mode)
        self.render_seat = checked_seat(render_seat, self.rules, "render_seat")
        self._seated = SeatedTables(self.game, self.rules, num_envs, opponents)

    def _render_table(self, row: int) -> str | Array | None:
        if self.render_mode is None:
            warnings.warn("render() shows nothing without a render_mode", stacklevel=3)
            return None
        self._seated.require_ready("render")
        table = self._seated.tables.array[row]
        return render_table(self.game, self.rules, table, self.render_mode, self.render_seat)
