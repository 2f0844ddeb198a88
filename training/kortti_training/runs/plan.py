"""From a config, flags and perhaps an earlier run, to the state that training starts from.

Whatever can be wrong with the user's input is found here, before any folder is made.
"""

import dataclasses
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kortti.core.errors import KorttiError
from kortti.core.memory import require_memory
from kortti.policies.architecture import Shape
from kortti.policies.loading import load_policy
from kortti.policies.network import NetworkPolicy
from kortti_training.config.keys import Config
from kortti_training.config.files import (
    Settings,
    find_config,
    flattened,
    overridden,
    read_settings,
    settings_of,
    validated,
    with_absolute_paths,
)
from kortti_training.ppo.model import initial_weights
from kortti_training.ppo.pool import thinned
from kortti_training.runs.folder import RunFolder
from kortti_training.runs.state import RunState, Snapshot
from kortti_training.seeds import Purpose, generator

_FIXED_FOR_A_RUN = ("game", "players", "rules", "seed", "network")
# Generous estimates: a decision's stored view, and its activations for each unit of width.
_DECISIONS_A_DEAL, _BYTES_A_DECISION, _BYTES_A_UNIT = 50, 1000, 200
# A save holds each weight three times. Beside the pool are latest, best and Adam's two moments.
_BYTES_A_WEIGHT, _OTHER_COPIES = 12, 4


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    path: Path
    file_settings: Settings
    changes: Settings
    more_opponents: list[str]

    @staticmethod
    def read(
        source: str | os.PathLike[str], changes: Mapping[str, Any], opponents: Sequence[Any]
    ) -> "Request":
        path, key = find_config(source), "opponents.specs"
        if isinstance(opponents, str | os.PathLike):
            opponents = [opponents]
        return Request(
            path,
            read_settings(path),
            with_absolute_paths(flattened(changes), Path()),
            with_absolute_paths({key: list(opponents)}, Path())[key],
        )

    def config(self, base: Settings | None = None) -> Config:
        settings = overridden(self.file_settings if base is None else base, self.changes)
        config = validated(settings, self.path)
        specs = config.opponents.specs
        added = [spec for spec in self.more_opponents if spec not in specs]
        return validated(settings | {"opponents.specs": specs + added}, self.path)


def new_run(request: Request) -> RunState:
    config = request.config()
    game = config.played_game()
    if config.start_from is None:
        _check(config)
        random = generator(config.seed, Purpose.WEIGHTS)
        weights = initial_weights(game, config.network.shape, random)
    else:
        start = load_policy(config.start_from, game)
        if not isinstance(start, NetworkPolicy):
            raise KorttiError(f"start_from must be a checkpoint, not {config.start_from!r}")
        config = _with_shape(config, start.checkpoint.shape)
        _check(config)
        weights = start.checkpoint.weights
    return RunState(config, _storable(request.file_settings), Snapshot(weights), Snapshot(weights))


def resumed_run(request: Request, state: RunState, folder: RunFolder) -> RunState:
    """The run's own settings hold, but for flags and for what was edited in the config file."""
    stored = settings_of(state.config)
    if folder.config.exists() and request.path.samefile(folder.config):
        config = request.config()
    else:
        now, then = _storable(request.file_settings), state.file_settings
        edited = {key: value for key, value in now.items() if then.get(key) != value}
        kept = {key: value for key, value in stored.items() if key in now or key not in then}
        config = request.config(overridden(kept, edited))
        state.file_settings = now
    if state.config.start_from:  # As at the start, so that the same command resumes the run.
        config = _with_shape(config, state.config.network.shape)
    for name in _FIXED_FOR_A_RUN:
        old, new = (c.model_dump()[name] for c in (state.config, config))
        if old != new:
            raise KorttiError(
                f"the run in {folder.path} has {name} = {old}, which --resume cannot change to "
                f"{new}; to build on it, begin a new run with --start-from {folder.latest}"
            )
    _check(config)
    yardsticks = {(c.evaluation.against, c.evaluation.games) for c in (state.config, config)}
    if len(yardsticks) > 1:
        state.best_score = None
    if config.ppo.player_weights != state.config.ppo.player_weights:
        state.tables, state.table_split = {}, []
    state.config, state.pool = config, thinned(state.pool, config.opponents.pool_size)
    return state


def _with_shape(config: Config, shape: Shape) -> Config:
    network = flattened({"network": {"width": shape.width, "depth": shape.depth}})
    return validated(settings_of(config) | network, config.start_from)


def _storable(settings: Settings) -> Settings:
    return json.loads(json.dumps(settings, default=str))


def _check(config: Config) -> None:
    for spec in (*config.opponents.specs, config.evaluation.against):
        for rules in config.table_rules():
            load_policy(spec, config.played_game(), rules=rules)
    ppo, network = config.ppo, config.network
    activations = _BYTES_A_UNIT * network.width * (network.depth + 1) // ppo.minibatches
    require_memory(
        ppo.tables * _DECISIONS_A_DEAL * (_BYTES_A_DECISION + activations),
        f"ppo.tables = {ppo.tables} in {ppo.minibatches} minibatches of this network",
    )
    weights = sum(map(math.prod, network.shape.of_game(config.played_game()).values()))
    pool_size = config.opponents.pool_size
    require_memory(
        weights * _BYTES_A_WEIGHT * (pool_size + _OTHER_COPIES),
        f"opponents.pool_size = {pool_size} snapshots of this network",
    )
