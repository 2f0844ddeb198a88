"""The table at the end of a deal, which the engine replaces at once with the next deal."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortti.compiled import Array, Record, kernel
from kortti.game import Game


@cache
def _play_kernel(game: Game) -> Callable[[Array, int], None]:
    rules = game.rules

    @kernel(game.id)
    def play_without_dealing(tables: Array, move: int) -> None:
        rules.play(tables[0], move)

    return play_without_dealing


def closing_table(game: Game, before: Record, last_move: int) -> Record:
    """The table once the legal move that ends its deal has been made and paid for."""
    tables = np.zeros(1, game.rules.TABLE)
    tables[0] = before
    _play_kernel(game)(tables, last_move)
    return tables[0]
