"""Training, evaluation and the command line of kortti."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kortti_training.evaluation import evaluate
    from kortti_training.ppo.config_file import load_config
    from kortti_training.ppo.errors import Interrupted, TrainingError
    from kortti_training.ppo.trainer import train

__all__ = ["Interrupted", "TrainingError", "evaluate", "load_config", "train"]

# Imported when first used: most need Numba, and `train` needs PyTorch.
_HOMES = {
    "Interrupted": "ppo.errors",
    "TrainingError": "ppo.errors",
    "evaluate": "evaluation",
    "load_config": "ppo.config_file",
    "train": "ppo.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kortti_training' has no attribute {name!r}")
    if name == "train":
        from kortti_training.extras import require_training

        require_training()
    return getattr(import_module(f"kortti_training.{_HOMES[name]}"), name)
