"""Scoring policies against each other. Nothing here needs PyTorch."""

from kortti_training.evaluation.match import evaluate
from kortti_training.evaluation.score import Estimate, Score

__all__ = ["Estimate", "Score", "evaluate"]
