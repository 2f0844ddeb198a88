"""Sampling what a seat has not seen, in any game, from the rules and the seat's history alone.

A *world* is all that chance and the other seats did in hiding: hands, draws and hidden moves. It
fits if replaying it shows the seat just what it saw. `find` mends a guess until it fits, and `step`
goes from one fitting world to another, so that in time each is as likely as its weight.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kortti.compiling.compiled import Array, taken, words
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game
from kortti.engine.log import TURN_UP, write_histories
from kortti.engine.moves import as_mask, legal_at
from kortti.engine.views import views_at
from kortti.search.changes import WORLD, compare, mend, propose
from kortti.search.replay import HIDDEN, Replay

USUAL_TRIES = 4000
_SETBACKS = 0.03  # The share of the changes for the worse that `find` keeps, to leave a dead end.
_A_STEP = 1 << 16  # An event that fits is worth more than all the fields of a view.
_GUESSES, _MANY_GUESSES, _QUICK_TRIES, _TRIES_A_ROUND = 4, 48, 60, 20
_FEWEST_CHAINS, _MOST_STEPS = 16, 400
_ENDS = {"held": "hands", "lacks": "lacks", "turn": "turn", "legal": "legal", "logged": "_events"}

Gain = Callable[["Worlds", Array], Array]
"""From proposed worlds, and the rows where they fit, to the log of their gain in weight there."""


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(1 << 63))


@dataclass
class Worlds:
    """A world in each row, with what it must show its observer."""

    game: Game
    openings: Array
    told: Array
    """[n, event, 2]: the observer's history."""
    movers: Array
    moves: Array
    draws: Array
    worlds: Array
    views: Array | None = None
    """What the observer must see in the end, as rows of integers."""
    legal: Array | None = None
    """Its moves then, if it is on turn."""
    chips: Array | None = None
    goes_on: bool = False
    """Whether more events may follow the last move than are told."""

    @classmethod
    def told_by(cls, game: Game, openings: Array, observers: Array, told: Array) -> Self:
        """Worlds that have the openings' hands, and as yet no draws and no hidden moves."""
        size, players, worlds = len(told), openings["players"], np.zeros(len(told), WORLD)
        worlds["events"] = (told[:, :, 0] >= 0).sum(axis=1)
        told = np.ascontiguousarray(told[:, : worlds["events"].max() + 1], np.int8)
        is_move = (told[:, :, 0] >= 0) & (told[:, :, 0] < TURN_UP)
        order = np.argsort(~is_move, axis=1, kind="stable")[:, : is_move.sum(axis=1).max() + 1]
        seats, moves = (
            np.take_along_axis(told[:, :, n], order, 1).astype(np.int64) for n in (0, 1)
        )
        movers = (seats + observers[:, None]) % players[:, None] + HIDDEN * (moves < 0)
        movers[~np.take_along_axis(is_move, order, 1)] = -1
        cards = told[:, :, 1].astype(np.int64)
        seen = np.bitwise_or.reduce(
            ((cards >= 0) & (cards < NUM_CARDS)) << cards.clip(0, 63), axis=1
        )
        worlds["observer"], worlds["players"], worlds["hand"] = observers, players, -1
        worlds["dealt"], worlds["reshuffles"] = openings["hands"], game.reshuffles
        worlds["movable"] = openings["pack"] & ~openings["hands"][np.arange(size), observers]
        worlds["unseen"] = worlds["movable"] & ~seen
        room = min(game.rules.TABLE["_draws"].shape[0], NUM_CARDS + told.shape[1])
        return cls(game, openings, told, movers, moves, np.full((size, room), -1), worlds)

    @classmethod
    def at(cls, game: Game, tables: Array, observers: Array) -> Self:
        """The true worlds of some tables."""
        told = np.empty((len(tables), game.longest_deal, 2), np.int8)
        write_histories(tables, np.arange(len(tables)), observers, told)
        worlds = cls.told_by(game, tables["_opening"].copy(), observers, told)
        log = tables["_log"][:, : worlds.told.shape[1]]
        is_move = (worlds.told[:, :, 0] >= 0) & (log[:, :, 0] < TURN_UP)
        worlds.moves[worlds.movers >= 0] = log[:, :, 1][is_move]
        worlds._adopt_draws(tables)
        worlds._note_ends(tables)
        return worlds

    def going_on_with(self, told: Array) -> Self:
        """The first world for each of some other histories, as far as it reaches into them."""
        rows = np.zeros(len(told), np.int64)
        worlds = self.told_by(
            self.game, taken(self.openings, rows), self.worlds["observer"][rows], told
        )
        worlds.worlds["dealt"], worlds.goes_on = self.worlds["dealt"][0], self.goes_on
        steps = min((self.movers[0] >= 0).sum(), worlds.moves.shape[1])
        draws = min(self.draws.shape[1], worlds.draws.shape[1])
        worlds.moves[:, :steps], worlds.draws[:, :draws] = (
            self.moves[0, :steps],
            self.draws[0, :draws],
        )
        replay = worlds.replay()
        worlds._adopt_draws(replay.tables)
        worlds._note_ends(replay.tables)
        return worlds

    def __len__(self) -> int:
        return len(self.worlds)

    def take(self, rows: Array) -> Self:
        own: dict[str, Any] = {n: a for n, a in vars(self).items() if isinstance(a, np.ndarray)}
        own = {n: taken(a, rows) if a.dtype.names else a[rows] for n, a in own.items()}
        return replace(self, **own)

    def _copy(self) -> Self:
        worlds = words(self.worlds).copy().view(WORLD).ravel()
        return replace(self, worlds=worlds, moves=self.moves.copy(), draws=self.draws.copy())

    def _keep(self, rows: Array, other: "Worlds", theirs: Array) -> None:
        words(self.worlds)[rows] = words(other.worlds)[theirs]
        self.moves[rows], self.draws[rows] = other.moves[theirs], other.draws[theirs]

    def replay(self, seed: int = 0, watched: Array | None = None, history: bool = False) -> Replay:
        """`seed` decides the draws that are still to come."""
        hidden = (np.ascontiguousarray(self.worlds["dealt"]), self.draws, self.movers, self.moves)
        return Replay(self.game, self.openings, *hidden, seed, watched, history)

    def views_at(self, tables: Array) -> Array:
        rows, observers = np.arange(len(self)), self.worlds["observer"].copy()
        return words(views_at(self.game, tables, rows, observers, False))

    def deal_at_random(self, random: np.random.Generator) -> None:
        """A first guess at the other hands: each gets the cards that it was first seen to play."""
        for world, told, opening in zip(self.worlds, self.told, self.openings, strict=True):
            observer, players = int(world["observer"]), int(world["players"])
            hands, free = [0] * players, int(world["movable"])
            hands[observer], size = int(world["dealt"][observer]), int(opening["hand_size"])
            firsts = {card: actor for actor, card in told[world["events"] :: -1].tolist()}
            for card, actor in reversed(firsts.items()):
                seat = (actor + observer) % players
                if 0 <= actor < TURN_UP and 0 <= card < NUM_CARDS and free >> card & 1:  # noqa: SIM102
                    if hands[seat].bit_count() < size:
                        hands[seat], free = hands[seat] | 1 << card, free & ~(1 << card)
            spare = sorted(random.permutation(members(free)).tolist(), key=firsts.__contains__)
            for seat, hand in enumerate(hands):
                missing = size - hand.bit_count()
                world["dealt"][seat] = hand | sum(1 << card for card in spare[:missing])
                del spare[:missing]

    def _note_ends(self, tables: Array) -> None:
        for name, field in _ENDS.items():
            self.worlds[name] = tables[field]

    def _adopt_draws(self, tables: Array) -> None:
        made = np.where(tables["_misdrawn"], tables["_misdrawn"] - 1, tables["_drawn"])
        columns = np.arange(self.draws.shape[1])
        self.draws[:] = np.where(columns < made[:, None], tables["_draws"][:, columns], -1)

    def _judged(self, seed: int) -> tuple[Replay, Array, Array, Array]:
        """The replay, the events that fit, how near each world is to fitting, and if it does."""
        replay, alike = self.replay(seed), np.empty(len(self), np.int64)
        tables, events = replay.tables, self.worlds["events"]
        self._note_ends(tables)
        compare(self.worlds, tables["_log"], self.told, alike)
        fit = replay.fit & (alike == events) & (self.goes_on | (tables["_events"] == events))
        nearness = alike * _A_STEP
        if self.views is not None and fit.any():
            same = self.views_at(tables) == self.views
            if self.legal is not None:
                on_turn = tables["turn"] == self.worlds["observer"]
                same = np.column_stack([same, on_turn, legal_at(tables) == self.legal])
            if self.chips is not None:
                same = np.column_stack([same, tables["chips"] == self.chips])
            nearness += same.sum(axis=1) * fit
            fit &= same.all(axis=1)
        return replay, alike, nearness, fit

    def some_that_fits(self, random: np.random.Generator, tries: int = USUAL_TRIES) -> Self | None:
        """One world, found from nothing but what the first one's observer has seen."""
        guesses = self.take(np.zeros(_GUESSES, np.int64))
        guesses.moves[guesses.movers & HIDDEN != 0], guesses.draws[:] = -1, -1
        guesses.deal_at_random(random)
        for size, steps in ((_GUESSES, _QUICK_TRIES), (_MANY_GUESSES, tries)):
            guesses = guesses.take(np.arange(size) % _GUESSES)
            if len(found := np.flatnonzero(guesses.find(random, steps, any_one=True))):
                return guesses.take(found[:1])
        return None

    def find(
        self, random: np.random.Generator, tries: int = USUAL_TRIES, any_one: bool = False
    ) -> Array:
        """Mend the worlds until all fit, or `any_one` of some alike. Returns which do."""
        found, rows = np.zeros(len(self), np.bool_), np.arange(len(self))
        best, trial, nearest = self._copy(), self._copy(), np.full(len(self), -1)
        for attempt in range(1, tries + 1):
            replay, alike, nearness, fit = trial._judged(seed := _seed(random))
            if self.game.has_draws:
                trial._adopt_draws(replay.tables)
            is_kept = (nearness >= nearest) | (random.random(len(rows)) < _SETBACKS)
            best._keep(is_kept, trial, is_kept)
            nearest[is_kept] = nearness[is_kept]
            self._keep(rows[fit], trial, fit)
            found[rows[fit]] = True
            if fit.all() or (any_one and fit.any()):
                break
            trial._forget_moves_from(replay.tables["_events"])
            hidden = trial.draws, trial.movers, trial.moves
            mend(seed, trial.worlds, replay.tables["_log"], trial.told, alike, *hidden)
            trial._keep(~is_kept, best, ~is_kept)
            if any_one and attempt % _TRIES_A_ROUND == 0:  # Those behind join those ahead.
                behind, *_, ahead = np.array_split(np.argsort(nearest), 4)
                best._keep(behind, best, ahead := np.resize(ahead, len(behind)))
                trial._keep(behind, best, ahead)
                nearest[behind] = nearest[ahead]
            if fit.any():
                left = np.flatnonzero(~fit)
                rows, nearest = rows[left], nearest[left]
                best, trial = best.take(left), trial.take(left)
        return found

    def _forget_moves_from(self, events: Array) -> None:
        """The hidden moves that a replay did not reach are chosen anew."""
        is_made = (self.told[:, :, 0] < TURN_UP) & (np.arange(self.told.shape[1]) < events[:, None])
        is_later = np.arange(self.moves.shape[1]) >= is_made.sum(axis=1, keepdims=True)
        self.moves[is_later & (self.movers & HIDDEN != 0)] = -1

    def step(
        self, random: np.random.Generator, shuffle: int = 0, gain: Gain | None = None
    ) -> Array:
        """Propose a change in each world, and keep it by Metropolis' rule. Returns where it did."""
        trial = self._copy()
        propose(shuffle, _seed(random), trial.worlds, trial.draws, trial.movers, trial.moves)
        replay, _, _, is_kept = trial._judged(_seed(random))
        if self.game.has_draws:
            is_kept &= replay.tables["_drawn"] == (trial.draws >= 0).sum(axis=1)
        if gain and len(rows := np.flatnonzero(is_kept)):
            is_kept[rows] = -random.exponential(size=len(rows)) < gain(trial, rows)
        self._keep(is_kept, trial, is_kept)
        return is_kept

    def changed_seats(self, other: "Worlds") -> Array:
        """By row: the set of the seats that know something else in the other world."""
        seats = 1 << np.arange(self.worlds["dealt"].shape[1])
        changed = (self.worlds["dealt"] != other.worlds["dealt"]) @ seats
        is_same = (self.moves == other.moves).all(axis=1) & (self.draws == other.draws).all(axis=1)
        everyone = (1 << self.worlds["players"]) - 1
        return np.where(is_same, changed, everyone) & ~(1 << self.worlds["observer"])

    def evenly(self, samples: int, random: np.random.Generator) -> Self:
        """So many worlds, of which all that fit are equally likely, starting from the first."""
        chains = self.take(np.zeros(max(samples, _FEWEST_CHAINS), np.int64))
        unseen = int(as_mask(chains.worlds["unseen"][:1]).sum())
        movers, draws = chains.movers[0], (chains.draws[0] >= 0).sum()
        hidden = ((movers >= 0) & (movers & HIDDEN != 0)).sum()
        # Enough to change each hidden move and draw a few times.
        small_steps = 6 * hidden + (8 if self.game.reshuffles else 2) * draws
        small_steps += 4 * bool(small_steps)
        shuffle, shuffled = 4 * unseen, 0.0
        for step in range(_MOST_STEPS):
            if shuffled < 8 * unseen:
                kept = chains.step(random, shuffle).mean()
                shuffled += kept * shuffle
                # Where the rules bar more than `lacks` tells, few large shuffles fit.
                shuffle = max(shuffle // 3, 3) if kept < 0.2 else shuffle
            elif step >= small_steps:
                break
            chains.step(random)
        return chains.take(np.arange(samples))
