"""PPO's loss on one minibatch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array, kernel
from kortti_training.config.keys import Ppo

# Finite, so that an absent move has probability 0 and adds 0, not NaN, to the entropy.
_ABSENT = -1e30


class Minibatch(NamedTuple):
    choices: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


DIAGNOSTICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


@kernel()
def _cells(owner: Array, decisions: int, cells: Array) -> int:
    choice, most = 0, 0
    for index in range(len(owner)):
        choice = choice + 1 if index and owner[index] == owner[index - 1] else 0
        cells[index] = choice * decisions + owner[index]
        most = max(most, choice + 1)
    return most


def log_policy(logits: Tensor, owner: Array) -> Tensor:
    """Log-probabilities [choice, decision] from logits that lie end to end."""
    decisions, cells = int(owner[-1]) + 1, np.empty_like(owner)
    choices = _cells(owner, decisions, cells)
    grid = logits.new_full((choices * decisions,), _ABSENT)
    grid = grid.scatter(0, torch.from_numpy(cells).to(logits.device), logits)
    return grid.view(choices, decisions).log_softmax(dim=0)


def ppo_loss(
    log_p: Tensor, values: Tensor, batch: Minibatch, settings: Ppo, entropy_weight: float
) -> tuple[Tensor, Tensor]:
    """The loss, and the DIAGNOSTICS."""
    log_ratio = log_p.gather(0, batch.choices[None])[0] - batch.log_probabilities
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean()
    value_loss = torch.nn.functional.mse_loss(values, batch.returns)
    entropy = -(log_p.softmax(dim=0) * log_p).sum() / len(values)
    loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
    with torch.no_grad():
        approx_kl = (ratio - 1 - log_ratio).mean()
        clip_fraction = (ratio != clipped).float().mean()
        return loss, torch.stack((policy_loss, value_loss, entropy, approx_kl, clip_fraction))
