"""A kortti game under some house rules as an OpenSpiel game, and its place in that registry."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pyspiel

from kortti.adapters.openspiel.observers import Observer, Recall
from kortti.adapters.openspiel.state import SpielState
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.options import Rules, hand_size_in
from kortti.engine.registry import game_and_rules_of, game_of
from kortti.kit import MatchRules
from kortti.support.errors import KorttiError

_MOST_CHIPS_A_DEAL = 1000  # OpenSpiel wants a bound, and games declare none.
_ONE_PLAYER = pyspiel.PrivateInfoType.SINGLE_PLAYER
# Classes outlive OpenSpiel's registry, which is torn down after the interpreter has gone.
_classes: dict[Game, type["SpielGame"]] = {}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """`game` and `rules` are kortti's, so it can stand wherever an env names a game."""

    game: ClassVar[Game]

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        game, options = self.game, _as_options(self.game, parameters)
        self.terminal_rewards = options.pop("terminal_rewards", False)
        self.rules = rules = game.options.from_options(options)
        most = float(_MOST_CHIPS_A_DEAL * rules.deals_total)
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=NUM_CARDS,
            num_players=rules.num_players,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0 if rules.zero_sum else None,
            max_game_length=game.longest_deal * rules.deals_total,
        )
        parameters = _as_parameters(rules) | {"terminal_rewards": self.terminal_rewards}
        super().__init__(_game_type(game, rules, self.terminal_rewards), info, parameters)
        self.blank = np.zeros(1, game.rules.TABLE)
        rules.set_up(self.blank)
        self.blank["scripted_deals"] = rules.deals_total

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.game, self.rules, self.terminal_rewards)

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def cards_dealt(self, deal: int) -> int:
        return self.rules.num_players * hand_size_in(self.rules, deal)

    def max_chance_nodes_in_history(self) -> int:
        draws = self.game.has_draws * len(self.blank["_draws"][0])
        return 1 + sum(self.cards_dealt(deal) + draws for deal in range(self.rules.deals_total))

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer | None:
        if isinstance(kind, Mapping):  # C++ leaves the kind out where it has none.
            kind, params = None, kind
        if params:
            raise KorttiError("the observers of kortti's games take no parameters")
        if kind and not (kind.public_info and kind.private_info == _ONE_PLAYER):
            return None
        return (
            Recall(self.game, self.rules) if kind and kind.perfect_recall else Observer(self.game)
        )


def _is_plain(field: "dataclasses.Field[Any]") -> bool:
    return isinstance(field.default, bool | int | float | str)


def _is_target(field: "dataclasses.Field[Any]") -> bool:
    """It is a number, with 0 for none."""
    return field is MatchRules.__dataclass_fields__["target"]


def _as_parameters(rules: Rules) -> dict[str, Any]:
    """OpenSpiel has no lists and no None, so those are text: `[3 2 1]` and the empty string."""
    parameters = {}
    for field in dataclasses.fields(rules):
        value = getattr(rules, field.name)
        if _is_target(field):
            value = value or 0
        elif not _is_plain(field):
            items = value if isinstance(value, tuple | list) else [value]
            value = "" if value is None else f"[{' '.join(map(str, items))}]"
        parameters["players" if field.name == "num_players" else field.name] = value
    return parameters


def _as_options(game: Game, parameters: Mapping[str, Any]) -> dict[str, Any]:
    options = {"num_players" if k == "players" else k: v for k, v in parameters.items()}
    for field in dataclasses.fields(game.options):
        if _is_target(field):
            options[field.name] = options.get(field.name) or None
        elif not _is_plain(field) and (text := options.pop(field.name, "")):
            words = re.findall(r"[^][\s,]+", text)
            items = [int(word) if re.fullmatch(r"-?[0-9]{1,18}", word) else word for word in words]
            takes_list = isinstance(field.default, tuple) or "tuple" in str(field.type)
            options[field.name] = items if takes_list or len(items) != 1 else items[0]
    return options


def _game_type(game: Game, rules: Rules, terminal_rewards: bool = False) -> Any:
    defaults = _as_parameters(game.options.from_options({})) | {"terminal_rewards": False}
    for field in dataclasses.fields(rules):
        if field.default is None and not _is_target(field):  # It may depend on the player count.
            defaults[field.name] = ""
    kinds = pyspiel.GameType
    return kinds(
        short_name=f"kortti_{game.name}",
        long_name=f"kortti: {game.title}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if rules.zero_sum else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL if terminal_rewards else kinds.RewardModel.REWARDS,
        max_num_players=max(game.options.seats),
        min_num_players=min(game.options.seats),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=defaults,
    )


def register(source: Any) -> str:
    """Register a game with OpenSpiel alone, and return its name there."""
    game = game_of(source)
    game_type = _game_type(game, game.options.from_options({}))
    _classes[game] = type("SpielGame", (SpielGame,), {"game": game})
    pyspiel.register_game(game_type, _classes[game])
    return game_type.short_name


def load_game(env: Any, rules: Rules | None = None, terminal_rewards: bool = False) -> SpielGame:
    """The OpenSpiel game with the rules of a kortti env."""
    game, of_env = game_and_rules_of(env, {})
    if game not in _classes:
        register(game)
    return _classes[game](_as_parameters(rules or of_env) | {"terminal_rewards": terminal_rewards})
