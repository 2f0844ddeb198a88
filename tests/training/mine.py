"""A user's own code. The variable SPOILT makes some of it fail."""

import os

import numpy as np
import torch
from torch import nn

from kortti_training import ppo_loss


def _unless_spoilt():
    if "SPOILT" in os.environ:
        raise KeyError("spoilt")


class Net(nn.Module):
    history = True

    def __init__(self, observation_size, num_actions, hiddenSize=8):
        super().__init__()
        self.first = nn.Linear(observation_size, hiddenSize)
        self.moves = nn.Embedding(num_actions + 1, hiddenSize, padding_idx=0)
        self.norm, self.dropout = nn.BatchNorm1d(hiddenSize), nn.Dropout(0.3)
        self.last = nn.Linear(hiddenSize, num_actions + 1)
        self.frozen = nn.Parameter(torch.ones(2), requires_grad=False)
        self.unused = nn.Linear(1, 1)
        nn.init.constant_(self.unused.bias, 0.5)

    def forward(self, observation, action_mask, history=None):
        types = (observation.dtype, action_mask.dtype, history.dtype)
        assert types == (torch.float32, torch.bool, torch.int64)
        assert self.training == torch.is_grad_enabled()
        hidden = self.first(observation) + self.moves(history[:, :60, 1] + 1).mean(dim=1)
        outputs = self.last(self.dropout(self.norm(hidden).relu()))
        return outputs[:, 1:], outputs[:, 0] * self.frozen[0]


class Lazy(nn.Module):
    def __init__(self, observation_size, num_actions):
        super().__init__()
        self.layer = nn.LazyLinear(num_actions + 1)

    def forward(self, observation, action_mask):
        outputs = self.layer(observation)
        return self.reshaped(outputs[:, 1:], outputs[:, 0])

    def reshaped(self, logits, value):
        return logits, value


class Column(Lazy):
    def reshaped(self, logits, value):
        return logits, value[:, None]


class Narrow(Lazy):
    def reshaped(self, logits, value):
        return logits[:, :52], value


class Single(Lazy):
    def reshaped(self, logits, value):
        return logits


class Failing(Lazy):
    def reshaped(self, logits, value):
        return 1 / 0 if self.training and torch.is_grad_enabled() else (logits, value)


class Detached(Lazy):
    def reshaped(self, logits, value):
        return logits.detach(), value.detach()


class NotANumber(Lazy):
    def reshaped(self, logits, value):
        return logits, value * float("nan")


class Silent(Lazy):
    def train(self, mode=True):
        super().train(mode)


class Moving(Lazy):
    """Gives its weights new storage, as `nn.GRU` does on CUDA."""

    def forward(self, observation, action_mask):
        for parameter in self.parameters():
            parameter.data = parameter.data.clone()
        return super().forward(observation, action_mask)


def failing_backward(batch):
    loss = ppo_loss(batch).exp()
    return loss.add_(1) if "SPOILT" in os.environ else loss


def noisy_loss(batch):
    _unless_spoilt()
    return ppo_loss(batch) + (batch.values * torch.randn_like(batch.values)).mean()


def loss_by_row(batch):
    return batch.values - batch.returns


def shaped(decisions):
    _unless_spoilt()
    return decisions.chips + 0.1 * decisions.done


def one_reward(decisions):
    return 1.0


def remembering(seen):
    _unless_spoilt()
    legal = np.flatnonzero(seen["action_mask"])
    return legal[(seen["history"][:, 0] >= 0).sum() % len(legal)]


remembering.history = True


def cheat(seen):
    return 52
