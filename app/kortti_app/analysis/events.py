"""Reading a story that may have draws and hidden moves, by finding a world that bears it out."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Self

import numpy as np

from kortti.compiling.compiled import Array, taken
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.log import (
    DRAW,
    EVERYONE,
    RECEIVE,
    SEAT_BITS,
    SEEN_BY,
    SHOW,
    TURN_UP,
    UNSEEN,
    events_at,
)
from kortti.search.worlds import USUAL_TRIES, Worlds
from kortti_app.analysis.opening import Opening

_AWAITED = {TURN_UP: "turned up", DRAW: "that you drew", RECEIVE: "received", SHOW: "shown"}
_QUICK_TRIES, _GUESSES, _DEALS = 150, 4, 32


@dataclass(frozen=True, eq=False)
class EventReading:
    """Like a `Reading`. The cards that chance shows seat 0 are told in their turn, as moves are."""

    opening: Opening
    hand: int
    steps: Array
    """Rows of (seat, move, 0), for what was told."""
    history: list[tuple[int, int]]
    world: Worlds
    received: tuple[int, ...] = ()
    """The first of several cards that came to seat 0 together, and may be told in any order."""

    @classmethod
    def at_start(cls, opening: Opening, hand: int) -> Self:
        table = opening.table.copy()
        table["hands"][0, 0] = hand
        world = Worlds.told_by(opening.game, table, np.zeros(1, np.int64), np.full((1, 1, 2), -1))
        world.goes_on = True
        world.deal_at_random(np.random.default_rng(0))
        return cls(opening, hand, np.zeros((0, 3), np.int64), [], world)._with_the_untold()

    @property
    def seats(self) -> tuple[int, ...]:
        return tuple(self.steps[:, 0].tolist())

    @cached_property
    def _later_events(self) -> list[list[int]]:
        return events_at(self.world.replay().tables[0])[len(self.history) :].tolist()

    @property
    def awaited(self) -> str:
        """The card that must be told before any move, in words."""
        events = self._later_events
        return f"the card {_AWAITED[events[0][0] & ~SEAT_BITS]}" if events else ""

    @property
    def _to_receive(self) -> int:
        return len([*takewhile(lambda event: event[0] == RECEIVE, self._later_events)])

    def _receivable(self) -> list[int]:
        told = {*self.received, *(card for _, card in self.history)}
        return [card for card in members(self.opening.rules.pack & ~self.hand) if card not in told]

    def _with_the_untold(self) -> Self:
        """Adds the events that seat 0 does not see, and those that could be no other."""
        history = self.history.copy()
        for event in self._later_events:
            actor, card, is_mine = event[0], event[1], event[0] & SEAT_BITS == 0
            is_known = event[SEEN_BY] == EVERYONE and card in (seen for _, seen in history)
            is_plain = actor & ~SEAT_BITS == RECEIVE and (
                is_known or (not is_mine and event[SEEN_BY] != EVERYONE)
            )
            if event[SEEN_BY] & 1 and not is_plain:
                break
            history.append((actor, card if event[SEEN_BY] & 1 else UNSEEN))
        world = self.world.going_on_with(np.array([[*history, (-1, -1)]]))
        return type(self)(self.opening, self.hand, self.steps, history, world)

    def _found(self, seat: int, moves: list[int], tries: int) -> tuple[Worlds, Array]:
        actor = self._later_events[0][0] if self.awaited else seat
        runs = [[*self.received, move] for move in moves]
        runs += [sorted(run) for run in runs if self.received]
        told = np.array([[*self.history, *((actor, m) for m in run), (-1, -1)] for run in runs])
        worlds = self.world.going_on_with(told.repeat(_GUESSES, axis=0))
        if actor & SEAT_BITS != seat:
            return worlds, np.zeros(len(worlds), np.bool_)
        return worlds, worlds.find(np.random.default_rng(0), tries, any_one=len(moves) == 1)

    def then(
        self, seat: int, move: int, is_marked: bool = False, hard: bool = False
    ) -> Self | None:
        """With one more move, or None if no world was found for it. `hard` looks for longer."""
        steps, received = np.vstack([self.steps, (seat, move, 0)]), (*self.received, move)
        if len(received) < self._to_receive and seat == 0 and move in self._receivable():
            return replace(self, steps=steps, received=received)
        worlds, found = self._found(seat, [move], USUAL_TRIES if hard else _QUICK_TRIES)
        if not found.any():
            return None
        world = worlds.take(np.flatnonzero(found)[:1])
        history = [*map(tuple, world.told[0, : len(self.history) + len(received)].tolist())]
        return type(self)(self.opening, self.hand, steps, history, world)._with_the_untold()

    def moves_of(self, seat: int) -> list[int]:
        """All that a seat might play next. UNSEEN is a move that seat 0 would not see."""
        if self._to_receive > 1:
            return self._receivable() * (seat == 0)
        others = range(NUM_CARDS, self.opening.game.num_actions)
        moves = [UNSEEN, *members(self.opening.rules.pack), *others]
        found = self._found(seat, moves, _QUICK_TRIES)[1].reshape(len(moves), _GUESSES).any(axis=1)
        return np.array(moves)[found].tolist()

    def tables(self, my_move: int | None) -> tuple[Array, Array]:
        """Tables that bear the story out, and one a move earlier. `my_move` is one that is next."""
        world = self.world
        if my_move is not None:
            worlds, found = self._found(0, [my_move], USUAL_TRIES)
            world = worlds.take(np.flatnonzero(found)[:1]).going_on_with(world.told)
        worlds = world.evenly(_DEALS, np.random.default_rng(0))
        tables, earlier = worlds.replay().tables, worlds.take(np.arange(1))
        earlier.movers[0, max((earlier.movers >= 0).sum() - 1, 0) :] = -1
        is_mine = tables["turn"] == 0
        if my_move is not None and is_mine.any():
            tables = taken(tables, np.flatnonzero(is_mine))
        return tables, earlier.replay().tables
