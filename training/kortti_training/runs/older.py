"""What only the run states and results of earlier format versions need."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from kortti.networks.architecture import Shape
from kortti.support.errors import KorttiError
from kortti_training.config.contents import Contents, shipped_contents
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings

EARLIER_DEFAULTS: dict[str, Any] = {
    "draws": False,
    "ppo.magnet": 0.0,
    "ppo.keep": 1.0,
    "ppo.rare_actions": 0.0,
}
"""How runs trained before these keys existed, in any game."""


def earlier_contents(settings: Settings, release: str) -> Contents:
    """Releases 0.1 and 0.2 stored no digests, but what `pretrained` stood for in them is known."""
    with suppress(KorttiError):  # A game that is not installed here has no shipped agent.
        return shipped_contents(Config.of(settings), f"pretrained-{release}")
    return {}


def current_facts(facts: dict[str, Any], config: Config) -> dict[str, Any]:
    """A state's facts, with those that its version did not write."""
    only_architecture = asdict(Shape(config.network.width, config.network.depth))
    from_2 = {"network": only_architecture, "evaluation_due": False, "retired_snapshots": []}
    from_3: dict[str, Any] = {"earlier_settings": {}, "has_graduated": False}
    if "contents" not in facts:
        release = "0.2" if "network" in facts else "0.1"
        from_3["contents"] = earlier_contents(config.settings(), release)
    unscored = {"evaluation_due": True} if facts.get("best_score") is None else {}
    return from_2 | from_3 | facts | unscored
