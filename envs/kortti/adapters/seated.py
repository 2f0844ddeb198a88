"""Tables where a learner has one seat and policies have the others.

The single Gymnasium env and the vector env are both views of this.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from kortti.core import flow
from kortti.core.compiled import Array
from kortti.core.errors import KorttiError, NotResetError
from kortti.core.game import Game
from kortti.core.options import Rules, is_list
from kortti.core.table import NOBODY
from kortti.core.tables import Tables
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy

LEARNER = 0

OpponentsSpec: TypeAlias = PolicySpec | Sequence[PolicySpec]


class Opponents:
    """The policies of seats 1 and up. Seats with the same spec share one, and so one batch."""

    def __init__(self, game: Game, rules: Rules, given: Any) -> None:
        seats = rules.num_players - 1
        specs = list(given) if is_list(given) else [given] * seats
        if len(specs) != seats:
            raise KorttiError(
                f"opponents must be one policy, or a list of {seats} for "
                f"{rules.num_players} players, not a list of {len(specs)}"
            )
        keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
        distinct = dict(zip(keys, specs, strict=True))
        self.policies: list[Policy] = [
            load_policy(spec, game, rules=rules) for spec in distinct.values()
        ]
        self._policy_of_seat = np.array([NOBODY, *map(list(distinct).index, keys)])

    def reseed(self, seeds: list[int]) -> None:
        # Derived, so that a learner who uses the env's seed draws other numbers.
        streams = np.random.SeedSequence(seeds).generate_state(len(self.policies))
        for policy, stream in zip(self.policies, streams.tolist(), strict=True):
            policy.reseed(stream)

    def choose(self, tables: Tables, rows: Array) -> Array:
        """The moves of the seats on turn at some tables."""
        if len(self.policies) == 1:
            return self.policies[0].choose(*tables.look(rows))
        owners = self._policy_of_seat[tables.array["turn"][rows]]
        moves = np.empty(len(rows), np.int64)
        for index, policy in enumerate(self.policies):
            if len(own := np.flatnonzero(owners == index)):
                moves[own] = policy.choose(*tables.look(rows[own]))
        return moves


class SeatedTables:
    """Between calls, each table either waits for the learner's move or is over."""

    def __init__(self, game: Game, rules: Rules, num_envs: int, opponents: OpponentsSpec) -> None:
        self.tables = Tables(game, rules, num_envs)
        self.opponents = Opponents(game, rules, opponents)
        self.rows = np.arange(len(self.tables))
        self.ready = False
        """False before the first reset, and after an opponent has raised in mid-turn."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.rows = self.rows.copy()  # Read-only rows would compile the kernels a second time.

    @property
    def legal(self) -> Array:
        """The learner's set of legal moves at each table, which is empty once it is over."""
        return self.tables.array["legal"]

    @property
    def chips(self) -> Array:
        """Balances by table and seat."""
        return self.tables.array["chips"][:, : self.tables.rules.num_players]

    def reset(self, seeds: Sequence[int | None], options: Mapping[str, Any] | None) -> None:
        """Begin at every table. One whose seed is None goes on to its next episode."""
        self.tables.reset(options=options)
        self._open(self.rows, seeds, self.tables.script.dealer)

    def restart(self, rows: Array, seeds: Sequence[int | None] = ()) -> None:
        """Begin an unscripted episode at some tables. `seeds`, if given, has one for each."""
        self.tables.restart(rows)
        self._open(rows, seeds, NOBODY)

    def _open(self, rows: Array, seeds: Sequence[int | None], dealer: int) -> None:
        tables = self.tables
        if given := [seed for seed in seeds if seed is not None]:
            seeded = rows[[seed is not None for seed in seeds]]
            words = np.array([seed % 2**64 for seed in given], np.uint64)
            tables.array["seed"][seeded] = words.astype(np.int64)
            tables.array["episode"][seeded] = 0
            tables.engine.begin(tables.array, seeded, tables.script.hands, dealer)
            self.opponents.reseed(given)
        # Nothing is skipped yet: a learner with only forced moves would miss the whole episode.
        self._play_opponents(rows, flow.SKIP_NONE)

    def require_ready(self, call: str) -> None:
        if not self.ready:
            raise NotResetError.before(call)

    def lowest_legal(self, rows: Array) -> Array:
        return self.action_masks()[rows].argmax(axis=1)

    def move(self, rows: Array, actions: Any) -> Array:
        """Play on to the learner's next choice, and return every table's unreported chips."""
        self.tables.move(rows, actions, flow.SKIP_ALL)
        self._play_opponents(rows, flow.SKIP_ALL)
        chips, reported = self.tables.array["chips"], self.tables.array["reported"]
        rewards = np.subtract(chips[:, LEARNER], reported[:, LEARNER], dtype=np.float64)
        reported[:, LEARNER] = chips[:, LEARNER]
        return rewards

    def _play_opponents(self, rows: Array, skip: int) -> None:
        tables, turn, legal = self.tables, self.tables.array["turn"], self.legal
        self.ready = False
        while len(rows := rows[np.logical_and(turn[rows] != LEARNER, legal[rows])]):
            tables.move(rows, self.opponents.choose(tables, rows), skip)
        self.ready = True

    def observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        """The learner's observations and masks, in new arrays."""
        tables = self.tables
        array = tables.array if rows is None else tables.array.take(rows)
        observations = np.empty((len(array), tables.game.layout.size), np.int8)
        masks = np.empty((len(array), self.tables.game.num_actions), np.int8)
        tables.engine.observe_all(array, np.full(len(array), LEARNER), observations, masks)
        return observations, masks

    def action_masks(self) -> Array:
        self.require_ready("action_masks")
        # Bytes of a known order, so that the bits come out by action on any processor.
        packed = self.legal.astype("<i8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(
            packed, axis=1, count=self.tables.game.num_actions, bitorder="little"
        ).view(np.bool_)
