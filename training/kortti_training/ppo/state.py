"""Everything that a run needs in order to go on, and its stored form.

No random generator is stored: each iteration derives its own from the seed and its number.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kortti.compiled import Array
from kortti.policies.checkpoint import Checkpoint
from kortti.tensor_file import TensorFormat
from kortti_training.ppo.config import Config
from kortti_training.ppo.config_file import Settings, settings_of, validated

FORMAT = TensorFormat("kortti run state", version=1, most_bytes=32 << 30)

Weights = dict[str, Array]


@dataclass(frozen=True)
class Snapshot:
    """The network at one moment of a run."""

    weights: Weights
    decisions: int = 0
    seconds: float = 0.0

    def checkpoint(self, config: Config, **facts: Any) -> Checkpoint:
        training = {
            "method": "masked PPO",
            "decisions": self.decisions,
            "seconds": round(self.seconds, 1),
            "config": config.model_dump(mode="json", exclude_none=True),
        }
        game, shape = config.played_game(), config.network.shape
        return Checkpoint(game, config.table_rules(), shape, self.weights, training | facts)


@dataclass
class RunState:
    config: Config
    file_settings: Settings
    """What the config file said, so that a later edit to it can be told from a flag."""
    latest: Snapshot
    best: Snapshot
    best_score: float | None = None
    pool: list[Snapshot] = field(default_factory=list)
    iteration: int = 0
    adam_steps: int = 0
    adam_mean: Weights = field(default_factory=dict)
    adam_square: Weights = field(default_factory=dict)
    tables: dict[str, Array] = field(default_factory=dict)
    """The tables of all ranks and threads, by field."""
    table_split: list[int] = field(default_factory=list)
    """The ranks, threads and tables a rank that they were made for."""
    event_sizes: dict[str, int] = field(default_factory=dict)
    """How long each TensorBoard file was at this save."""

    def to_bytes(self) -> bytes:
        snapshots = [self.latest, self.best, *self.pool]
        groups = {f"snapshot{index}": s.weights for index, s in enumerate(snapshots)}
        groups |= {name: getattr(self, name) for name in _TENSOR_GROUPS}
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        facts = {name: getattr(self, name) for name in _PLAIN_FACTS} | {
            "config": settings_of(self.config),
            "snapshots": [[s.decisions, s.seconds] for s in snapshots],
        }
        return FORMAT.to_bytes(tensors, facts)

    @classmethod
    def from_bytes(cls, data: bytes, source: object) -> "RunState":
        groups: dict[str, Weights] = {}
        for key, tensor in FORMAT.tensors(data, source).items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = np.array(tensor)
        facts = FORMAT.facts(data, source)
        latest, best, *pool = (
            Snapshot(groups[f"snapshot{index}"], decisions, seconds)
            for index, (decisions, seconds) in enumerate(facts["snapshots"])
        )
        rest: dict[str, Any] = {name: facts[name] for name in _PLAIN_FACTS}
        rest |= {name: groups.get(name, {}) for name in _TENSOR_GROUPS}
        return cls(validated(facts["config"], source), latest=latest, best=best, pool=pool, **rest)


_TENSOR_GROUPS = ("adam_mean", "adam_square", "tables")
_PLAIN_FACTS = (
    "file_settings",
    "best_score",
    "iteration",
    "adam_steps",
    "table_split",
    "event_sizes",
)
