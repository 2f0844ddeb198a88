"""Playable tables at the position that a seat observes, for a search of one's own."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from kortti.adapters.batch import Turn
from kortti.adapters.spaces import zeros_and_ones
from kortti.compiling.compiled import Array, kernel
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.history import rules_for, words, write_histories
from kortti.engine.options import whole_number
from kortti.engine.registry import game_of
from kortti.engine.tables import Tables, checked_seed
from kortti.engine.views import as_mask, history_in, pack
from kortti.policies.loading import PolicySpec, load_inference
from kortti.search.base import DEFAULT_SAMPLES, MAX_SAMPLES, Sampler, as_hands, evenly
from kortti.search.positions import Position, not_a_turn, other_history
from kortti.support.errors import KorttiError


@cache
def _playing_kernel(game: Game, history: bool) -> Callable[..., None]:
    rules = rules_for(game, history)

    @kernel(game.id)
    def play(tables: Array, rows: Array, moves: Array, rewards: Array) -> None:
        for index, row in enumerate(rows):
            flow.play_in_deal(rules, tables[row], moves[index], False)
            flow.report(tables[row], rewards[row])

    return play


class SampledTables:
    """A batch env for the rest of one deal. A finished table waits, showing its last turn."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.game, self.history = tables, tables.game, tables.keeps_history
        self.num_envs, self.num_players = len(tables), tables.rules.num_players
        self.single_observation_space = zeros_and_ones(self.game.layout.size)
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        self._shown = words(tables.array).copy()
        self._steps = 0

    def hands(self) -> Array:
        """bool [n, players, 52]: the cards held now. Cards set aside are in no hand."""
        hands = self.tables.array["hands"][:, : self.num_players]
        return as_mask(self.game, hands.ravel())[:, :NUM_CARDS].reshape(*hands.shape, NUM_CARDS)

    def step(self, actions: ArrayLike) -> Turn:
        """Make one move at every unfinished table, or none at all if any is illegal."""
        tables, legal = self.tables, self.tables.array["legal"]
        given = np.asarray(actions, None if hasattr(actions, "dtype") else object)
        if given.shape != legal.shape:
            tables.checked_moves(given, legal)  # Which explains the shape.
        rows = np.flatnonzero(legal)
        moves = tables.checked_moves(given[rows], legal[rows], rows)
        if len(rows) and self._steps == self.game.longest_deal:
            raise KorttiError(f"this deal never ends, so it is not one of {self.game.id}")
        rewards = np.zeros((self.num_envs, self.num_players), np.float32)
        _playing_kernel(self.game, tables.keeps_history)(tables.array, rows, moves, rewards)
        self._steps += 1
        self._shown = np.where(legal[:, None] != 0, words(tables.array), self._shown)
        return self._turn(rewards)

    def close(self) -> None:
        """There is nothing to release."""

    def _turn(self, rewards: Array) -> Turn:
        game, tables, size = self.game, self.tables, self.num_envs
        shown = self._shown.view(tables.array.dtype).ravel()
        turn = Turn(
            np.empty((size, game.layout.size), np.int8),
            np.empty((size, game.num_actions), np.int8),
            shown["turn"].copy(),
            rewards,
            tables.array["legal"] == 0,
        )
        tables.engine.observe_all(shown, turn.player, turn.observation, turn.action_mask)
        if tables.keeps_history:
            turn.history = np.empty((size, game.longest_deal, 2), np.int8)
            write_histories(shown, np.arange(size), turn.player, turn.history)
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
    others play like the policy `infer`. `env`, or a game's name, only names the game: the house
    rules are read from the observation. If that has a history, the tables go on with it.
    """
    game, n = game_of(env), whole_number("n", n, 1, MAX_SAMPLES)
    position, sampler, random = _prepared("determinize", game, observation, infer, seed)
    history = "history" in (position.views.dtype.names or ())
    rules = game.options.from_options({"num_players": int(position.views["players"][0])})
    tables = Tables(game, rules, n, history)
    deals, _ = sampler(position)(n, random)
    words(tables.array)[:] = words(position.tables(deals, history, random))

    sampled = SampledTables(tables)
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
    game, n = game_of(env), whole_number("n", n, 1, MAX_SAMPLES)
    position, sampler, random = _prepared("card_chances", game, observation, infer, seed)
    return as_hands(position.views, sampler(position)(n, random)[0]).mean(axis=0)


def _prepared(
    caller: str, game: Game, observation: Any, infer: PolicySpec | None, seed: int | None
) -> tuple[Position, Sampler, np.random.Generator]:
    game.require("search", caller)
    random = np.random.default_rng(None if seed is None else checked_seed(seed))
    if not isinstance(observation, Mapping):
        raise KorttiError(f"{caller} takes a dict with 'observation' and 'action_mask'")
    history = history_in(observation) is not None or infer is not None
    views, legal, is_batch = pack(game, observation, history=history)
    if is_batch:
        raise KorttiError(f"{caller} takes one observation, not a batch of {len(legal)}")
    sampler = evenly if infer is None else load_inference(infer, game, seed)
    return Position(game, views, legal[0]), sampler, random
