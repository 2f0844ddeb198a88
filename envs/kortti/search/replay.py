"""The one replay: a deal from its opening, with given hands, draws and moves."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, copy_start, kernel, recast, taken
from kortti.engine import flow
from kortti.engine.bitsets import holds
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.log import SEAT_BITS, write_history
from kortti.engine.moves import has, has_choice, legal_of, pick, put, size
from kortti.engine.shuffle import draw, substream
from kortti.engine.stock import plan_draws
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.views import openings_at, view_type

# A *mover* is a seat plus these, or -1 after the last move.
HIDDEN, COSTLY, FREE_OF_COST = 8, 16, 32
ANY_MOVE = -1
"""In place of a hidden move. Less the card that was there, its later uses go with the new one."""


@cache
def _replay_kernel(game: Game) -> Callable[..., int]:
    rules, sight = game.rules, game.observation

    @kernel(game.id)
    def replay(
        openings: Array,
        hands: Array,
        draws: Array,
        movers: Array,
        moves: Array,
        seed: int,
        tables: Array,
        fits: Array,
        watched: Array,
        views: Array,
        histories: Array,
        legal: Array,
        found: Array,
    ) -> int:
        choices = 0
        for row in range(len(hands)):
            table, earlier, stream = tables[row], choices, substream(seed, row)
            copy_start(openings[row], table)
            for seat in range(MAX_PLAYERS):
                table.hands[seat] = hands[row, seat]
            table.seed, table.scripted_deals, table._misdrawn = stream, 0, 0
            plan_draws(table, draws[row])
            flow.begin_play(rules, table)
            fits[row] = True
            for step in range(movers.shape[1]):
                mover, move, seat = movers[row, step], moves[row, step], table.turn
                if mover < 0:
                    break
                if move <= ANY_MOVE and table._in_play:
                    stream, index = draw(stream, size(legal_of(table)))
                    old, move = ANY_MOVE - 1 - move, pick(legal_of(table), index)
                    moves[row, step] = move
                    for later in range(step + 1, movers.shape[1]):
                        if movers[row, later] & HIDDEN and 0 <= old < NUM_CARDS > move:
                            own = moves[row, later]
                            moves[row, later] = move if own == old else old if own == move else own
                if mover & SEAT_BITS != seat or not has(legal_of(table), move):
                    fits[row] = False
                    break
                if len(watched) and holds(watched[row], seat) and has_choice(legal_of(table)):
                    sight.observe(table, seat, views[choices])
                    if len(histories):
                        write_history(table, seat, histories[choices])
                    put(legal, choices, legal_of(table))
                    found[0, choices], found[1, choices] = row, step
                    choices += 1
                chips, events = table.chips[seat], table._events
                flow.play_in_deal(rules, table, move, False)
                if mover & (FREE_OF_COST if table.chips[seat] < chips else COSTLY):
                    fits[row], table._events, table.turn = False, events, seat
                    table.legal = table.hands[seat]
                    break
            fits[row] &= table._misdrawn == 0
            choices = choices if fits[row] else earlier
        return choices

    return replay


class Replay:
    """`hands` are [n, seat], `draws` [n, draw], and `movers` and `moves` [n, step].

    Each of the `tables` is left where its moves end, or before the first that the rules forbid.
    Where all `fit`, it notes every choice of the seats in that row's set of `watched` ones.
    """

    def __init__(
        self,
        game: Game,
        openings: Array,
        hands: Array,
        draws: Array,
        movers: Array,
        moves: Array,
        seed: int = 0,
        watched: Array | None = None,
        history: bool = False,
    ) -> None:
        self._game, self.tables = game, np.zeros(len(hands), game.rules.TABLE)
        self.fit, most = np.empty(len(hands), np.bool_), 0
        if watched is not None:
            most = int(((movers >= 0) & (watched[:, None] >> (movers & SEAT_BITS) & 1 == 1)).sum())
        views, legal = np.zeros(most, game.layout.view_type), game.no_moves(most)
        self._histories = np.empty((most * history, game.longest_deal, 2), np.int8)
        found, watched = np.empty((2, most), np.int64), _NONE if watched is None else watched
        given = (openings, hands, draws, movers, moves, seed, self.tables, self.fit, watched)
        count = _replay_kernel(game)(*given, views, self._histories, legal, found)
        self.views, self.legal, (self.rows, self.steps) = (
            views[:count],
            legal[:count],
            found[:, :count],
        )
        self.seats = movers[self.rows, self.steps] & SEAT_BITS
        self.moves = moves[self.rows, self.steps]

    def seen(self, history: bool, choices: Array | None = None) -> Array:
        """The views of some or all of the choices."""
        views = self.views if choices is None else taken(self.views, choices)
        if not history:
            return views
        own = slice(len(views)) if choices is None else choices
        seen = recast(views, view_type(self._game, True))
        seen["history"] = self._histories[own]
        if not self._game.restores:
            seen["_opening"] = openings_at(self.tables, self.rows[own], self.seats[own])
        return seen


_NONE = np.zeros(0, np.int64)
