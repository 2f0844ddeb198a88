"""An array of tables of one game: what every adapter, match and trainer is built on."""

import reprlib
import secrets
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array, Kernels
from kortti.engine import flow
from kortti.engine.cards import MAX_ACTIONS
from kortti.engine.game import Game
from kortti.engine.journal import Journal
from kortti.engine.kernels import engine_for
from kortti.engine.log import write_histories
from kortti.engine.moves import first_illegal, legal_at
from kortti.engine.options import Rules, as_integer, is_integer, refuse
from kortti.engine.script import UNSCRIPTED, read_script
from kortti.engine.table import NOBODY
from kortti.engine.views import views_at
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.memory import allocating

_SEED_MASK = (1 << 64) - 1


def checked_seed(seed: Any) -> int:
    if not is_integer(seed) or seed < 0:
        raise refuse("seed", seed, "a whole number, 0 or more")
    return int(seed)


def allocating_tables(
    game: Game, num_envs: Any, history: bool, more_each: int = 0
) -> AbstractContextManager[None]:
    if not is_integer(num_envs) or num_envs < 1:
        raise refuse("num_envs", num_envs, "a whole number, 1 or more")
    # A table and its outputs, with as much again for what callers make of them.
    each = game.rules.TABLE.itemsize + game.layout.size + game.num_actions
    each += history * 2 * game.longest_deal
    return allocating(int(num_envs) * (2 * each + more_each), f"num_envs={num_envs}")


def in_last_deal(tables: Array) -> Array:
    return (tables["_is_last"] != 0) | (tables["deal"] + 1 == tables["deals_total"])


def deal_on(game: Game, tables: Array, rows: Array, script: Array = UNSCRIPTED.cards) -> None:
    """Go on to the next deal at some tables, or after a last one to a new episode."""
    is_last, deal = in_last_deal(tables)[rows], engine_for(game).deal
    deal(tables, rows[~is_last], script, flow.SAME_EPISODE)
    if len(ended := rows[is_last]):
        tables["episode"][ended] += 1
        deal(tables, ended, UNSCRIPTED.cards, NOBODY)


