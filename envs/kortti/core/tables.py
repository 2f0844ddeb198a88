"""An array of tables of one game: what every adapter, match and trainer is built on."""

import reprlib
import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from kortti.core import flow
from kortti.core.cards import MAX_ACTIONS
from kortti.core.compiled import Array
from kortti.core.engine import Engine, engine_for, first_illegal
from kortti.core.errors import IllegalMoveError
from kortti.core.game import Game
from kortti.core.history import rules_for, view_type, write_histories
from kortti.core.memory import require_memory
from kortti.core.options import Rules, as_integer, is_integer, refuse
from kortti.core.script import UNSCRIPTED, read_script
from kortti.core.table import NOBODY

_SEED_MASK = (1 << 64) - 1


def checked_seed(seed: Any) -> int:
    if not is_integer(seed) or seed < 0:
        raise refuse("seed", seed, "a whole number, 0 or more")
    return int(seed)


class Tables:
    """Tables that move when asked to, any subset at a time.

    `array` holds one record a table, with the fields of the game's `TABLE`. A table whose
    episode is over has no `legal` moves, and waits for `restart`. With `history`, the tables note
    the order of their moves, and the views that they give hold it.
    """

    def __init__(self, game: Game, rules: Rules, num_envs: int, history: bool = False) -> None:
        if not is_integer(num_envs) or num_envs < 1:
            raise refuse("num_envs", num_envs, "a whole number, 1 or more")
        # A table and its outputs, with as much again for what callers make of them.
        table_type = rules_for(game, history).TABLE
        table_bytes = 2 * (table_type.itemsize + game.layout.size + game.num_actions)
        require_memory(int(num_envs) * table_bytes, f"num_envs={num_envs}")
        self.game, self.rules, self.keeps_history = game, rules, history
        self.array: Array = np.zeros(num_envs, table_type)
        self.script = UNSCRIPTED
        self.started = False
        rules.set_up(self.array)

    def __len__(self) -> int:
        return len(self.array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Numba remembers every dtype object that it is given, so copies share the original.
        # Ray and joblib unpickle arrays as read-only views, so each is copied.
        self.array = self.array.view(rules_for(self.game, self.keeps_history).TABLE).copy()
        self.script = self.script._replace(hands=self.script.hands.copy())

    @property
    def engine(self) -> Engine:
        return engine_for(self.game, self.keeps_history)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin an episode at every table. Table `i` gets the seed `seed * len(self) + i`."""
        if seed is not None:
            seed = checked_seed(seed)
        elif not self.started:
            seed = secrets.randbits(64)
        self.script = read_script(options, self.rules)
        if seed is None:
            self.array["episode"] += 1
            self._begin()
        else:
            first = np.uint64(seed * len(self) & _SEED_MASK)
            self.reset_each(first + np.arange(len(self), dtype=np.uint64), keep_script=True)

    def reset_each(self, seeds: Array, keep_script: bool = False) -> None:
        """Begin an episode at every table, each from its own 64-bit seed."""
        if not keep_script:
            self.script = UNSCRIPTED
        self.array["seed"] = seeds.astype(np.int64)
        self.array["episode"] = 0
        self._begin()

    def _begin(self) -> None:
        self.array["scripted_deals"] = len(self.script.hands)
        self.engine.begin(self.array, np.arange(len(self)), self.script.hands, self.script.dealer)
        self.started = True

    def restart(self, rows: Array) -> None:
        """Go on to the next, unscripted episode at some tables."""
        self.array["episode"][rows] += 1
        self.array["scripted_deals"][rows] = 0
        self.engine.begin(self.array, rows, self.script.hands, NOBODY)

    def look(self, rows: Array) -> tuple[Array, Array]:
        """The views and legal moves of the seats on turn at some tables."""
        legal = self.array["legal"][rows]
        views = np.zeros(len(rows), view_type(self.game, self.keeps_history))
        self.engine.look(self.array, rows, views)
        if self.keeps_history:
            views["history"] = self.histories(rows, self.array["turn"][rows])
        return views, legal

    def histories(self, rows: Array, observers: Array) -> Array:
        """The moves of the current deal at some tables, as a seat at each has seen them."""
        histories = np.empty((len(rows), self.game.longest_deal, 2), np.int8)
        write_histories(self.array, rows, observers, histories)
        return histories

    def move(self, rows: Array, moves: Array, skip: int = flow.SKIP_NONE) -> None:
        """Make one move at each of some different tables, or none if any is illegal."""
        legal = self.array["legal"][rows]
        moves = self.checked_moves(moves, legal, rows)
        self.engine.move(self.array, rows, self.script.hands, moves, skip)

    def checked_moves(self, given: Any, legal: Array, rows: Array | None = None) -> Array:
        """The moves as int64, once each is known to be in its set of `legal` moves."""
        try:
            moves = np.asarray(given)
        except ValueError:
            moves = np.asarray(given, dtype=object)
        if moves.shape != legal.shape:
            raise IllegalMoveError(
                f"actions must have shape {legal.shape}, one for each table, not {moves.shape}"
            )
        if moves.dtype.kind in "iu" and isinstance(given, np.ndarray):
            checked = np.ascontiguousarray(moves, np.int64)
        else:  # Look at each, because NumPy turns a bool among integers into an integer.
            given = given if isinstance(given, list | tuple) else moves
            numbers = map(as_integer, given)
            in_range = [m if m is not None and 0 <= m < MAX_ACTIONS else -1 for m in numbers]
            checked = np.array(in_range, np.int64)
        index = first_illegal(legal, checked)
        if index >= 0:
            raise self.illegal_move(index if rows is None else int(rows[index]), given[index])
        return checked

    def illegal_move(self, row: int, action: Any) -> IllegalMoveError:
        table, move = self.array[row], as_integer(action)
        if move is None:
            attempt = f"{reprlib.repr(action)}, which is not an integer"
        elif not 0 <= move < self.game.num_actions:
            attempt = f"{move}, which is not an action from 0 to {self.game.num_actions - 1}"
        else:
            attempt = f"{move} ({self.game.move_name(move)})"
        legal = self.game.list_moves(table["legal"])
        where = f" at table {row}" if len(self) > 1 else ""
        return IllegalMoveError(
            f"player_{table['turn']}{where} cannot play {attempt}; the legal moves are {legal}"
        )
