"""The compiled entry points of a game. Each is compiled when first called, and cached on disk.

Kernels check no shapes and no bounds; `Tables` and the adapters do that for them.
"""

from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Kernels, Record, blank, compiled, kernel
from kortti.engine import flow
from kortti.engine.bits import finish_writes, mask_converters, view_converters
from kortti.engine.game import Game
from kortti.engine.history import rules_for, write_history
from kortti.engine.observation import is_possible

# What `step_one` returns in place of the seat to move.
OVER, ILLEGAL = -1, -2


@kernel()
def first_illegal(legal: Array, moves: Array) -> int:
    """The index of the first move that is not in its set of legal moves, or -1."""
    for index in range(len(moves)):
        if not flow.is_legal(legal[index], moves[index]):
            return index
    return -1


@compiled
def _any_bits(entries: Array) -> int:
    found = np.int8(0)
    for index in range(len(entries)):
        found = np.int8(found | entries[index])
    return int(found)


def engine_for(game: Game, history: bool = False) -> Kernels:
    return _engine(game, history)


@cache
def _engine(game: Game, history: bool) -> Kernels:
    rules, sight, view_type = rules_for(game, history), game.observation, game.layout.view_type
    write_view, read_view = view_converters(game.layout.words)
    write_mask, read_mask = mask_converters(game.num_actions)
    entry_point = Kernels(game.id)

    @entry_point
    def begin(tables: Array, rows: Array, script: Array, dealer: int) -> None:
        for row in rows:
            flow.begin_episode(rules, tables[row], script, dealer)

    @entry_point
    def step_one(tables: Array, script: Array, move: int, skip: int, rewards: Array) -> int:
        table = tables[0]
        if not flow.is_legal(table.legal, move):
            return ILLEGAL
        flow.advance(rules, table, script, move, skip)
        flow.report(table, rewards)
        return table.turn if table.legal else OVER

    @compiled
    def show(table: Record, seat: int, observation: Array, mask: Array) -> None:
        view = blank(view_type)
        sight.observe(table, seat, view)
        write_view(view, observation, False)
        write_mask(table.legal if seat == table.turn else 0, mask)

    @entry_point
    def observe_one(tables: Array, seat: int, observation: Array, mask: Array) -> None:
        show(tables[0], seat, observation, mask)

    @entry_point
    def observe_with_history(
        tables: Array, seat: int, observation: Array, mask: Array, history: Array
    ) -> None:
        show(tables[0], seat, observation, mask)
        write_history(tables[0], seat, history)

    @entry_point
    def step_all(
        script: Array,
        skip: int,
        past_cache: bool,
        tables: Array,
        moves: Array,
        observations: Array,
        masks: Array,
        players: Array,
        rewards: Array,
        done: Array,
        legal: Array,
    ) -> None:
        # One pass, while each table is in the processor's cache.
        for row in range(len(tables)):
            table, view = tables[row], blank(view_type)
            flow.advance(rules, table, script, moves[row], skip)
            flow.report(table, rewards[row])
            done[row] = not table.legal
            if not table.legal:
                flow.next_episode(rules, table, script)
            players[row], legal[row] = table.turn, table.legal
            sight.observe(table, table.turn, view)
            write_view(view, observations[row], past_cache)
            write_mask(table.legal, masks[row])
        finish_writes()

    @entry_point
    def observe_all(tables: Array, seats: Array, observations: Array, masks: Array) -> None:
        for row in range(len(tables)):
            show(tables[row], seats[row], observations[row], masks[row])

    @entry_point
    def move(tables: Array, rows: Array, script: Array, moves: Array, skip: int) -> None:
        for index, row in enumerate(rows):
            flow.advance(rules, tables[row], script, moves[index], skip)

    @entry_point
    def look(tables: Array, rows: Array, views: Array) -> None:
        for index, row in enumerate(rows):
            sight.observe(tables[row], tables[row].turn, views[index])

    @entry_point
    def pack(observations: Array, masks: Array, views: Array, legal: Array) -> bool:
        """False unless all entries are zeros and ones, and every row is that of a turn."""
        entries, possible = 0, True
        for row in range(len(views)):
            read_view(observations[row], views[row])
            legal[row] = read_mask(masks[row])
            entries |= _any_bits(observations[row]) | _any_bits(masks[row])
            possible &= is_possible(views[row]) and legal[row] != 0
        return possible and entries & ~1 == 0

    @entry_point
    def unpack(views: Array, legal: Array, observations: Array, masks: Array) -> None:
        for row in range(len(views)):
            write_view(views[row], observations[row], False)
            write_mask(legal[row], masks[row])

    @entry_point
    def play_only(tables: Array, move: int) -> None:
        """Make a move, and leave the table as the rules left it, also at the end of a deal."""
        rules.play(tables[0], move)

    return entry_point
