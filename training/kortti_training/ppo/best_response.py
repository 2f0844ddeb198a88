"""Training one seat against frozen copies of a policy, to see how much can be won from it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kortti.game import Game
from kortti.games.options import Rules
from kortti.policies.loading import load_policy
from kortti.policies.network import NetworkPolicy
from kortti_training.ppo.config_file import flattened, overridden, shipped_configs
from kortti_training.ppo.reporter import Status
from kortti_training.ppo.run_folder import default_folder
from kortti_training.ppo.trainer import Result, train

# Steps that suit new weights would undo much of what a trained network knows.
_FINE_TUNING = {"ppo.learning_rate": 1e-3, "ppo.entropy": 0.02}


def train_best_response(
    game: Game,
    rules: Rules,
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
    against_policy: dict[str, Any] = {
        "players": rules.num_players,
        "opponents.specs": [policy],
        "opponents.share": 1.0,
        "evaluation.against": policy,
        **flattened({"rules": rules.house_rules()}),
    }
    if not resume:
        against_policy["minutes"] = 10
    if isinstance(load_policy(policy, game), NetworkPolicy):
        against_policy |= {"start_from": policy, **_FINE_TUNING}
    return train(
        shipped_configs()[game.name],
        out or default_folder(Path(f"exploit-{game.name}"), resume),
        settings=overridden(against_policy, flattened(settings or {})),
        resume=resume,
        on_status=on_status,
    )
