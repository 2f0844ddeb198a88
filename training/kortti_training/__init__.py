"""Training and evaluation of kortti."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kortti_training.extras import require_training

if TYPE_CHECKING:
    from kortti_training.config.files import load_config
    from kortti_training.evaluation import evaluate
    from kortti_training.evaluation.benchmarks import benchmark
    from kortti_training.experiments.comparison import report
    from kortti_training.experiments.sweeping import sweep
    from kortti_training.imitation.imitating import imitate
    from kortti_training.ppo.algorithm import ppo_loss
    from kortti_training.runs.errors import Interrupted, TrainingError
    from kortti_training.runs.trainer import train

__all__ = [
    "Interrupted",
    "TrainingError",
    "benchmark",
    "evaluate",
    "imitate",
    "load_config",
    "ppo_loss",
    "report",
    "sweep",
    "train",
]

# Imported when first used: most need Numba, and some PyTorch.
_HOMES = {
    "Interrupted": "runs.errors",
    "TrainingError": "runs.errors",
    "benchmark": "evaluation.benchmarks",
    "evaluate": "evaluation",
    "imitate": "imitation.imitating",
    "load_config": "config.files",
    "ppo_loss": "ppo.algorithm",
    "report": "experiments.comparison",
    "sweep": "experiments.sweeping",
    "train": "runs.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kortti_training' has no attribute {name!r}")
    if name in ("imitate", "ppo_loss", "sweep", "train"):
        require_training()
    return getattr(import_module(f"kortti_training.{_HOMES[name]}"), name)
