"""The learner's multiply-adds a second, forward and backward, beside the core's peak."""

from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from benchmarks.markdown import table
from benchmarks.speed.arithmetic import multiply_adds, peak_and
from benchmarks.speed.timing import Effort, Work, ratios, rounded, with_spread
from kortti.engine.moves import as_mask
from kortti.networks.architecture import Shape, architecture_for
from kortti_training import load_config, ppo_loss
from kortti_training.ppo.algorithm import Learner, chips_won
from kortti_training.ppo.experience import Measures
from kortti_training.ppo.models import Hardware, Model, initial_weights
from kortti_training.ppo.rollout import Collector, fresh_tables
from kortti_training.ppo.threads import Threads

_CONFIGS = ("quickstart", "davoserjazz", "spades")
_READ_FEATURES = ("suit", "aside", "move")


def _workloads(name: str) -> tuple[list[Work], float, float]:
    """Acting, learning, and learning in PyTorch; and the multiply-adds of a decision in two."""
    config, random = load_config(name), np.random.default_rng(0)
    game, network = config.played_game(), config.network
    shape = Shape(network.width, network.depth, architecture_for(network.kind, game))
    weights = initial_weights(game, shape, random)
    model, tables = Model(game, shape, weights, Hardware()), config.table_counts(512)
    collector = Collector(model.reading, fresh_tables(game, tables, random), tables, {})
    seen = collector.collect([], random, player := model.player())
    seen.advantages[:] = random.standard_normal(len(seen))
    settings = config.ppo.model_copy(update={"minibatches": len(seen) // 1000, "epochs": 1})

    def act() -> int:
        for encoder, rows in zip(model.encoders, seen.by_expert, strict=True):
            player._forward(encoder, seen.views, seen.candidates, rows)
        return len(seen)

    def learning(loss: Callable[..., Any]) -> Work:
        learner = Learner(model, [], settings, Threads(1), loss, chips_won)
        steps = learner._minibatches(seen, random)

        def learn() -> int:
            for step in steps:
                learner._gradient(step, Measures(), random, progress=0, entropy_weight=0.01)
            return len(seen)

        return learn

    forward = backward = 0
    for encoder, rows in zip(model.encoders, seen.by_expert, strict=True):
        sizes = len(rows), int(as_mask(seen.candidates[rows], game.num_actions).sum())
        own = multiply_adds(weights, encoder.name, *sizes)
        # No slope goes back to a feature.
        first = {k: w for k, w in weights.items() if k.split(".")[1] in _READ_FEATURES}
        spared = multiply_adds(first, encoder.name, *sizes)
        spared += len(rows) * 2 * shape.width * encoder.context_size
        forward, backward = forward + own, backward + 2 * own - spared
    works = [act, learning(ppo_loss), learning(lambda batch: ppo_loss(batch))]
    return works, forward / len(seen), (forward + backward) / len(seen)


def share_of_peak(games: list[str], effort: Effort) -> str:
    rows = []
    for name in _CONFIGS:
        works, forward, both = _workloads(name)
        peak, (acts, learns, in_torch) = peak_and(works, effort)

        def share(speeds: list[float], each: float, peak: object = peak) -> str:
            return with_spread(ratios([100 * each * one for one in speeds], peak), ".0f", " %")

        backs = [1 / (1 / learn - 1 / act) for act, learn in zip(acts, learns, strict=True)]
        rows.append(
            [
                *(f"`{name}`", rounded(median(acts)), rounded(forward), share(acts, forward)),
                *(rounded(median(learns)), rounded(both), share(learns, both)),
                share(backs, both - forward),
                with_spread(ratios(learns, in_torch), ".1f", "×"),
            ]
        )
    header = ["Config", "Forward: decisions a second", "Multiply-adds each", "Of the peak"]
    header += ["Forward and backward", "Multiply-adds each", "Of the peak", "Backward alone"]
    return (
        f"{table([*header, 'Beside PyTorch'], rows)}\n\nThe times include making the inputs, and "
        "the multiply-adds leave out a belief head's. Backward alone is the difference of the two. "
        "PyTorch computes in float32."
    )
