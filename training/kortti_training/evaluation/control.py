"""An unbiased score with less luck in it, for a policy too slow to play many games.

A fast *control* policy stands in for it. Whatever the cards, the policy's chips in a deal are the
control's, plus what each of its departures from the control gains if the control plays on from
there. Each term is replaced by a mean with the same expectation: the first over new shuffles, and
each of the others over hidden hands that would have led to the very same moves.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.history import FACE_DOWN, rules_for, words
from kortti.engine.options import Rules
from kortti.engine.script import UNSCRIPTED
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.policies.base import Policy
from kortti.search.base import Search
from kortti.search.playing import Replay, leads_of, play_on, repeated

DEFAULT_REPEATS, MAX_REPEATS = 64, 1024
_CHAINS, _STEPS_A_SAMPLE = 4, 5
_HERO, _NOBODYS = 0, MAX_PLAYERS


@cache
def _dealing_kernel(game: Game) -> Callable[[Array, Array], None]:
    rules = rules_for(game, True)

    @kernel(game.id)
    def deal(tables: Array, script: Array) -> None:
        for row in range(len(tables)):
            flow.next_deal(rules, tables[row], script)

    return deal


@dataclass
class Control:
    game: Game
    rules: Rules
    policy: Policy
    repeats: int
    random: np.random.Generator

    def play(
        self, policies: Sequence[Policy], seating: Array, seeds: Array
    ) -> tuple[Array, Array, Array]:
        """An episode at each table, where `seating` [table, seat] has `policies[0]` in one seat.

        Returns that seat's estimated chips [table, stage], the part of them that its departures
        gained [table], and everyone's real chips [table, seat].
        """
        size, stand_ins = len(seeds), [self.policy, *policies[1:]]
        rows, heroes = np.arange(size), (seating == _HERO).argmax(axis=1)
        estimates, gains = np.zeros((size, max(self.game.stages) + 1)), np.zeros(size)
        many, ended = rows.repeat(self.repeats), None
        # The tables of a set share their shuffles, as they share the real one.
        sets, set_of = np.unique(seeds, return_inverse=True)
        for _ in range(self.rules.deals_total):
            shuffles = self.random.integers(1 << 63, size=(len(sets), self.repeats))[set_of]
            tried = self._dealt(ended, many, shuffles.ravel())
            play_on(self.game, tried, None, stand_ins, seating[many])
            won = leads_of(tried, heroes[many]) - (
                0 if ended is None else leads_of(ended, heroes)[many]
            )
            np.add.at(estimates, (many, tried["stage"]), won / self.repeats)

            starts = self._dealt(ended, rows, seeds)
            ended = repeated(starts, rows)
            play_on(self.game, ended, None, policies, seating, to_the_end=True)
            gained = self._departures(starts, _moves_at(ended), stand_ins, seating)
            estimates[rows, starts["stage"]] += gained
            gains += gained
        assert ended is not None
        return estimates, gains, ended["chips"]

    def _dealt(self, ended: Array | None, rows: Array, seeds: Array) -> Array:
        if ended is None:
            first = Tables(self.game, self.rules, len(rows), history=True)
            first.reset_each(seeds)
            return first.array
        tables = repeated(ended, rows)
        tables["seed"] = seeds
        _dealing_kernel(self.game)(tables, UNSCRIPTED.hands)
        return tables

    def _departures(
        self, starts: Array, moves: Array, stand_ins: list[Policy], seating: Array
    ) -> Array:
        """By table: what the hero's moves gained over the control's in one deal."""
        heroes = (seating == _HERO).argmax(axis=1)
        choices = Replay(self.game, repeated(starts, np.arange(len(starts))), moves, 1 << heroes)
        instead = self.policy.choose(choices.seen_by(self.policy), choices.legal)
        gains = np.zeros(len(starts))
        if not len(departed := np.flatnonzero(instead != choices.moves)):
            return gains
        departed = departed.repeat(chains := min(_CHAINS, self.repeats))
        rows, steps = choices.rows[departed], choices.steps[departed]
        hidden = _HiddenHands(self.game, repeated(starts, rows), moves[rows], steps, seating[rows])
        for _ in range(samples := -(-self.repeats // chains)):
            for _ in range(_STEPS_A_SAMPLE):
                hidden.step(stand_ins, self.random)
            for sign, first_moves in ((1, choices.moves[departed]), (-1, instead[departed])):
                tables = hidden.at_the_move()
                play_on(self.game, tables, first_moves, stand_ins, seating[rows])
                np.add.at(gains, rows, sign * leads_of(tables, heroes[rows]))
        return gains / (samples * chains)


def _moves_at(tables: Array) -> Array:
    moves = tables["log"][:, : tables["moves_made"].max()] & FACE_DOWN - 1
    moves[np.arange(moves.shape[1]) >= tables["moves_made"][:, None]] = -1
    return moves


class _HiddenHands:
    """Markov chains over the deals that the hero, about to make a move, cannot tell apart.

    A step exchanges two hidden cards, and is kept if their holders would have played as they did.
    The chains start at the true deal, which is a perfect sample, so every later one is too.
    """

    def __init__(
        self, game: Game, starts: Array, moves: Array, steps: Array, seating: Array
    ) -> None:
        self._game, self._starts, self._seating = game, starts, seating
        self._rows, self._heroes = np.arange(len(starts)), (seating == _HERO).argmax(axis=1)
        later = np.arange(steps.max() + 1)[:, None] - steps[:, None, None]
        self._before = np.where(later < 0, moves[:, : steps.max() + 1], -1)
        self._through = np.where(later <= 0, moves[:, : steps.max() + 1], -1)

        now, cards = self.at_the_move(), np.arange(NUM_CARDS)
        aside = starts["pack"] & ~np.bitwise_or.reduce(starts["hands"], axis=1)
        aside &= ~now["all_played"] & ~np.bitwise_or.reduce(now["hands"], axis=1)
        held = np.column_stack([now["hands"] & starts["hands"], aside])[:, :, None] >> cards & 1
        held[self._rows, self._heroes] = 0
        self._holders = np.where(held.any(axis=1), held.argmax(axis=1), -1)
        self._seen = self._digests(self._replayed(repeated(starts, self._rows), 0))

    def at_the_move(self) -> Array:
        tables = repeated(self._starts, self._rows)
        Replay(self._game, tables, self._before, np.zeros(len(tables), np.int64))
        return tables

    def step(self, policies: Sequence[Policy], random: np.random.Generator) -> None:
        rows, holders, tables = self._rows, self._holders, repeated(self._starts, self._rows)
        # A search would take too long to ask, and seldom repeats itself.
        is_slow = np.array([isinstance(policy, Search) for policy in policies])[self._seating]
        is_slow = np.pad(is_slow, ((0, 0), (0, MAX_PLAYERS + 1 - is_slow.shape[1])))
        keys = random.random((2, *holders.shape)) + 1
        keys *= (holders >= 0) & ~np.take_along_axis(is_slow, holders, axis=1)
        left = holders[rows, one := keys[0].argmax(axis=1)]
        keys[1] *= holders != left[:, None]
        right = holders[rows, two := keys[1].argmax(axis=1)]
        is_kept = keys[1].any(axis=1)
        if not is_kept.any():
            return

        hands = np.column_stack([tables["hands"], np.zeros(len(rows), np.int64)])
        for holder in (left, right):
            hands[rows, holder] ^= (1 << one | 1 << two) * is_kept
        tables["hands"] = hands[:, :_NOBODYS]
        replay = self._replayed(tables, (1 << left.clip(0) | 1 << right.clip(0)) * is_kept)
        is_kept &= self._digests(replay) == self._seen
        owners = self._seating[replay.rows, replay.seats]
        for number, policy in enumerate(policies[1:], 1):
            if len(own := np.flatnonzero((owners == number) & is_kept[replay.rows])):
                chosen = policy._choose_for_real(replay.seen_by(policy, own), replay.legal[own])
                is_kept[replay.rows[own[chosen != replay.moves[own]]]] = False

        kept = np.flatnonzero(is_kept)
        self._starts["hands"][kept] = hands[kept, :_NOBODYS]
        holders[kept, one[kept]], holders[kept, two[kept]] = right[kept], left[kept]

    def _replayed(self, tables: Array, watched: Array | int) -> Replay:
        return Replay(self._game, tables, self._through, watched | 1 << self._heroes)

    def _digests(self, replay: Replay) -> Array:
        """By chain: a hash of all that the hero saw when it had a choice."""
        own = np.flatnonzero(replay.seats == self._heroes[replay.rows])
        seen = np.column_stack([words(replay.views)[own], replay.legal[own], replay.steps[own]])
        mixed = seen @ _salts(seen.shape[1])
        digests = np.zeros(len(self._rows), np.int64)
        np.add.at(digests, replay.rows[own], mixed * (mixed >> 32 | 1))
        return digests


@cache
def _salts(size: int) -> Array:
    return np.random.default_rng(0).integers(1 << 63, size=size) | 1
