"""One deal as an immutable value, which the engine plays."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from kortti.core import flow
from kortti.core.compiled import Array, kernel
from kortti.core.engine import engine_for
from kortti.core.game import Game
from kortti.core.history import rules_for, write_histories


class Kernels(NamedTuple):
    deal: Callable[..., None]
    resume: Callable[..., None]
    play: Callable[..., None]


@cache
def kernels(game: Game) -> Kernels:
    rules = rules_for(game, True)

    @kernel(game.id)
    def deal(tables: Array, script: Array, dealer: int) -> None:
        if tables[0].deal_over:
            flow.next_deal(rules, tables[0], script)
        else:
            flow.begin_episode(rules, tables[0], script, dealer)

    @kernel(game.id)
    def resume(tables: Array) -> None:
        tables[0].legal = rules.legal_moves(tables[0])

    @kernel(game.id)
    def play(tables: Array, move: int) -> None:
        flow.play_in_deal(rules, tables[0], move, False)

    return Kernels(deal, resume, play)


class Memory(NamedTuple):
    """All that a player knows of one deal. Seats are counted clockwise from that player."""

    hand: int
    observation: bytes
    moves: bytes
    chips: tuple[int, ...]
    """Only once the deal is over."""


class Deal(NamedTuple):
    hands: tuple[int, ...]
    """As they were dealt."""
    moves: bytes
    stored: bytes
    """The table after those moves."""

    def __deepcopy__(self, memo: object) -> "Deal":
        return self

    def table(self, game: Game) -> Array:
        return np.frombuffer(bytearray(self.stored), rules_for(game, True).TABLE)

    def seen_by(self, game: Game, seat: int) -> dict[str, Array]:
        flat, mask = np.empty(game.layout.size, np.int8), np.empty(game.num_actions, np.int8)
        table, history = self.table(game), np.empty((1, game.longest_deal, 2), np.int8)
        engine_for(game, True).observe_one(table, seat, flat, mask)
        write_histories(table, np.zeros(1, np.int64), np.full(1, seat, np.int64), history)
        return {"observation": flat, "action_mask": mask, "history": history[0]}

    def memory_of(self, game: Game, seat: int) -> Memory:
        seen, table = self.seen_by(game, seat), self.table(game)[0]
        chips = table["chips"][: len(self.hands) * table["deal_over"]].tolist()
        moves = seen["history"][: table["moves_made"]].tobytes()
        flat = seen["observation"].tobytes()
        return Memory(self.hands[seat], flat, moves, (*chips[seat:], *chips[:seat]))
