"""Playable tables at the position that a seat observes, for a search of one's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from kortti.adapters.batch import Turn
from kortti.adapters.spaces import zeros_and_ones
from kortti.compiling.compiled import Array, words
from kortti.engine.log import write_histories
from kortti.engine.moves import legal_at
from kortti.engine.options import whole_number
from kortti.engine.registry import game_of, rules_of
from kortti.engine.tables import Tables, checked_seed
from kortti.engine.views import hands_at, history_in, openings_at, pack
from kortti.policies.loading import PolicySpec, load_inference
from kortti.search.base import DEFAULT_SAMPLES, MAX_SAMPLES, Sampler, evenly
from kortti.search.positions import Position, not_a_turn, other_history
from kortti.support.errors import KorttiError


class SampledTables:
    """A batch env for the rest of one deal. A finished table waits, showing its last turn."""

    def __init__(self, tables: Tables, observer: int, history: bool) -> None:
        self.tables, self.game, self.history = tables, tables.game, history
        self.num_envs, self.num_players = len(tables), tables.rules.num_players
        self.single_observation_space = zeros_and_ones(self.game.layout.size)
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        self.observer = observer
        """The seat at `tables` that is seat 0 to the caller."""
        self._shown = words(tables.array).copy()
        self._steps = 0

    def hands(self) -> Array:
        """bool [n, players, 52]: the cards held now. Cards set aside are in no hand."""
        return hands_at(self.tables.array, np.full(self.num_envs, self.observer))

    def step(self, actions: ArrayLike) -> Turn:
        """Make one move at every unfinished table, or none at all if any is illegal."""
        tables, legal = self.tables, legal_at(self.tables.array)
        given = np.asarray(actions, None if hasattr(actions, "dtype") else object)
        if given.shape != (self.num_envs,):
            tables.checked_moves(given, legal)  # Which explains the shape.
        rows, before = np.flatnonzero(tables.in_play), tables.array["chips"].copy()
        moves = tables.checked_moves(given[rows], legal[rows], rows)
        if len(rows) and self._steps == self.game.longest_deal:
            raise KorttiError(f"this deal never ends, so it is not one of {self.game.id}")
        tables.engine.play(tables.array, rows, moves, False)
        self._steps += 1
        going_on = np.flatnonzero(tables.in_play)
        self._shown[going_on] = words(tables.array)[going_on]
        moved = (tables.array["chips"] - before)[:, : self.num_players].astype(np.float32)
        return self._turn(np.roll(moved, -self.observer, axis=1))

    def close(self) -> None:
        """There is nothing to release."""

    def _turn(self, rewards: Array) -> Turn:
        game, tables, size = self.game, self.tables, self.num_envs
        shown = self._shown.view(tables.array.dtype).ravel()
        seats, rows = shown["turn"].copy(), np.arange(size)
        turn = Turn(
            np.empty((size, game.layout.size), np.int8),
            np.empty((size, game.num_actions), np.int8),
            (seats - self.observer) % self.num_players,
            rewards,
            tables.in_play == 0,
        )
        tables.engine.observe_all(shown, seats, turn.observation, turn.action_mask)
        if self.history:
            turn.history = np.empty((size, game.longest_deal, 2), np.int8)
            write_histories(shown, rows, seats, turn.history)
        if not game.restores:
            vars(turn)["_opening"] = openings_at(shown, rows, seats)
        return turn


def determinize(
    observation: Mapping[str, Any],
    env: Any,
    n: int = DEFAULT_SAMPLES,
    seed: int | None = 0,
    infer: PolicySpec | None = None,
) -> tuple[SampledTables, Turn]:
    """`n` tables at the position that the seat to move observes, and their first turn.

    The observer is seat 0, and the unseen cards are dealt anew at each table: evenly among the
    deals that agree with the observation, or as likely as the moves so far make them if the
    others play like the policy `infer`. The house rules are read from the observation, or else
    from `env`. If it has a history, the tables go on with it.
    """
    game, n = game_of(env), whole_number("n", n, 1, MAX_SAMPLES)
    position, sampler, random = _prepared("determinize", env, observation, infer, seed)
    tables = Tables(game, game.options.from_options({"num_players": position.players}), n)
    words(tables.array)[:] = words(sampler(position)(n, random)[0])
    sampled, history = (
        SampledTables(tables, position.seat, position.has_history),
        position.has_history,
    )
    turn = sampled._turn(np.zeros((n, sampled.num_players), np.float32))
    for key in ("observation", "action_mask"):
        if (getattr(turn, key) != np.asarray(observation[key])).any():
            raise not_a_turn(game)
    if history and np.any(turn.history != position.views["history"]):
        raise other_history()
    return sampled, turn


def card_chances(
    observation: Mapping[str, Any],
    env: Any,
    infer: PolicySpec | None = "pretrained",
    n: int = 512,
    seed: int | None = 0,
) -> Array:
    """float [players, 52]: the share of `determinize`'s deals in which a seat holds a card."""
    n = whole_number("n", n, 1, MAX_SAMPLES)
    position, sampler, random = _prepared("card_chances", env, observation, infer, seed)
    return hands_at(sampler(position)(n, random)[0], np.full(n, position.seat)).mean(axis=0)


def _prepared(
    caller: str, env: Any, observation: Any, infer: PolicySpec | None, seed: int | None
) -> tuple[Position, Sampler, np.random.Generator]:
    game = game_of(env)
    random = np.random.default_rng(None if seed is None else checked_seed(seed))
    if not isinstance(observation, Mapping):
        raise KorttiError(f"{caller} takes a dict with 'observation' and 'action_mask'")
    history = history_in(observation) is not None or infer is not None or not game.restores
    views, legal, is_batch = pack(game, observation, history=history)
    if is_batch:
        raise KorttiError(f"{caller} takes one observation, not a batch of {len(legal)}")
    sampler = evenly if infer is None else load_inference(infer, game, seed)
    return Position(game, views, legal, rules_of(env)), sampler, random
