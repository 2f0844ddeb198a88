"""The compiled entry points of a game. Each is compiled when first called, and cached on disk.

Kernels check no shapes and no bounds; `Tables` and the adapters do that for them.
"""

from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Kernels, Record, blank, compiled
from kortti.engine import flow
from kortti.engine.bits import finish_writes, mask_converters, view_converters
from kortti.engine.game import Game
from kortti.engine.log import write_history
from kortti.engine.moves import get, has, has_any, legal_of, put
from kortti.engine.observation import is_possible
from kortti.engine.table import MAX_PLAYERS, NOBODY

# What `step_one` returns in place of the seat to move, and what it adds if chips have moved.
OVER, ILLEGAL, PAID = MAX_PLAYERS, -1, MAX_PLAYERS + 1


@compiled
def _any_bits(entries: Array) -> int:
    found = np.int8(0)
    for index in range(len(entries)):
        found = np.int8(found | entries[index])
    return int(found)


@cache
def engine_for(game: Game) -> Kernels:
    rules, sight, view_type = game.rules, game.observation, game.layout.view_type
    write_view, read_view = view_converters(game.layout.words)
    write_mask, read_mask = mask_converters(game.num_actions)
    entry_point = Kernels(game.id)

    @entry_point
    def deal(tables: Array, rows: Array, script: Array, dealer: int) -> None:
        for row in rows:
            flow.deal_next(rules, tables[row], script, dealer)

    @entry_point
    def step_one(tables: Array, script: Array, move: int, skip: int, rewards: Array) -> int:
        table = tables[0]
        if not has(legal_of(table), move):
            return ILLEGAL
        flow.advance(rules, table, script, move, skip)
        has_paid = flow.report(table, rewards)
        return (table.turn if table._in_play else OVER) + PAID * has_paid

    @compiled
    def show(table: Record, seat: int, observation: Array, mask: Array) -> None:
        view = blank(view_type)
        sight.observe(table, seat, view)
        write_view(view, observation, False)
        write_mask(legal_of(table) if seat == table.turn else (0, 0), mask)

    @entry_point
    def observe_one(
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
        histories: Array,
    ) -> None:
        # One pass, while each table is in the processor's cache.
        for row in range(len(tables)):
            table, view = tables[row], blank(view_type)
            flow.advance(rules, table, script, moves[row], skip)
            flow.report(table, rewards[row])
            done[row] = not table._in_play
            if not table._in_play:
                table.episode, table.scripted_deals = table.episode + 1, 0
                flow.deal_next(rules, table, script, NOBODY)
            players[row] = table.turn
            put(legal, row, legal_of(table))
            sight.observe(table, table.turn, view)
            write_view(view, observations[row], past_cache)
            write_mask(legal_of(table), masks[row])
            write_history(table, table.turn, histories[row])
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
    def look(tables: Array, rows: Array, seats: Array, views: Array) -> None:
        for index, row in enumerate(rows):
            sight.observe(tables[row], seats[index], views[index])

    @entry_point
    def pack(observations: Array, masks: Array, views: Array, legal: Array) -> bool:
        """False unless all entries are zeros and ones, and every row is that of a turn."""
        entries, possible = 0, True
        for row in range(len(views)):
            read_view(observations[row], views[row])
            put(legal, row, read_mask(masks[row]))
            entries |= _any_bits(masks[row])
            entries |= _any_bits(observations[row]) if observations.itemsize == 1 else 0
            possible &= is_possible(views[row]) and has_any(get(legal, row))
        return possible and entries & ~1 == 0

    @entry_point
    def unpack(views: Array, legal: Array, observations: Array, masks: Array) -> None:
        for row in range(len(views)):
            write_view(views[row], observations[row], False)
            write_mask(get(legal, row), masks[row])

    @entry_point
    def resume(tables: Array) -> None:
        for row in range(len(tables)):
            flow.offer_moves(rules, tables[row])

    @entry_point
    def play(tables: Array, rows: Array, moves: Array, only_the_move: bool) -> None:
        """Make moves, and stay in the deal. `only_the_move` leaves out the episode's end."""
        for index, row in enumerate(rows):
            flow.make_move(rules, tables[row], moves[index])
            if not only_the_move:
                flow.after_move(rules, tables[row])

    return entry_point
