"""What only the run states of earlier format versions need."""

from dataclasses import asdict
from typing import Any

from kortti.networks.architecture import Shape
from kortti_training.config.keys import Config

EARLIER_DEFAULTS: dict[str, Any] = {
    "draws": False,
    "ppo.magnet": 0.0,
    "ppo.keep": 1.0,
    "ppo.rare_actions": 0.0,
}
"""How runs trained before these keys existed, in any game."""


def current_facts(facts: dict[str, Any], config: Config) -> dict[str, Any]:
    """A state's facts, with those that its version did not write."""
    only_architecture = asdict(Shape(config.network.width, config.network.depth))
    from_2 = {"network": only_architecture, "evaluation_due": False, "retired_snapshots": []}
    from_3: dict[str, Any] = {"contents": {}, "earlier_settings": {}, "has_graduated": False}
    unscored = {"evaluation_due": True} if facts.get("best_score") is None else {}
    return from_2 | from_3 | facts | unscored
