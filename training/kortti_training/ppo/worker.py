"""One thread's share of an iteration: its own tables, experience and gradients."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array
from kortti.policies.base import Policy
from kortti.policies.encoding import by_features
from kortti.policies.loading import load_policy
from kortti.policies.network import NetworkPolicy
from kortti_training.config.keys import Config
from kortti_training.ppo.loss import DIAGNOSTICS, Minibatch, log_policy, ppo_loss
from kortti_training.ppo.model import FrozenModel, Model, padded
from kortti_training.ppo.rollout import Collector
from kortti_training.ppo.stopwatch import network_time

MEASURES = (*DIAGNOSTICS, "explained_variance")

_closely_padded = partial(padded, digits=5)  # Minibatches vary little in size.


def _opponent(spec: str, learner: Model) -> Policy:
    """A checkpoint runs on the learner's device and precision, which is faster than NumPy."""
    policy = load_policy(spec, learner.game)
    if not isinstance(policy, NetworkPolicy):
        return policy
    stored = policy.checkpoint
    return FrozenModel(Model(stored.game, stored.shape, stored.weights, learner.hardware))


class Worker:
    def __init__(self, config: Config, model: Model, tables: Array) -> None:
        self.collector = Collector(config, tables)
        self._config, self._model = config, model
        self._encoders = by_features(model.game).encoders
        self._fixed_opponents = [_opponent(spec, model) for spec in config.opponents.specs]

    def collect(
        self, learner: FrozenModel, snapshot: Policy | None, random: np.random.Generator
    ) -> int:
        """Play a deal at every table, and return the number of the learner's decisions."""
        settings, fixed = self._config.opponents, self._fixed_opponents
        for opponent in fixed:
            opponent.reseed(int(random.integers(1 << 63)))
        opponents = [(opponent, settings.share / len(fixed)) for opponent in fixed]
        if snapshot is not None:
            opponents.append((snapshot, settings.pool_share * (1 - settings.share * bool(fixed))))
        self._experience = self.collector.collect(learner, opponents, random)
        self._plan_minibatches(random)
        return len(self._experience.values)

    def _plan_minibatches(self, random: np.random.Generator) -> None:
        experience, settings = self._experience, self._config.ppo
        self._returns = experience.values + experience.advantages
        self._advantages = experience.advantages.copy()
        self._minibatches: list[list[Array]] = []
        self._explained = np.zeros(len(self._encoders))
        self._sums = torch.zeros(len(self._encoders), len(DIAGNOSTICS))
        self._steps = np.zeros(len(self._encoders))
        for expert in range(len(self._encoders)):
            rows = np.flatnonzero(experience.experts == expert)
            if len(rows) > 1:
                advantages = experience.advantages[rows]
                self._explained[expert] = 1 - advantages.var() / (self._returns[rows].var() + 1e-8)
                self._advantages[rows] = (advantages - advantages.mean()) / (
                    advantages.std() + 1e-6
                )
            self._minibatches.append(
                [
                    np.sort(part)  # Read in the order of memory.
                    for _ in range(settings.epochs)
                    for part in np.array_split(random.permutation(rows), settings.minibatches)
                ]
            )

    def gradient(self, step: int, entropy_weight: float) -> Tensor:
        """The gradient of the loss on this worker's minibatch for the given step."""
        model, experience = self._model, self._experience
        columns = (
            experience.choices,
            experience.log_probabilities,
            self._advantages,
            self._returns,
        )
        with network_time:
            vector = model.working_copy().requires_grad_()
            weights = model.named(vector)
        losses = []
        for expert, encoder in enumerate(self._encoders):
            rows = self._minibatches[expert][step]
            if not len(rows):
                continue
            inputs = encoder(experience.views, experience.candidates, rows, _closely_padded)
            batch = Minibatch(*(torch.from_numpy(c[rows]).to(vector.device) for c in columns))
            with network_time:
                logits, values = model.run(weights, encoder, inputs)
                log_p = log_policy(logits, inputs.owner[: len(inputs.cells)])
                loss, diagnostics = ppo_loss(log_p, values, batch, self._config.ppo, entropy_weight)
            losses.append(loss)
            self._sums[expert] += diagnostics.cpu()
            self._steps[expert] += 1
        if not losses:
            return torch.zeros_like(model.vector)
        with network_time:
            return torch.autograd.grad(losses, vector)[0].float()

    def measures(self) -> dict[str, float]:
        """This iteration's MEASURES, for each expert that had decisions."""
        return {
            f"{measure}/{encoder.name}": value
            for encoder, sums, steps, explained in zip(
                self._encoders, self._sums.numpy(), self._steps, self._explained, strict=True
            )
            if steps
            for measure, value in zip(MEASURES, [*(sums / steps), explained], strict=True)
        }
