"""PPO's own learner, with examples in place of experience and another loss."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from kortti.policies.base import Policy
from kortti_training.imitation.examples import taught
from kortti_training.ppo.algorithm import Learner, chips_won
from kortti_training.ppo.experience import Batch, Decisions
from kortti_training.ppo.rollout import Collector

PPO_OF_LESSONS = {"learning_rate": 0.01, "magnet": 0.0, "epochs": 1, "keep": 1.0}
_VALUE_WEIGHT = 0.25


def imitation_loss(batch: Batch) -> Tensor:
    assert batch.guides is not None
    surprise = -(batch.guides.softmax(dim=1) * batch.log_probabilities).sum(dim=1).mean()
    has_value = batch.old_log_probabilities
    return surprise + _VALUE_WEIGHT * (has_value * (batch.values - batch.returns).square()).mean()


def lesson(
    learner: Learner,
    progress: float,
    teachers: Sequence[Policy],
    randoms: Sequence[np.random.Generator],
    over_ranks: Callable[[Tensor], Tensor],
) -> tuple[int, dict[str, float]]:
    """In place of `learner.iterate`: it plays itself, and learns what a teacher would have done."""
    player, settings = learner.model.player(), learner.settings.model_copy(update=PPO_OF_LESSONS)

    def examples(collector: Collector, teacher: Policy, random: np.random.Generator) -> Decisions:
        teacher.reseed(int(random.integers(1 << 63)))
        played = collector.collect([], random, player)
        return taught(played, teacher, settings.bare_share).as_decisions(player.reading)

    experience = learner.threads.map(examples, learner.collectors, teachers, randoms)
    pupil = Learner(learner.model, [], settings, learner.threads, imitation_loss, chips_won)
    return sum(map(len, experience)), pupil.learn(experience, progress, randoms, over_ranks)
