"""Moves tried on sampled deals, and the compiled loop that does it with `tips` playing on."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from kortti.compiling.compiled import Array, Record, blank, compiled, copy_start, kernel, start_of
from kortti.engine import flow
from kortti.engine.bitsets import count, holds, lowest, nth, several, without_lowest
from kortti.engine.game import Game
from kortti.engine.shuffle import draw
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.utility import lead_of
from kortti.search.positions import restore_position


class Trials(NamedTuple):
    moves: Array
    """One for each group of equivalent moves."""
    group: Array
    """By action: the move that stands for it, or -1 if it is illegal."""
    chips: Array
    """[move, sample]: above the table's mean, from now to the end of the deal."""
    start: Record
    """A table before the move, with the observer on turn."""
    ends: Array
    """[move, sample]: the tables once no more chips can move."""
    prior: Array
    """By move: the probability that the search's player gives it."""


@cache
def trial_kernel(game: Game) -> Callable[..., bool]:
    rules, sight, search, tips = game.rules, game.observation, game.search, game.tips
    view_type, longest_deal = game.layout.view_type, game.longest_deal

    unlogged_type = start_of(rules.TABLE, "_opening")  # The rest is large, and not read here.

    @compiled
    def by_tips(view: Record, legal: int, stream: int) -> tuple[int, int]:
        return stream, tips.choose(view, legal)

    @compiled
    def at_random(view: Record, legal: int, stream: int) -> tuple[int, int]:
        stream, index = draw(stream, count(legal))
        return stream, nth(legal, index)

    player = by_tips if tips else at_random

    @compiled
    def play_out(table: Record, move: int, stream: int) -> None:
        for _ in range(longest_deal):  # A made-up position could have everyone pass for ever.
            flow.play_in_deal(rules, table, move, False)
            if not table.legal:
                return
            view = blank(view_type)  # What nobody reads of it is never computed.
            sight.observe(table, table.turn, view)
            if search.is_settled(view):
                return
            move = lowest(table.legal)
            if several(table.legal):
                stream, move = player(view, table.legal, stream)
                if not holds(table.legal, move):
                    return

    @kernel(game.id)
    def try_moves(views: Array, legal: Array, deals: Array, streams: Array, leads: Array) -> bool:
        """Add up `leads` [row, move] over the deals. False if some row is not a position."""
        table, unlogged = blank(rules.TABLE), blank(unlogged_type)
        for row in range(len(views)):
            start = blank(rules.TABLE)
            if not restore_position(rules, search, views[row], (legal[row], 0), start):
                return False
            for sample in range(deals.shape[1]):
                for seat in range(1, MAX_PLAYERS):
                    start.hands[seat] = deals[row, sample, seat]
                untried, start.seed = legal[row], streams[row] + sample
                copy_start(start, unlogged)
                while untried:
                    move, untried = lowest(untried), without_lowest(untried)
                    copy_start(unlogged, table)
                    play_out(table, move, streams[row] + sample)
                    leads[row, move] += lead_of(table, 0)
        return True

    return try_moves
