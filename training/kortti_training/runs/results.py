"""What a run leaves for programs to read. Nothing here needs PyTorch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kortti.policies.checkpoint import Checkpoint
from kortti_training.config.keys import Config
from kortti_training.evaluation.score import Score

METRICS, RESULT = "metrics.csv", "result.json"
METRICS_COLUMNS = ("decisions", "seconds", "metric", "value")
RESULT_FORMAT, RESULT_VERSION = "kortti-result", 2


@dataclass(frozen=True)
class Result:
    folder: Path
    config: Config
    latest: Checkpoint
    """This rank's network at the end."""
    decisions: int
    seconds: float
    scores: dict[int, Score]
    """Those of `best` on fresh deals, by player count. Empty on ranks that do not write."""
    best_decisions: int = 0
    """What `best` was trained on. At 0 it is the untouched start."""
    contents: dict[str, str] = field(default_factory=dict)
    """Digests of the code and the checkpoints that made it, by spec."""
    earlier_settings: dict[str, list[Any]] = field(default_factory=dict)
    """The values that it was trained under before a resume changed them."""

    @property
    def best(self) -> Path:
        return self.folder / "best.safetensors"

    def to_dict(self) -> dict[str, Any]:
        """What `result.json` holds. `mean` and `ci95` are over the player counts."""
        means, margins = zip(*((s.mean, s.margin) for s in self.scores.values()), strict=True)
        # The counts share their seeds, so their errors are not taken to be independent.
        mean, margin = sum(means) / len(means), sum(margins) / len(margins)
        return {
            "format": RESULT_FORMAT,
            "version": RESULT_VERSION,
            "game": self.config.game,
            "seed": self.config.seed,
            "against": self.config.evaluation.against,
            "mean": mean,
            "ci95": [mean - margin, mean + margin],
            "scores": {str(players): score.to_dict() for players, score in self.scores.items()},
            "decisions": self.decisions,
            "seconds": self.seconds,
            "best_decisions": self.best_decisions,
            "folder": str(self.folder),
            "checkpoint": str(self.best),
            "settings": self.config.settings(),
            "earlier_settings": self.earlier_settings,
            "contents": self.contents,
        }
