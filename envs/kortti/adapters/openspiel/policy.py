"""OpenSpiel's bots, policies and agents in kortti's seats."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from inspect import isfunction
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import rl_agent, rl_environment

from kortti.adapters.determinized import determinize
from kortti.adapters.openspiel.game import SpielGame, load_game
from kortti.adapters.openspiel.state import SpielState
from kortti.compiling.compiled import Array
from kortti.engine.options import whole_number
from kortti.engine.views import pack, unpack
from kortti.policies.base import Policy
from kortti.support.errors import KorttiError


def state_from(
    observation: Mapping[str, Any], env: Any, seed: int | None = 0, player: int = 0
) -> SpielState:
    """A state at the position that the seat to move observes, with the unseen cards dealt anew.

    The observer is `player`. The state knows of no earlier deal, and ends with this one.
    """
    game = env if isinstance(env, SpielGame) else load_game(env)
    views, _, _ = pack(game.game, observation, history=True)
    sampled = determinize(observation, game, 1, seed)[0]
    if (players := int(views["players"][0])) != game.rules.num_players:
        raise KorttiError(f"this observation has {players} players, and {game} has not")
    table, player = sampled.tables.array, whole_number("player", player, 0, players - 1)
    hands = (
        table["_opening"]["hands"]
        if table["_opening"]["players"]
        else table["hands"] | table["played"]
    )
    state = game.new_initial_state()
    state.begin_at(table, tuple(hands[0, :players].tolist()), (player - sampled.observer) % players)
    return state


def _is_opaque(player: Any) -> bool:
    """Such a compiled bot does not tell its player, and its `step` crashes on another's turn."""
    return type(player) is pyspiel.Bot and player.provides_policy()


class SpielPolicy(Policy):
    """An OpenSpiel bot, policy or `rl_agent` as a kortti policy, for the rules of `env`.

    An agent is given the kind of tensor that its `rl_environment` had as `observation_type`.
    """

    history = True

    def __init__(self, player: Any, env: Any, observation_type: Any = None) -> None:
        super().__init__(env, type(player).__name__)
        if not hasattr(player, "step") and not hasattr(player, "action_probabilities"):
            raise KorttiError(f"{self.name} is no OpenSpiel bot, policy or agent")
        self.player, self.observation_type = player, observation_type
        self.spiel_game = env if isinstance(env, SpielGame) else load_game(env)
        last = self.spiel_game.num_players() - 1
        self._id = whole_number(f"the player id of {self.name}", self._own_id(), 0, last)
        self.reseed(None)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, views: Array, legal: Array) -> Array:
        seen = unpack(self.game, self._matched(views, legal), legal)
        rows = map(seen.row, range(len(legal)))
        seeds = iter(self._random.integers(1 << 63, size=len(legal)))
        moves = [self._ask(state_from(row, self.spiel_game, next(seeds), self._id)) for row in rows]
        return self._if_legal(np.array(moves, np.int64), legal)

    def _own_id(self) -> Any:
        """The player that it was made for, which it is in whichever seat it has."""
        player = self.player
        if _is_opaque(player):
            game, state = self.spiel_game, self.spiel_game.new_initial_state()
            while state.is_chance_node():
                state.apply_action(state.legal_actions()[0])
            for each in range(game.num_players()):
                with suppress(pyspiel.SpielError):
                    player.restart_at(turn := state_from(state.observe(), game, player=each))
                    if player.get_policy(turn):
                        return each
            raise KorttiError(f"this bot has no move as any player of {game}")
        own = getattr(player, "player_id", getattr(player, "_player_id", None))
        own = own() if callable(own) else own
        return getattr(player, "player_ids", [0])[0] if own is None else own

    def _ask(self, state: SpielState) -> int:
        player = self.player
        if isinstance(player, rl_agent.AbstractAgent):
            # NFSP has a mode, which it draws for each episode of training.
            is_nfsp = hasattr(player, "temp_mode_as")
            with (
                player.temp_mode_as(type(player.mode).AVERAGE_POLICY) if is_nfsp else nullcontext()
            ):
                return player.step(self._time_step(state), is_evaluation=True).action
        if hasattr(player, "step"):
            if _is_opaque(player) or isfunction(getattr(type(player), "restart_at", None)):
                player.restart_at(state)
            # The compiled search bots' own `step` lets go of the GIL, which these states need.
            is_compiled = type(player).__module__ == "pyspiel"
            return pyspiel.Bot.step(player, state) if is_compiled else player.step(state)
        actions, odds = zip(*player.action_probabilities(state).items(), strict=True)
        return self._random.choice(actions, p=np.divide(odds, sum(odds)))

    def _time_step(self, state: SpielState) -> Any:
        is_plain = self.observation_type == rl_environment.ObservationType.OBSERVATION
        tensor = state.observation_tensor() if is_plain else state.information_state_tensor()
        seats = state.num_players()  # An agent reads only its own entry.
        seen = {
            "info_state": [tensor] * seats,
            "legal_actions": [state.legal_actions()] * seats,
            "current_player": self._id,
            "serialized_state": pyspiel.serialize_game_and_state(self.spiel_game, state),
        }
        return rl_environment.TimeStep(seen, None, None, rl_environment.StepType.FIRST)
