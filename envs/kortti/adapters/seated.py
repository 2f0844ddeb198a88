"""Tables where a learner has one seat and policies have the others.

The single Gymnasium env and the vector env are both views of this.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.moves import as_mask, legal_at
from kortti.engine.table import NOBODY
from kortti.engine.tables import Tables
from kortti.policies.base import Policy
from kortti.support.errors import KorttiError, NotResetError

LEARNER = 0
_MOST_REDEALS = 200


class SeatedTables:
    """Between calls, each table either waits for the learner's move or is over."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.rows = np.arange(len(tables))
        self._seeds: np.random.SeedSequence | None = None
        self.ready = False
        """False before the first reset, and after an opponent has raised in mid-turn."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.rows = self.rows.copy()  # Read-only rows would compile the kernels a second time.

    @property
    def chips(self) -> Array:
        """Balances by table and seat."""
        return self.tables.array["chips"][:, : self.tables.rules.num_players]

    def seat(self, opponents: Sequence[Policy]) -> None:
        """Give seats 1 and up their policies. One that has several seats moves in one batch."""
        distinct = {id(policy): policy for policy in opponents}
        self._policies = list(distinct.values())
        self._policy_of_seat = np.array([NOBODY, *map(list(distinct).index, map(id, opponents))])
        if self._seeds:
            self._reseed_opponents(self._seeds.spawn(1)[0])

    def _reseed_opponents(self, seeds: np.random.SeedSequence) -> None:
        # Derived, so that a learner who uses the env's seed draws other numbers.
        streams = seeds.generate_state(len(self._policies))
        for policy, stream in zip(self._policies, streams.tolist(), strict=True):
            policy.reseed(stream)

    def reset(self, seeds: Sequence[int | None], options: Mapping[str, Any] | None) -> None:
        """Begin at every table. One whose seed is None goes on to its next episode."""
        self.tables.reset(None, options, seeds)
        self._open(self.rows, seeds, scripted=True)

    def restart(self, rows: Array, seeds: Sequence[int | None] = ()) -> None:
        """Begin an unscripted episode at some tables. `seeds`, if given, has one for each."""
        self.tables.restart(rows, seeds)
        self._open(rows, seeds, scripted=False)

    def _open(self, rows: Array, seeds: Sequence[int | None], scripted: bool) -> None:
        if given := [seed for seed in seeds if seed is not None]:
            self._seeds = np.random.SeedSequence(given)
            self._reseed_opponents(self._seeds)
        for _ in range(_MOST_REDEALS):
            # Nothing is skipped yet: a learner with only forced moves would miss the episode.
            self._play_opponents(rows, flow.SKIP_NONE)
            # Gymnasium has no episode without a step, so one that ended this early is dealt anew.
            if not len(rows := rows[self.tables.in_play[rows] == 0]):
                return
            if self.tables.journal:
                self.tables.journal.turn_page(rows)
            self.tables.restart(rows, scripted=scripted)
        self.ready = False
        raise KorttiError(f"player_0 had no move in {_MOST_REDEALS} episodes in a row")

    def require_ready(self, call: str) -> None:
        if not self.ready:
            raise NotResetError.before(call)

    def move(self, rows: Array, actions: Any, substitute: bool) -> tuple[Array, Array]:
        """Play on to the learner's next choice at `rows`.

        For every table, return its unreported chips, and whether its action was replaced.
        """
        tables, replaced = self.tables, np.zeros(len(self.rows), np.bool_)
        if substitute:
            actions, masks = tables.as_moves(actions, rows), self.action_masks()[rows]
            is_legal = (masks & (actions[:, None] == np.arange(masks.shape[1]))).any(axis=1)
            actions, replaced[rows] = np.where(is_legal, actions, masks.argmax(axis=1)), ~is_legal
        tables.move(rows, actions, flow.SKIP_ALL)
        self._play_opponents(rows, flow.SKIP_ALL)
        chips, reported = tables.array["chips"], tables.array["reported"]
        rewards = np.subtract(chips[:, LEARNER], reported[:, LEARNER], dtype=np.float64)
        reported[:, LEARNER] = chips[:, LEARNER]
        return rewards, replaced

    def _play_opponents(self, rows: Array, skip: int) -> None:
        tables, turn, in_play = self.tables, self.tables.array["turn"], self.tables.in_play
        self.ready = False
        while len(rows := rows[np.logical_and(turn[rows] != LEARNER, in_play[rows])]):
            tables.move(rows, self._opponents_moves(rows), skip)
        self.ready = True

    def _opponents_moves(self, rows: Array) -> Array:
        if len(self._policies) == 1:
            return self._policies[0].choose_at(self.tables, rows)
        owners = self._policy_of_seat[self.tables.array["turn"][rows]]
        moves = np.empty(len(rows), np.int64)
        for index, policy in enumerate(self._policies):
            if len(own := np.flatnonzero(owners == index)):
                moves[own] = policy.choose_at(self.tables, rows[own])
        return moves

    def observe(self, rows: Array | None, history: bool, dtype: Any) -> tuple[Any, Array]:
        """The learner's observations and masks at some tables or all, in new arrays."""
        tables = self.tables
        array = tables.array if rows is None else tables.array.take(rows)
        flat = np.empty((len(array), tables.game.layout.size), np.int8)
        masks = np.empty((len(array), tables.game.num_actions), np.int8)
        observers = np.full(len(array), LEARNER)
        tables.engine.observe_all(array, observers, flat, masks)
        flat = flat.astype(dtype, copy=False)
        if not history:
            return flat, masks
        past = tables.histories(self.rows if rows is None else rows, observers)
        return {"observation": flat, "history": past.astype(dtype, copy=False)}, masks

    def action_masks(self) -> Array:
        self.require_ready("action_masks")
        return as_mask(legal_at(self.tables.array), self.tables.game.num_actions)


def by_table(observations: Any) -> Any:
    """A batch of observations, with or without history, as a sequence of single ones."""
    if not isinstance(observations, dict):
        return observations
    rows = zip(*observations.values(), strict=True)
    return [dict(zip(observations, row, strict=True)) for row in rows]
