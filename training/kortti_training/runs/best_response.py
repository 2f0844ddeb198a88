"""Training one seat against frozen copies of a policy, to see how much can be won from it."""

import dataclasses
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kortti.engine.game import Game
from kortti.policies.loading import load_policy
from kortti.policies.spec import Spec
from kortti.support.errors import KorttiError
from kortti.support.files import typed_path
from kortti_training.config.files import Request
from kortti_training.config.settings import flattened, merged
from kortti_training.evaluation.match import Progress
from kortti_training.runs.folder import RunFolder, newest
from kortti_training.runs.reporter import Status
from kortti_training.runs.results import Result
from kortti_training.runs.trainer import run

_DEFAULTS = {
    "players": None,
    "minutes": 10,
    "opponents.share": 1.0,
    # A game with a network in every seat is slow, and evaluations come out of the budget.
    "evaluation.times": 2,
    "evaluation.games": 10_000,
    "evaluation.final_games": 100_000,
}


def train_best_response(
    game: Game,
    policy: str,
    out: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    on_status: Callable[[Status], None] = lambda status: None,
    on_match: Progress = lambda done, total: None,
) -> Result:
    """A run whose final score is the gain: a policy scores zero against copies of itself.

    The gain is a lower bound on what a perfect response would win.
    """
    target = {"game": game.id, "opponents.specs": [policy], "evaluation.against": policy}
    changes, name = flattened(settings or {}), f"exploit-{game.name}"
    for key in sorted(changes.keys() & target.keys()):
        raise KorttiError(f"{key} cannot be set in a best response: GAME and POLICY decide it")
    load_policy(policy, game, network=changes.get("opponents.networks"))
    folder = typed_path(out) if out is not None else newest(Path("runs", name))
    stored = RunFolder(folder).load() if resume else None
    if stored is None:
        spec = Spec.parse(policy)
        start = {"start_from": str(spec.network)} if spec.network and not spec.is_search else {}
        changes = merged(_DEFAULTS | start, changes)
    request = Request.for_game(game).changed(changes | target)
    if stored:
        then = [*stored.config.opponents.specs, stored.config.evaluation.against]
        now = request.changes["evaluation.against"]
        # A shipped agent that is replaced goes on under the name of its release.
        if then not in ([now] * 2, [re.sub(r"^pretrained-[0-9.]+", "pretrained", now)] * 2):
            raise KorttiError(f"the run in {folder} is not a best response to {policy}")
    return run(dataclasses.replace(request, name=name), out, resume, on_status, on_match)
