"""Playable tables at the position that a seat observes, for a search of one's own."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from kortti.adapters.batch import Turn
from kortti.adapters.spaces import zeros_and_ones
from kortti.core import flow
from kortti.core.cards import NUM_CARDS, members
from kortti.core.compiled import Array, kernel
from kortti.core.errors import KorttiError
from kortti.core.game import Game
from kortti.core.history import FACE_DOWN, rules_for, without_history, words, write_histories
from kortti.core.options import whole_number
from kortti.core.registry import game_of
from kortti.core.tables import Tables, checked_seed
from kortti.core.views import as_mask, pack
from kortti.policies.search.policy import DEFAULT_SAMPLES, MAX_SAMPLES
from kortti.policies.search.positions import hidden_hands, not_a_turn, restore_position, search_part


class _Kernels(NamedTuple):
    restore: Callable[..., bool]
    play: Callable[..., None]


@cache
def _kernels(game: Game, history: bool) -> _Kernels:
    rules, search = rules_for(game, history), search_part(game)

    @kernel(game.id)
    def restore(views: Array, legal: int, tables: Array) -> bool:
        return restore_position(rules, search, views[0], legal, tables[0])

    @kernel(game.id)
    def play(tables: Array, rows: Array, moves: Array, rewards: Array) -> None:
        for index, row in enumerate(rows):
            flow.play_in_deal(rules, tables[row], moves[index], False)
            flow.report(tables[row], rewards[row])

    return _Kernels(restore, play)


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
        _kernels(self.game, tables.keeps_history).play(tables.array, rows, moves, rewards)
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
    observation: Mapping[str, Any], env: Any, n: int = DEFAULT_SAMPLES, seed: int | None = 0
) -> tuple[SampledTables, Turn]:
    """`n` tables at the position that the seat to move observes, and their first turn.

    The observer is seat 0, and the unseen cards are dealt anew at each table, evenly among the
    deals that agree with the observation. `env`, or a game's name, only names the game: the house
    rules are read from the observation. If that has a history, the tables go on with it.
    """
    game, n = game_of(env), whole_number("n", n, 1, MAX_SAMPLES)
    game.require("search", "determinize")
    random = np.random.default_rng(None if seed is None else checked_seed(seed))
    if not isinstance(observation, Mapping):
        raise KorttiError("determinize takes a dict with 'observation' and 'action_mask'")
    history = observation.get("history") is not None
    views, legal, is_batch = pack(game, observation, history=history)
    if is_batch:
        raise KorttiError(f"determinize takes one observation, not a batch of {len(legal)}")
    view, plain = views[0], without_history(game, views)
    if view["players"] not in game.options.seats:
        raise not_a_turn(game)

    rules = game.options.from_options({"num_players": int(view["players"])})
    tables = Tables(game, rules, n, history)
    array, start = tables.array, np.zeros(1, tables.array.dtype)
    if not _kernels(game, history).restore(plain, legal[0], start):
        raise not_a_turn(game)
    words(array)[:] = words(start)
    deals = hidden_hands(game, plain, random.integers(1 << 63, size=1), n)[0]
    array["hands"][:, 1:] = deals[:, 1:]
    if history:
        _continue_history(array, view["history"], deals[:, 0], random)

    sampled = SampledTables(tables)
    turn = sampled._turn(np.zeros((n, sampled.num_players), np.float32))
    for key in ("observation", "action_mask", "history")[: 2 + history]:
        if (getattr(turn, key) != np.asarray(observation[key])).any():
            raise _other_history() if key == "history" else not_a_turn(game)
    return sampled, turn


def _other_history() -> KorttiError:
    return KorttiError("this history is not that of this observation")


def _continue_history(
    tables: Array, history: Array, aside: Array, random: np.random.Generator
) -> None:
    """Note the moves so far. What others laid face down is drawn from the cards set aside."""
    seats, moves = history[history[:, 0] >= 0].astype(np.int64).T
    is_card = (moves >= 0) & (moves < NUM_CARDS)
    is_face_down = is_card & (tables["all_played"][0] >> moves * is_card & 1 == 0)
    if (seats >= tables["players"][0]).any():
        raise _other_history()
    tables["moves_made"] = len(moves)
    tables["log"][:, : len(moves)] = np.stack([seats, moves + FACE_DOWN * is_face_down], axis=1)
    if len(unknown := np.flatnonzero(moves < 0)):
        known = set(moves.tolist())
        for log, cards in zip(tables["log"], aside, strict=True):
            drawn = random.permutation([card for card in members(cards) if card not in known])
            log[unknown, 1] = FACE_DOWN + np.resize(drawn, len(unknown))
