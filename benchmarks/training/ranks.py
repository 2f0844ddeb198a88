"""Two ranks of one thread against one such rank."""

from pathlib import Path

from benchmarks.training.runs import train
from kortti.policies.checkpoint import Checkpoint

ROUNDS = 3
# The writing rank evaluates alone, which would weigh too much in runs as short as these.
_NO_EXAMS = ("times=1", "games=8", "final_games=8", "sample_game=false")


def measure(scratch: Path, minutes: float) -> list[dict[str, float]]:
    """Decisions a second, with turns interleaved."""
    return [
        {str(ranks): _speed(scratch / f"ranks-{ranks}-{turn}", minutes, ranks) for ranks in (1, 2)}
        for turn in range(ROUNDS)
    ]


def _speed(folder: Path, minutes: float, ranks: int) -> float:
    settings = [f"--set=evaluation.{setting}" for setting in _NO_EXAMS]
    train(folder, "quickstart", "--threads=1", f"--minutes={minutes}", *settings, ranks=ranks)
    training = Checkpoint.load(folder / "latest.safetensors").training
    return training["decisions"] / training["seconds"]
