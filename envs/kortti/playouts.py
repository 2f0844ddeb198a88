"""Random episodes that never leave compiled code."""

import secrets
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, copy_of, kernel
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.moves import legal_of, pick, size
from kortti.engine.options import whole_number
from kortti.engine.registry import game_and_rules_of
from kortti.engine.shuffle import draw, substream
from kortti.engine.table import NOBODY
from kortti.engine.tables import Tables, checked_seed
from kortti.support.memory import allocating

MAX_EPISODES = 10**9
_DEALS_AT_ONCE = 20_000  # Ctrl-C is heard between compiled calls.
# Deals take their streams from a table's seed under the number -1.
_MOVE_STREAM = -2


class Playouts(NamedTuple):
    chips: Array
    """int64 [episodes, num_players]: the final balances."""
    moves: int
    """The moves made in all, forced ones included."""


@cache
def _random_kernel(game: Game) -> Callable[..., int]:
    rules = game.rules

    @kernel(game.id)
    def play_randomly(tables: Array, script: Array, first_seed: int, chips: Array) -> int:
        moves = 0
        table = copy_of(tables[0])
        for episode in range(len(chips)):
            table.seed = first_seed + episode
            flow.deal_next(rules, table, script, NOBODY)
            stream = substream(table.seed, _MOVE_STREAM)
            while table._in_play:
                stream, index = draw(stream, size(legal_of(table)))
                flow.advance(rules, table, script, pick(legal_of(table), index), flow.SKIP_NONE)
                moves += 1
            for seat in range(table.players):
                chips[episode, seat] = table.chips[seat]
        return moves

    return play_randomly


def random_playouts(game: Any, episodes: int, seed: int | None = None, **options: Any) -> Playouts:
    """Play whole episodes in which every legal move has the same chance.

    `game` is a game's name, or an environment whose rules then apply. `options` are
    `num_players` and house rules. Episode `i` has the deals of the seed `seed * episodes + i`.
    """
    played, rules = game_and_rules_of(game, options)
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    seed = secrets.randbits(64) if seed is None else checked_seed(seed)
    tables = Tables(played, rules, 1)
    with allocating(8 * episodes * rules.num_players, f"episodes={episodes}"):
        chips = np.empty((episodes, rules.num_players), np.int64)
    play, moves, stride = _random_kernel(played), 0, _DEALS_AT_ONCE // rules.deals_total
    for start in range(0, episodes, stride):
        first_seed = np.uint64((seed * episodes + start) % (1 << 64)).astype(np.int64)
        moves += play(tables.array, tables.script.cards, first_seed, chips[start : start + stride])
    return Playouts(chips, moves)
