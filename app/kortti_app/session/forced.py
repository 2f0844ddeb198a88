"""Which forced moves can be made for a person without telling the others about their hand."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Record, kernel
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game


@cache
def _legal_moves_kernel(game: Game) -> Callable[[Array, Array], None]:
    rules = game.rules

    @kernel(game.id)
    def legal_moves_with(tables: Array, hands: Array) -> None:
        table = tables[0]
        for row in range(len(hands)):
            table.hands[table.turn] = hands[row]
            hands[row] = rules.legal_moves(table)

    return legal_moves_with


def is_plainly_forced(game: Game, table: Record) -> bool:
    """Whether everyone who sees the move can tell that there was no other, as with a pass.

    The rules are asked about hands that the others must think possible: the card, if the move
    is one, together with any one unplayed card or with all of them.
    """
    legal = int(table["legal"])
    if len(members(legal)) != 1:
        return False
    card = legal & (1 << NUM_CARDS) - 1
    if card == table["hands"][table["turn"]]:
        return True
    unplayed = int(table["pack"] & ~table["all_played"])
    tried = np.array([unplayed, *(card | 1 << other for other in members(unplayed))])
    _legal_moves_kernel(game)(np.array([table], game.rules.TABLE), tried)
    return not any(moves & legal and moves != legal for moves in tried.tolist())
