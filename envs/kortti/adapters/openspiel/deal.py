"""One deal as an immutable value, which the engine plays."""

from functools import cache
from typing import NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, Kernels
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.history import rules_for
from kortti.engine.kernels import engine_for


@cache
def kernels(game: Game) -> Kernels:
    rules, entry_point = rules_for(game, True), Kernels(game.id)

    @entry_point
    def deal(tables: Array, script: Array, dealer: int) -> None:
        if tables[0].deal_over:
            flow.next_deal(rules, tables[0], script)
        else:
            flow.begin_episode(rules, tables[0], script, dealer)

    @entry_point
    def resume(tables: Array) -> None:
        tables[0].legal = rules.legal_moves(tables[0])

    @entry_point
    def play(tables: Array, move: int) -> None:
        flow.play_in_deal(rules, tables[0], move, False)

    return entry_point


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
        table, history = self.table(game), np.empty((game.longest_deal, 2), np.int8)
        engine_for(game, True).observe_with_history(table, seat, flat, mask, history)
        return {"observation": flat, "action_mask": mask, "history": history}

    def memory_of(self, game: Game, seat: int) -> Memory:
        seen, table = self.seen_by(game, seat), self.table(game)[0]
        chips = table["chips"][: len(self.hands) * table["deal_over"]].tolist()
        moves = seen["history"][: table["moves_made"]].tobytes()
        flat = seen["observation"].tobytes()
        return Memory(self.hands[seat], flat, moves, (*chips[seat:], *chips[:seat]))
