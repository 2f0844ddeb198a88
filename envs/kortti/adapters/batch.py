"""Many tables of one game, all stepped by one compiled call."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from kortti.adapters.spaces import states_of, zeros_and_ones
from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.bits import CACHE_LINE
from kortti.engine.game import Game
from kortti.engine.moves import legal_at
from kortti.engine.options import true_or_false, whole_number
from kortti.engine.registry import game_of
from kortti.engine.script import UNSCRIPTED
from kortti.engine.tables import Tables, allocating_tables
from kortti.engine.views import as_words, flattened, hands_at, new_observations, openings_at
from kortti.support.errors import KorttiError, NotResetError

MAX_THREADS = 256
_CACHE_BYTES = 16 << 20


class _FiveArrays(NamedTuple):
    observation: Array
    """int8 [num_envs, size], for the seat to move; or packed, uint8 [num_envs, size / 8]."""
    action_mask: Array
    """int8 [num_envs, actions]."""
    player: Array
    """int64 [num_envs]: the seat to move."""
    rewards: Array
    """float32 [num_envs, num_players]: the chips that the step moved."""
    done: Array
    """bool [num_envs]: the step ended an episode, and the observation is of the next."""


class Turn(_FiveArrays):
    """What every table shows after a call. The next call overwrites these arrays."""

    _histories: Callable[[], Array] | None = None
    _openings: Callable[[], Array] | None = None

    @cached_property
    def history(self) -> Array | None:
        """int8 [num_envs, length, 2], written when it is asked for. It is not one of the items."""
        return self._histories() if self._histories else None

    @property
    def opening(self) -> Array | None:
        """How the deal began, for the search of a game that it must replay."""
        return self._openings() if self._openings else vars(self).get("_opening")

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables, which hold every hand."""
        return {"history": self.history, "_opening": self.opening}


class BatchEnv:
    """Tables that restart by themselves. `threads` changes the speed and nothing else."""

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1024,
        num_players: int | None = None,
        skip_forced: bool = False,
        threads: int = 1,
        render_mode: None = None,
        *,
        history: bool = False,
        packed: bool = False,
        **house_rules: Any,
    ) -> None:
        if render_mode is not None:
            raise KorttiError("render_mode must be None for a batch; render a single env instead")
        self.game = game = game_of(game)
        self.rules = game.options.from_options(
            {"num_players": num_players, **house_rules},
            others=("num_envs", "skip_forced", "threads", "history", "packed"),
        )
        self.skip_forced = true_or_false("skip_forced", skip_forced)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.history = history = true_or_false("history", history)
        self.packed = true_or_false("packed", packed)
        self.single_observation_space = (
            spaces.Box(0, 255, (game.layout.packed_size,), np.uint8)
            if packed
            else zeros_and_ones(game.layout.size)
        )
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        with allocating_tables(game, num_envs, True):
            self.tables = Tables(game, self.rules, num_envs, journal=history)
            self.num_envs, self.num_players = len(self.tables), self.rules.num_players
            self._allocate()

    def _allocate(self) -> None:
        self._legal = legal_at(self.tables.array).copy()
        self._turn = Turn(
            new_observations(self.game, self.num_envs, self.packed),
            np.zeros((self.num_envs, self.game.num_actions), np.int8),
            np.zeros(self.num_envs, np.int64),
            np.zeros((self.num_envs, self.num_players), np.float32),
            np.zeros(self.num_envs, np.bool_),
        )
        histories = np.empty((self.num_envs, self.game.longest_deal, 2), np.int8)
        self._rows = rows = np.arange(self.num_envs)
        self._histories = histories if self.history else np.empty((self.num_envs, 0, 2), np.int8)
        self._outputs = as_words(self._turn.observation), *self._turn[1:], self._legal
        self._turn._histories = partial(self.tables.histories, rows, self._turn.player, histories)
        if not self.game.restores:
            self._turn._openings = partial(openings_at, self.tables.array, rows, self._turn.player)

    def __getstate__(self) -> dict[str, Any]:
        """Without the output arrays, which every call fills anew."""
        made = ("_legal", "_turn", "_rows", "_histories", "_outputs")
        return {k: v for k, v in self.__dict__.items() if k not in made}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._allocate()

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Turn:
        """Table `i` starts as an env reset with `seed * num_envs + i` and the same options."""
        self.tables.reset(seed, options)
        array, turn = self.tables.array, self._turn
        self._legal[:] = legal_at(array)
        turn.player[:] = array["turn"]
        turn.rewards[:] = 0
        turn.done[:] = False
        self.tables.engine.observe_all(array, turn.player, *self._outputs[:2])
        if self.history:
            self.tables.histories(self._rows, turn.player, self._histories)
        return self._new_turn()

    def step(self, actions: ArrayLike) -> Turn:
        """Make one move at every table, or none at all if any is illegal."""
        if not self.tables.started:
            raise NotResetError.before("step")
        moves = self.tables.checked_moves(actions, self._legal)
        arrays = (self.tables.array, moves, *self._outputs, self._histories)
        skip = flow.SKIP_ALL if self.skip_forced else flow.SKIP_NONE
        settings = (self.tables.script.cards, skip, _is_beyond_caches(self._turn.observation))
        if journal := self.tables.journal:
            journal.note(self._rows, moves, skip)
        if self.threads == 1:
            self.tables.engine.step_all(*settings, *arrays)
        else:
            _in_shares(partial(self.tables.engine.step_all, *settings), arrays, self.threads)
        if journal and len(restarted := np.flatnonzero(self._turn.done)):
            journal.begin(self.tables.array, restarted, UNSCRIPTED)
        self.tables.check_draws()
        return self._new_turn()

    def _new_turn(self) -> Turn:
        if self.history:
            vars(self._turn)["history"] = self._histories
        else:
            vars(self._turn).pop("history", None)
        return self._turn

    def unpack(self, observation: Any) -> Any:
        """Packed observations as the usual int8 ones. A tensor stays a tensor, on its device."""
        return flattened(self.game, observation)

    def hands(self) -> Array:
        """bool [num_envs, players, 52]: the true hands, from that of the seat to move."""
        if not self.tables.started:
            raise NotResetError.before("hands")
        return hands_at(self.tables.array, self.tables.array["turn"])

    def state(self) -> Array:
        """int8 [num_envs, size]: what `state()` of an AEC env gives, for each table."""
        if not self.tables.started:
            raise NotResetError.before("state")
        return states_of(self.tables)

    def close(self) -> None:
        """There is nothing to release: worker threads are shared, and sleep between steps."""


def _is_beyond_caches(rows: Array) -> bool:
    """Whether rows should, and can, be written straight to memory."""
    return rows.nbytes > _CACHE_BYTES and rows.shape[1] % CACHE_LINE == 0


def _in_shares(job: Callable[..., None], arrays: tuple[Array, ...], threads: int) -> None:
    """Give each thread, this one too, an equal share of the rows of all the arrays."""
    bounds = [len(arrays[0]) * share // threads for share in range(threads + 1)]
    own, *others = ([array[start:stop] for array in arrays] for start, stop in pairwise(bounds))
    helpers = [_workers(os.getpid(), threads - 1).submit(job, *share) for share in others]
    try:
        job(*own)
    finally:
        for helper in helpers:
            helper.result()


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """Keyed by process because threads do not survive a fork."""
    return ThreadPoolExecutor(count, thread_name_prefix="kortti")
