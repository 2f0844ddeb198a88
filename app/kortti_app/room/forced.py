"""Which forced moves can be made for a person without telling the others about their hand."""

import numpy as np

from kortti.compiling.compiled import Record, taken
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game
from kortti.engine.kernels import engine_for
from kortti.engine.moves import legal_ids


def is_plainly_forced(game: Game, table: Record) -> bool:
    """Whether everyone who sees the move can tell that there was no other, as with a pass.

    The rules are asked about hands that the others must think possible: the card, if the move
    is one, together with any one unplayed card or with all of them.
    """
    if len(legal := legal_ids(table)) != 1:
        return False
    card = (legal[0] < NUM_CARDS) << legal[0]
    if card == table["hands"][table["turn"]]:
        return True
    unplayed = int(table["pack"] & ~table["all_played"])
    hands = [unplayed, *(card | 1 << other for other in members(unplayed))]
    tried = taken(np.array([table], game.rules.TABLE), np.zeros(len(hands), np.int64))
    tried["hands"][:, table["turn"]] = hands
    engine_for(game).resume(tried)
    return not any(legal[0] in moves and moves != legal for moves in map(legal_ids, tried))