class Tables:
    """Tables that move when asked to, any subset at a time.

    `array` holds one record a table, with the fields of the game's `TABLE`. A table whose
    episode is over is not `in_play`, and waits for `restart`. With `journal`, the tables keep
    what a record of an episode needs.
    """

    def __init__(self, game: Game, rules: Rules, num_envs: int, *, journal: bool = False) -> None:
        with allocating_tables(game, num_envs, journal):
            self.array: Array = np.zeros(num_envs, game.rules.TABLE)
            self.journal = Journal(num_envs) if journal else None
        self.game, self.rules = game, rules
        self.script = UNSCRIPTED
        self.started = False
        rules.set_up(self.array)

    def __len__(self) -> int:
        return len(self.array)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Numba remembers every dtype object that it is given, so copies share the original.
        # Ray and joblib unpickle arrays as read-only views, so each is copied.
        self.array = self.array.view(self.game.rules.TABLE).copy()
        self.script = self.script._replace(cards=self.script.cards.copy())

    @cached_property
    def engine(self) -> Kernels:
        return engine_for(self.game)

    @property
    def in_play(self) -> Array:
        """A view of which tables wait for a move."""
        return self.array["_in_play"]

    def reset(
        self,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        seeds: Sequence[int | None] = (),
    ) -> None:
        """Begin an episode at every table, from `seeds[i]` or else `seed * len(self) + i`."""
        if seed is not None:
            seed = checked_seed(seed)
        elif not self.started:
            seed = secrets.randbits(64)
        self.script = read_script(options, self.game, self.rules)
        if seed is not None:
            first = np.uint64(seed * len(self) & _SEED_MASK)
            self._reseed(slice(None), first + np.arange(len(self), dtype=np.uint64))
        self.restart(np.arange(len(self)), seeds, scripted=True)

    def reset_each(self, seeds: Array) -> None:
        """Begin an unscripted episode at every table, each from its own 64-bit seed."""
        self.script = UNSCRIPTED
        self._reseed(slice(None), seeds)
        self.restart(np.arange(len(self)))

    def _reseed(self, rows: Array | slice, seeds: Array) -> None:
        self.array["seed"][rows] = seeds.astype(np.int64)
        self.array["episode"][rows] = -1

    def restart(
        self, rows: Array, seeds: Sequence[int | None] = (), scripted: bool = False
    ) -> None:
        """Go on to the next episode at some tables, or to the first of their entry in `seeds`."""
        if given := [seed & _SEED_MASK for seed in seeds if seed is not None]:
            self._reseed(rows[[seed is not None for seed in seeds]], np.array(given, np.uint64))
        script = self.script if scripted else UNSCRIPTED
        self.array["episode"][rows] += 1
        self.array["scripted_deals"][rows] = len(script.cards)
        self.engine.deal(self.array, rows, script.cards, script.dealer)
        self.started = True
        if self.journal:
            self.journal.begin(self.array, rows, script)
        self.check_draws()

    def look(self, rows: Array, history: bool = False) -> tuple[Array, Array]:
        """The views and legal moves of the seats on turn at some tables."""
        views = views_at(self.game, self.array, rows, self.array["turn"][rows], history)
        return views, legal_at(self.array, rows)

    def histories(self, rows: Array, observers: Array, out: Array | None = None) -> Array:
        """The moves of the current deal at some tables, as a seat at each has seen them."""
        if out is None:
            out = np.empty((len(rows), self.game.longest_deal, 2), np.int8)
        write_histories(self.array, rows, observers, out)
        return out

    def move(self, rows: Array, moves: Array, skip: int = flow.SKIP_NONE) -> None:
        """Make one move at each of some different tables, or none if any is illegal."""
        moves = self.checked_moves(moves, legal_at(self.array, rows), rows)
        if self.journal:
            self.journal.note(rows, moves, skip)
        self.engine.move(self.array, rows, self.script.cards, moves, skip)
        self.check_draws()

    def check_draws(self) -> None:
        """Only the play can tell whether a scripted card is in a stock that is refilled."""
        if self.script.has_draws and (number := self.array["_misdrawn"].max()):
            self.array["_misdrawn"] = 0
            raise KorttiError(f"the card of draw {number} was not in the stock: another was drawn")

    def checked_moves(self, given: Any, legal: Array, rows: Array | None = None) -> Array:
        """The moves as int64, once each is known to be in its set of `legal` moves."""
        try:
            moves = np.asarray(given)
        except ValueError:
            moves = np.asarray(given, dtype=object)
        if moves.shape != legal.shape[:1]:
            raise IllegalMoveError(
                f"actions must have shape {legal.shape[:1]}, one for each table, not {moves.shape}"
            )
        if given is moves and moves.dtype.kind in "iu":
            checked = np.ascontiguousarray(moves, np.int64)
        else:
            given = given if isinstance(given, list | tuple) else moves
            checked = self.as_moves(given, rows)
        index = first_illegal(legal, checked)
        if index >= 0:
            raise self.illegal_move(index if rows is None else int(rows[index]), given[index])
        return checked

    def as_moves(self, given: Any, rows: Array | None) -> Array:
        """A list or an array as int64, legal or not, once each is known to be an integer."""
        if isinstance(given, np.ndarray) and given.dtype.kind in "iu":
            return np.ascontiguousarray(given, np.int64)
        moves = []
        for index, each in enumerate(given):  # NumPy would turn a bool into an integer.
            if (move := as_integer(each)) is None:
                raise self.illegal_move(index if rows is None else int(rows[index]), each)
            moves.append(move if 0 <= move < MAX_ACTIONS else -1)
        return np.array(moves, np.int64)

    def illegal_move(self, row: int, action: Any) -> IllegalMoveError:
        table, move = self.array[row], as_integer(action)
        if move is None:
            attempt = f"{reprlib.repr(action)}, which is not an integer"
        elif not 0 <= move < self.game.num_actions:
            attempt = f"{move}, which is not an action from 0 to {self.game.num_actions - 1}"
        else:
            attempt = f"{move} ({self.game.move_name(move)})"
        legal = self.game.list_moves(legal_at(self.array, [row])[0])
        where = f" at table {row}" if len(self) > 1 else ""
        return IllegalMoveError(
            f"player_{table['turn']}{where} cannot play {attempt}; the legal moves are {legal}"
        )
