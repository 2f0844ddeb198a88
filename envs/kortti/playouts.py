"""Playing on without leaving compiled code: the loop behind search, and random episodes."""

import secrets
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types

from kortti import flow
from kortti.bitsets import count, nth
from kortti.cards import NO_CARD
from kortti.catalogue import game_and_rules_of
from kortti.compiled import Array, Record, compiled, instruction, kernel
from kortti.game import Game
from kortti.games.options import whole_number
from kortti.games.table import NOBODY
from kortti.memory import require_memory
from kortti.shuffle import draw, substream
from kortti.tables import Tables, checked_seed

MAX_EPISODES = 10**9
_NO_LIMIT = 1 << 62
# Deals take their streams from a table's seed under the number -1.
_MOVE_STREAM = -2

Player = Callable[[Record, int], tuple[int, int]]
"""From a table and a random stream to the advanced stream and a move, or NO_CARD to stop."""


class Playouts(NamedTuple):
    chips: Array
    """int64 [episodes, num_players]: the final balances."""
    moves: int
    """The moves made in all, forced ones included."""


@instruction
def copy_of(typing_context: Any, record: Any) -> Any:
    """A copy on the stack. It must not outlive the function that makes it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = cgutils.alloca_once(builder, context.get_data_type(record))
        slot.align = 8
        size = context.get_constant(types.intp, record.size)
        cgutils.raw_memcpy(builder, slot, args[0], size, 1, align=8)
        return slot

    return record(record), generate


@compiled
def play_out(
    rules: ModuleType, player: Player, table: Record, script: Array, stream: int, most_moves: int
) -> int:
    """Let one player move for every seat until the episode ends, and count the moves."""
    moves = 0
    while table.legal and moves < most_moves:
        stream, move = player(table, stream)
        if move == NO_CARD:
            break
        flow.advance(rules, table, script, move, flow.SKIP_NONE)
        moves += 1
    return moves


@compiled
def _at_random(table: Record, stream: int) -> tuple[int, int]:
    stream, index = draw(stream, count(table.legal))
    return stream, nth(table.legal, index)


@cache
def _random_kernel(game: Game) -> Callable[..., int]:
    rules = game.rules

    @kernel(game.id)
    def play_randomly(tables: Array, script: Array, first_seed: int, chips: Array) -> int:
        moves = 0
        for episode in range(len(chips)):
            table = copy_of(tables[0])
            table.seed = first_seed + episode
            flow.begin_episode(rules, table, script, NOBODY)
            stream = substream(table.seed, _MOVE_STREAM)
            moves += play_out(rules, _at_random, table, script, stream, _NO_LIMIT)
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
    require_memory(8 * episodes * rules.num_players, f"episodes={episodes}")
    seed = secrets.randbits(64) if seed is None else checked_seed(seed)
    first_seed = np.uint64(seed * episodes % (1 << 64)).astype(np.int64)
    tables = Tables(played, rules, 1)
    chips = np.empty((episodes, rules.num_players), np.int64)
    moves = _random_kernel(played)(tables.array, tables.script.hands, first_seed, chips)
    return Playouts(chips, moves)
