"""An unbiased score with less luck in it, for a policy too slow to play many games.

A fast *control* policy stands in for it. Whatever the cards, the policy's chips in a deal are the
control's, plus what each of its departures from the control gains if the control plays on from
there. Each term is replaced by a mean with the same expectation: the first over new shuffles, and
each of the others over hidden hands that would have led to the very same moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, taken, words
from kortti.engine.game import Game
from kortti.engine.moves import legal_at
from kortti.engine.options import Rules
from kortti.engine.tables import Tables, deal_on, in_last_deal
from kortti.engine.utility import leads_of
from kortti.policies.base import Policy
from kortti.search.base import Search
from kortti.search.playing import play_on
from kortti.search.replay import Replay
from kortti.search.worlds import Worlds

DEFAULT_REPEATS, MAX_REPEATS = 64, 1024
_CHAINS, _STEPS_A_SAMPLE = 4, 5
_HERO = 0


@dataclass
class Control:
    game: Game
    rules: Rules
    policy: Policy
    repeats: int
    random: np.random.Generator

    def play(
        self, policies: Sequence[Policy], seating: Array, heroes: Array, seeds: Array
    ) -> tuple[Array, Array, Array]:
        """An episode at each table, where `seating` [table, seat] has `policies[0]` in `heroes`.

        Returns that seat's estimated lead [table, stage], the part of it that departures gained
        [table], and the last tables.
        """
        size, stand_ins = len(seeds), [self.policy, *policies[1:]]
        estimates, gains = np.zeros((size, max(self.game.stages) + 1)), np.zeros(size)
        rows, ended, so_far = np.arange(size), None, np.zeros(size)
        # The tables of a set share their shuffles, as they share the real one.
        sets, set_of = np.unique(seeds, return_inverse=True)
        while len(rows):
            many = rows.repeat(self.repeats)
            shuffles = self.random.integers(1 << 63, size=(len(sets), self.repeats))[set_of[rows]]
            tried = self._dealt(ended, many, shuffles.ravel())
            play_on(self.game, tried, None, stand_ins, seating[many])
            won = leads_of(tried, heroes[many]) - so_far[many]
            np.add.at(estimates, (many, tried["stage"]), won / self.repeats)

            real = self._dealt(ended, rows, seeds[rows])
            play_on(self.game, real, None, policies, seating[rows], to_the_end=True)
            gained = self._departures(real, stand_ins, seating[rows], heroes[rows])
            estimates[rows, real["stage"]] += gained
            gains[rows] += gained
            ended = real if ended is None else ended
            words(ended)[rows], so_far[rows] = words(real), leads_of(real, heroes[rows])
            rows = rows[~in_last_deal(real)]
        assert ended is not None
        return estimates, gains, ended

    def _dealt(self, ended: Array | None, rows: Array, seeds: Array) -> Array:
        if ended is None:
            first = Tables(self.game, self.rules, len(rows))
            first.reset_each(seeds)
            return first.array
        tables = taken(ended, rows)
        tables["seed"] = seeds
        deal_on(self.game, tables, np.arange(len(rows)))
        return tables

    def _departures(
        self, ended: Array, stand_ins: list[Policy], seating: Array, heroes: Array
    ) -> Array:
        """By table: what the hero's moves gained over the control's in one deal."""
        deals, gains = Worlds.at(self.game, ended, heroes), np.zeros(len(ended))
        choices = deals.replay(0, _seats(seating == _HERO), self.policy.history)
        instead = self.policy.choose(choices.seen(self.policy.history), choices.legal)
        if not len(departed := np.flatnonzero(instead != choices.moves)):
            return gains
        departed = departed.repeat(chains := min(_CHAINS, self.repeats))
        rows, before = choices.rows[departed], deals.take(choices.rows[departed])
        before.movers[np.arange(before.movers.shape[1]) >= choices.steps[departed, None]] = -1
        hidden = _SameMoves(self.game, before.replay().tables, stand_ins, seating[rows])
        for _ in range(samples := -(-self.repeats // chains)):
            for _ in range(_STEPS_A_SAMPLE):
                hidden.worlds.step(self.random, gain=hidden.gain)
            seed = int(self.random.integers(1 << 63))
            for sign, first_moves in ((1, choices.moves[departed]), (-1, instead[departed])):
                tables = hidden.worlds.replay(seed).tables
                play_on(self.game, tables, first_moves, stand_ins, seating[rows])
                np.add.at(gains, rows, sign * leads_of(tables, heroes[rows]))
        return gains / (samples * chains)


def _seats(flags: Array) -> Array:
    return flags @ (1 << np.arange(flags.shape[1]))


class _SameMoves:
    """A weight for the worlds that the seat on turn cannot tell apart: whether the other seats
    would have played as they did. The true world is a perfect sample, so every later one is too."""

    def __init__(
        self, game: Game, tables: Array, policies: Sequence[Policy], seating: Array
    ) -> None:
        self._policies, self._seating, self._own = policies, seating, tables["turn"].copy()
        self.worlds = worlds = Worlds.at(game, tables, self._own)
        worlds.views, worlds.legal = worlds.views_at(tables), legal_at(tables).copy()
        # A search would take too long to ask, and seldom repeats itself. So would the hero.
        is_slow = np.array([True, *(isinstance(each, Search) for each in policies[1:])])[seating]
        self._slow = _seats(is_slow)
        hands = worlds.worlds["dealt"][:, : seating.shape[1]]
        worlds.worlds["unseen"] &= ~np.bitwise_or.reduce(hands * is_slow, axis=1)
        self._seen = self._digests(worlds.replay(0, 1 << self._own), self._own)

    def gain(self, trial: Worlds, rows: Array) -> Array:
        changed, own = trial.changed_seats(self.worlds)[rows], self._own[rows]
        history = any(policy.history for policy in self._policies[1:])
        replay = trial.take(rows).replay(0, changed | 1 << own, history)
        is_kept = (changed & self._slow[rows] == 0) & (
            self._digests(replay, own) == self._seen[rows]
        )
        owners = self._seating[rows[replay.rows], replay.seats]
        for number, policy in enumerate(self._policies[1:], 1):
            if len(asked := np.flatnonzero((owners == number) & is_kept[replay.rows])):
                seen = replay.seen(policy.history, asked)
                chosen = policy._choose_for_real(seen, replay.legal[asked])
                is_kept[replay.rows[asked[chosen != replay.moves[asked]]]] = False
        return np.where(is_kept, 0, -np.inf)

    @staticmethod
    def _digests(replay: Replay, seats: Array) -> Array:
        """By world: a hash of all that a seat saw when it had a choice."""
        own = np.flatnonzero(replay.seats == seats[replay.rows])
        seen = np.column_stack([words(replay.views)[own], replay.legal[own], replay.steps[own]])
        mixed = seen @ _salts(seen.shape[1])
        digests = np.zeros(len(seats), np.int64)
        np.add.at(digests, replay.rows[own], mixed * (mixed >> 32 | 1))
        return digests


@cache
def _salts(size: int) -> Array:
    return np.random.default_rng(0).integers(1 << 63, size=size) | 1
