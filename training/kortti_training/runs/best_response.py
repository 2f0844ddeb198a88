"""Training one seat against frozen copies of a policy, to see how much can be won from it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kortti.core.errors import KorttiError
from kortti.core.game import Game
from kortti.policies.loading import load_policy
from kortti.policies.network import NetworkPolicy
from kortti_training.config.keys import Config
from kortti_training.config.files import (
    Settings,
    flattened,
    overridden,
    shipped_configs,
    with_absolute_paths,
)
from kortti_training.runs.reporter import Status
from kortti_training.runs.folder import RunFolder, default_folder
from kortti_training.runs.trainer import Result, train

_DEFAULTS = {
    "players": 4,
    "minutes": 10,
    "opponents.share": 1.0,
    # A game with a network in every seat is slow, and evaluations come out of the budget.
    "evaluation.times": 2,
    "evaluation.games": 10_000,
    "evaluation.final_games": 100_000,
}
# Steps that suit new weights would undo much of what a trained network knows.
_FINE_TUNING = {"ppo.learning_rate": 1e-3, "ppo.entropy": 0.02}


def train_best_response(
    game: Game,
    policy: str,
    out: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    on_status: Callable[[Status], None] = lambda status: None,
) -> Result:
    """A run whose final score is the gain: a policy scores zero against copies of itself.

    The gain is a lower bound on what a perfect response would win.
    """
    target = {"game": game.id, "opponents.specs": [policy], "evaluation.against": policy}
    changes = flattened(settings or {})
    for key in sorted(changes.keys() & target.keys()):
        raise KorttiError(f"{key} cannot be set in a best response: GAME and POLICY decide it")
    is_network = isinstance(load_policy(policy, game), NetworkPolicy)
    folder = RunFolder(Path(out) if out else default_folder(Path(f"exploit-{game.name}"), resume))
    stored = folder.load() if resume and folder.state.exists() else None
    if stored is None:
        start = {"start_from": policy, **_FINE_TUNING} if is_network else {}
        changes = overridden(_DEFAULTS | start, changes)
    elif not _responds_to(stored.config, with_absolute_paths(target, Path())):
        raise KorttiError(f"the run in {folder.path} is not a best response to {policy}")
    config = shipped_configs()[game.name]
    return train(config, folder.path, settings=changes | target, resume=resume, on_status=on_status)


def _responds_to(config: Config, target: Settings) -> bool:
    opponents = (config.opponents.specs, config.evaluation.against)
    return opponents == (target["opponents.specs"], target["evaluation.against"])
