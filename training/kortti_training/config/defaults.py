"""The defaults that depend on the game and the network. docs/training.md has the reasons."""

from contextlib import suppress
from typing import Any

from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.policies.loading import default_opponent
from kortti.support.errors import KorttiError
from kortti_training.config.settings import Settings, listed, nested
from kortti_training.config.typed import rules_from
from kortti_training.evaluation.exact import is_small

_OF_GENERAL: Settings = {
    "network.width": 32,
    "ppo.optimiser": "muon",
    "ppo.learning_rate": 0.012,
    "ppo.entropy": 0.04,
    "ppo.tables": 1024,
    "ppo.minibatches": 16,
    "ppo.gae_lambda": 0.6,
    "evaluation.times": 3,
}
_OF_A_SMALL_DUEL: Settings = {
    "draws": True,
    "precision": "float32",
    "ppo.tables": 8192,
    "ppo.minibatches": 1,
    "ppo.epochs": 2,
    "ppo.learning_rate": 0.012,
    "ppo.entropy": 0.1,
    "ppo.final_entropy": 0.01,
    "ppo.rare_actions": 0.3,
    "ppo.gae_lambda": 1.0,
    "ppo.magnet": 0.5,
    "opponents.pool_share": 0.0,
}
_OF_MATCHES: Settings = {"evaluation.games": 200, "evaluation.final_games": 2000}
_EARLIER_KINDS = ("features", "tells", "cards", "history")


def _tables(game: Game, given: dict[str, Any]) -> list[Rules]:
    with suppress(KorttiError, TypeError, ValueError, AttributeError):  # The config says what.
        return [rules_from(game, n, given.get("rules", {})) for n in listed(given["players"])]
    return []


def finds_repeats(kind: str, game: Game) -> bool:
    """Whether the learner looks for positions that repeat in a batch, to read each once."""
    return kind == "general" and is_small(game, game.options.from_options({}))


def defaults_for(game: Game, given: dict[str, Any]) -> dict[str, Any]:
    """By section, as `given` is. It has not been checked yet."""
    usual = "features" if game.features else "general"
    network = given.get("network")
    kind = str(network.get("kind", usual) if isinstance(network, dict) else usual).strip().lower()
    defaults: dict[str, Any] = {"network.kind": usual, "evaluation.against": default_opponent(game)}
    if kind == "general":
        defaults |= _OF_GENERAL
    tables, ppo = _tables(game, given), given.get("ppo")
    # A small game gains more by merging repeats, and a user's loss may not weight its rows.
    has_loss = isinstance(ppo, dict) and ppo.get("loss")
    if kind == "general" and not has_loss and not finds_repeats(kind, game):
        defaults["ppo.keep"] = 0.5
    if any(rules.is_open_ended for rules in tables):
        defaults |= _OF_MATCHES
    are_duels = [rules.num_players == 2 and is_small(game, rules) for rules in tables]
    opponents = given.get("opponents")
    is_self_play = not (isinstance(opponents, dict) and opponents.get("specs"))
    if kind not in _EARLIER_KINDS and is_self_play and tables and all(are_duels):
        defaults |= _OF_A_SMALL_DUEL
    return nested(defaults)
