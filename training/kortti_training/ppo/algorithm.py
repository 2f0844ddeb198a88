"""PPO: an iteration collects one deal at every table, estimates advantages, updates and logs.

Each thread has tables and experience of its own, and its gradients are averaged with the others'
and with those of other ranks. PyTorch's own threads gain little on matrices this small.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from kortti.compiling.compiled import Array, kernel
from kortti.engine.cards import NUM_CARDS
from kortti.networks.architecture import ABSENT
from kortti_training.config.keys import Ppo
from kortti_training.ppo.experience import Batch, Decisions, Measures, Minibatch, send_ahead
from kortti_training.ppo.fused import Fused
from kortti_training.ppo.models import Model, Player
from kortti_training.ppo.rollout import Collector, Opponents
from kortti_training.ppo.threads import Threads, network_time


@dataclass
class Learner:
    model: Model
    collectors: Sequence[Collector]
    settings: Ppo
    threads: Threads
    loss: Callable[[Batch], Tensor]
    reward: Callable[[Decisions], Array]
    magnet: Model | None = None
    """A slow average of the weights."""
    merges_repeats: bool = False

    def iterate(
        self,
        progress: float,
        opponents: Sequence[Opponents],
        randoms: Sequence[np.random.Generator],
        over_ranks: Callable[[Tensor], Tensor],
    ) -> tuple[int, dict[str, float]]:
        """Returns the decisions made, and what there is to log."""
        learner, bare_share = self.model.player(), self.settings.bare_share
        collect = partial(Collector.collect, learner=learner, bare_share=bare_share)
        experience = self.threads.map(collect, self.collectors, opponents, randoms)
        return sum(map(len, experience)), self.learn(experience, progress, randoms, over_ranks)

    def learn(
        self,
        experience: Sequence[Decisions],
        progress: float,
        randoms: Sequence[np.random.Generator],
        over_ranks: Callable[[Tensor], Tensor],
    ) -> dict[str, float]:
        model, ppo, each_thread = self.model, self.settings, self.threads.map
        learning_rate = _between(ppo.learning_rate, ppo.final_learning_rate, progress)
        entropy_weight = _between(ppo.entropy, ppo.final_entropy, progress)
        logs = [Measures() for _ in experience]

        # Estimate.
        each_thread(self._estimate, experience, logs)
        if ppo.keep < 1:
            each_thread(partial(Decisions.thin, share=ppo.keep), experience, randoms)
        if self.merges_repeats:
            experience = each_thread(Decisions.merged, experience)
        if self.magnet:
            each_thread(partial(_consult, self.magnet.player()), experience)

        # Update.
        gradient_of = partial(self._gradient, progress=progress, entropy_weight=entropy_weight)
        for minibatches in zip(*each_thread(self._minibatches, experience, randoms), strict=True):
            gradients = each_thread(gradient_of, minibatches, logs, randoms)
            gradient = over_ranks(sum(gradients[1:], gradients[0]) / len(gradients))
            norm = model.step(
                gradient, learning_rate, ppo.max_gradient_norm, ppo.optimiser == "muon", each_thread
            )
            logs[0].add("gradient_norm", norm)

        # Log.
        schedules = {"learning_rate": learning_rate, "entropy_weight": entropy_weight}
        return logs[0].means() | schedules

    def _estimate(self, decisions: Decisions, log: Measures) -> None:
        """Advantages are standardised for each expert. Returns stay in units of the stake."""
        rewards = (self.reward(decisions) + decisions.beyond) / decisions.stakes
        values, advantages = decisions.values, decisions.advantages
        estimate_advantages(rewards, values, decisions.next, self.settings.gae_lambda, advantages)
        decisions.returns[:] = values + advantages
        for encoder, rows in zip(self.model.encoders, decisions.by_expert, strict=True):
            if len(rows) > 1:
                own, spread = advantages[rows], decisions.returns[rows].var() + 1e-8
                log.add(f"explained_variance/{encoder.name}", 1 - own.var() / spread)
                advantages[rows] = (own - own.mean()) / (own.std() + 1e-6)

    def _minibatches(
        self, decisions: Decisions, random: np.random.Generator
    ) -> list[list[Minibatch]]:
        """For every gradient step, one for each expert. Later epochs take them in another order."""
        model, count = self.model, self.settings.minibatches
        steps: list[list[Minibatch]] = [[] for _ in range(count)]
        for encoder, own in zip(model.encoders, decisions.by_expert, strict=True):
            if parts := min(count, len(own) // 2):  # Batch normalisation needs two rows.
                for step, rows in zip(
                    steps, np.array_split(random.permutation(own), parts), strict=False
                ):
                    step.append(Minibatch(model, encoder, decisions, np.sort(rows)))
        send_ahead([minibatch for step in steps for minibatch in step], model.hardware.device)
        return [steps[n] for _ in range(self.settings.epochs) for n in random.permutation(count)]

    @cached_property
    def _fused(self) -> Fused | None:
        fits = self.model.is_compiled and self.model.hardware.dtype == torch.float32
        return Fused(self.model) if fits and self.loss is ppo_loss else None

    def _gradient(
        self, step: list[Minibatch], log: Measures, random: np.random.Generator, **schedule: Any
    ) -> Tensor:
        if self._fused:
            return self._fused.gradient(step, log, self.settings, schedule["entropy_weight"])
        network, losses = self.model.trainable(), []
        for minibatch in step:
            given = minibatch.tensors()
            with network_time:
                read = minibatch.encoder, len(minibatch.rows), given["inputs"], *given["hands"]
                logits, values, luck = network.run(*read)
                guides, shares = (next(iter(given[n]), None) for n in ("guides", "shares"))
                actions, numbers = given["decided"]
                outputs = actions, numbers, logits, values, guides, shares, network.module
                batch = Batch(minibatch, *outputs, self.settings, log, random, **schedule)
                if luck is not None:  # What the hidden hands explain, whatever the move was.
                    losses.append(batch.mean(mse_loss(luck, batch.advantages, reduction="none")))
                    batch.advantages = batch.advantages - luck.detach()
                    batch.log("critic_loss", losses[-1])
                if given["lessons"]:
                    losses.append(network.belief_loss(*given["lessons"]))
                    batch.log("belief_loss", losses[-1])
                losses.append(self.loss(batch))
        return network.gradient(losses, self.settings.loss)


def _consult(magnet: Player, decisions: Decisions) -> None:
    decisions.guides = np.empty((len(decisions), decisions.game.num_actions), np.float32)
    for encoder, rows in zip(magnet.reading.encoders, decisions.by_expert, strict=True):
        if len(rows):
            seen = decisions.views, decisions.candidates
            decisions.guides[rows] = magnet._forward(encoder, *seen, rows)[0]


@kernel()
def estimate_advantages(
    rewards: Array, values: Array, next_rows: Array, gae_lambda: float, advantages: Array
) -> None:
    """GAE with γ = 1, along each seat's own decisions. A next row of -1 is the end of the deal."""
    for row in range(len(rewards) - 1, -1, -1):
        later = next_rows[row]
        to_come = values[later] + gae_lambda * advantages[later] if later >= 0 else 0.0
        advantages[row] = rewards[row] + to_come - values[row]


