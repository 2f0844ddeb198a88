"""Any game as a PettingZoo AEC environment.

The env checks the order of calls and the actions itself: PettingZoo's wrappers would take
longer than the move does.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy import empty
from pettingzoo import AECEnv

from kortti.adapters.spaces import history_space, state_layout, states_of, zeros_and_ones
from kortti.compiling.compiled import Array, Record, for_arguments_like
from kortti.engine import flow
from kortti.engine.cards import MAX_ACTIONS
from kortti.engine.game import Game
from kortti.engine.kernels import ILLEGAL, OVER, PAID
from kortti.engine.options import as_integer, true_or_false
from kortti.engine.registry import game_of
from kortti.engine.tables import Tables
from kortti.engine.views import Observation, opening_at
from kortti.render import RENDER_MODES, checked_mode, checked_seat, render_table
from kortti.support.errors import IllegalMoveError, KorttiError, NotResetError

_BYTE = np.dtype(np.int8)  # Quicker to allocate by than the scalar type.


class CardGameEnv(AECEnv):  # type: ignore[misc]
    """One table. Options other than those named here are the game's house rules.

    `render` shows what `render_seat` may see, or all hands if that is None.
    """

    def __init__(
        self,
        game: Game | str,
        num_players: int | None = None,
        render_mode: str | None = None,
        skip_forced: bool = False,
        render_seat: int | None = None,
        *,
        history: bool = False,
        **house_rules: Any,
    ) -> None:
        self.game = game = game_of(game)
        self.rules = game.options.from_options(
            {"num_players": num_players, **house_rules},
            others=("render_mode", "render_seat", "skip_forced", "history"),
        )
        self.skip_forced = true_or_false("skip_forced", skip_forced)
        self.history = true_or_false("history", history)
        self.render_mode = checked_mode(render_mode)
        self.render_seat = checked_seat(render_seat, self.rules, "render_seat")
        self.metadata = {
            "name": game.id,
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.num_players)]
        self.action_spaces = {a: spaces.Discrete(game.num_actions) for a in self.possible_agents}
        self.observation_spaces = {agent: self._space() for agent in self.possible_agents}
        self.state_layout = state_layout(game.layout)
        self.state_space = zeros_and_ones(self.state_layout.size)
        self.tables = Tables(game, self.rules, 1)
        self.agents: list[str] = []
        self.actions: list[int] = []
        """The steps of this episode so far."""
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._no_rewards = dict.fromkeys(self.possible_agents, 0)
        self._chips_moved = np.zeros(self.rules.num_players, np.int64)
        self._previous: Record | None = None
        self._shapes = game.layout.size, game.num_actions, (game.longest_deal, 2)
        self._shows_openings = not game.restores

    def _space(self) -> spaces.Dict:
        parts: dict[str, Any] = {
            "observation": zeros_and_ones(self.game.layout.size),
            "action_mask": zeros_and_ones(self.game.num_actions),
        }
        if self.history:
            parts["history"] = history_space(self.game)
        return spaces.Dict(**parts)

    @cached_property
    def _step_one(self) -> Callable[..., int]:
        given = self.tables.array, self.tables.script.cards, 0, 0, self._chips_moved
        return for_arguments_like(self.tables.engine.step_one, *given)

    @cached_property
    def _observe_one(self) -> Callable[..., None]:
        outputs = (np.empty(shape, _BYTE) for shape in self._shapes)
        return for_arguments_like(self.tables.engine.observe_one, self.tables.array, 0, *outputs)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in self.__dict__.items() if k not in ("_step_one", "_observe_one")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._chips_moved = self._chips_moved.copy()  # It may have come back read-only.

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self.tables.reset(seed, options)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.tables.array["turn"][0]]
        self.actions = []
        self._openings: dict[int, tuple[int, Array]] = {}
        self._previous = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise NotResetError.before("step")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._leave(agent, action)
            return
        tables = self.tables
        previous = tables.array[0].copy() if self.render_mode else None
        move = action if type(action) is int else as_integer(action)
        skip = flow.SKIP_ALL if self.skip_forced else flow.SKIP_NONE
        turn = (
            self._step_one(tables.array, tables.script.cards, move, skip, self._chips_moved)
            if move is not None and 0 <= move < MAX_ACTIONS
            else ILLEGAL
        )
        if move is None or turn == ILLEGAL:
            raise tables.illegal_move(0, action)
        self.actions.append(move)
        self._previous = previous

        since_last_move = self._cumulative_rewards
        since_last_move[agent] = 0
        if turn >= PAID:
            turn -= PAID
            self.rewards = dict(zip(self.agents, self._chips_moved.tolist(), strict=True))
            for each, chips in self.rewards.items():
                since_last_move[each] += chips
        else:
            self.rewards = self._no_rewards.copy()

        if turn == OVER:
            self.terminations = dict.fromkeys(self.agents, True)
            turn = 0
        self.agent_selection = self.agents[turn]
        if tables.script.has_draws:
            tables.check_draws()
        if self.render_mode == "human":
            self.render()

    def _leave(self, agent: str, action: Any) -> None:
        if action is not None:
            raise IllegalMoveError(
                f"{agent} cannot play {action!r}: "
                "the episode is over, and the only legal move is None"
            )
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self._cumulative_rewards[agent]
        self.rewards = dict.fromkeys(self.agents, 0)
        # No deal goes on without one of its seats.
        self.truncations.update((each, True) for each in self.agents if not self.terminations[each])
        if self.agents:
            self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> Observation:
        if not self.tables.started:
            raise NotResetError.before("observe")
        seat = self._seats.get(agent)
        if seat is None:
            raise KorttiError(f"no agent {agent!r}; the agents are {', '.join(self._seats)}")
        (size, actions, events), seen = self._shapes, Observation()
        seen["observation"] = observation = empty(size, _BYTE)
        seen["action_mask"] = mask = empty(actions, _BYTE)
        seen.history = history = empty(events, _BYTE)
        self._observe_one(self.tables.array, seat, observation, mask, history)
        if self.history:
            seen["history"] = history
        if self._shows_openings:
            seen.opening = self._opening_for(seat)
        return seen

    def _opening_for(self, seat: int) -> Array:
        deal = self.tables.array["deal"].item()
        if self._openings.get(seat, (None,))[0] != deal:
            self._openings[seat] = deal, opening_at(self.tables.array, seat)
        return self._openings[seat][1]

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, int, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise NotResetError.before("last")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        if not self.tables.started:
            raise NotResetError.before("agent_iter")
        return self._agents_on_turn(max_iter)

    def _agents_on_turn(self, max_iter: int) -> Iterator[str]:
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Array:
        if not self.tables.started:
            raise NotResetError.before("state")
        return states_of(self.tables)[0]

    @property
    def chips(self) -> list[int]:
        """Every seat's balance."""
        return self.tables.array["chips"][0, : self.rules.num_players].tolist()

    def render(self) -> str | Array | None:
        if self.render_mode is None:
            warnings.warn("render() shows nothing without a render_mode", stacklevel=2)
            return None
        if not self.tables.started:
            raise NotResetError.before("render")
        table, mode, seat = self.tables.array[0], self.render_mode, self.render_seat
        return render_table(self.game, self.rules, table, mode, seat, previous=self._previous)

    def close(self) -> None:
        """There is no window or process to release."""