def ppo_loss(batch: Batch) -> Tensor:
    """The clipped policy loss, the value loss and the pull of the magnet, less the entropy."""
    clip, log_p = batch.settings.clip, batch.log_probabilities
    log_ratio = batch.chosen_log_probabilities - batch.old_log_probabilities
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - clip, 1 + clip)
    policy_loss = -batch.mean(torch.minimum(ratio * batch.advantages, clipped * batch.advantages))
    value_loss = batch.mean(mse_loss(batch.values, batch.returns, reduction="none"))
    entropy = -batch.mean(batch.probabilities * log_p)
    if batch.guides is not None:
        pull = batch.mean(batch.probabilities * (log_p - batch.guides.log_softmax(dim=1)))
        batch.log("magnet_kl", pull)
        policy_loss = policy_loss + batch.settings.magnet * pull
    batch.log("policy_loss", policy_loss)
    batch.log("value_loss", value_loss)
    batch.log("entropy", entropy)
    batch.log("approx_kl", batch.mean(ratio - 1 - log_ratio))
    batch.log("clip_fraction", batch.mean((ratio != clipped).float()))
    bonus = entropy
    if weight := batch.settings.rare_actions:  # Unlike the entropy's, its pull never dies away.
        is_offered = batch.logits[:, NUM_CARDS:] > ABSENT / 2
        total = log_p[:, NUM_CARDS:].where(is_offered, 0).sum(dim=1)
        bonus = bonus + weight * batch.mean(total / is_offered.sum(dim=1).clamp(min=1))
    return policy_loss + batch.settings.value_weight * value_loss - batch.entropy_weight * bonus


def chips_won(decisions: Decisions) -> Array:
    return decisions.chips


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
