"""A user's loss and reward, with their answers checked and their errors named."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from kortti.compiling.compiled import Array
from kortti.support.errors import OwnCodeError
from kortti.support.own_code import blamed, load_named
from kortti_training.ppo.algorithm import chips_won, ppo_loss
from kortti_training.ppo.experience import Batch, Decisions
from kortti_training.ppo.threads import own_code


def named_loss(spec: str | None) -> Callable[[Batch], Tensor]:
    if spec is None:
        return ppo_loss
    function = load_named(spec)

    def loss(batch: Batch) -> Tensor:
        with torch.no_grad():
            ppo_loss(batch)  # For its measures.
        with own_code, blamed(spec):
            torch.manual_seed(int(batch.random.integers(1 << 63)))
            result = function(batch)
        if not isinstance(result, Tensor) or result.numel() != 1 or not result.requires_grad:
            found = (
                f"shape {list(result.shape)}"
                if isinstance(result, Tensor)
                else type(result).__name__
            )
            raise OwnCodeError(
                f"{spec} must return one number, as a tensor that depends on the network's "
                f"outputs; it gave {found}"
            )
        return result.reshape(())

    return loss


def named_reward(spec: str | None) -> Callable[[Decisions], Array]:
    if spec is None:
        return chips_won
    function = load_named(spec)

    def reward(decisions: Decisions) -> Array:
        if not len(decisions):
            return decisions.chips
        given = copy.copy(decisions)
        given.next = decisions.next.copy()  # Compiled code indexes by the original.
        with own_code, blamed(spec):
            rewards = np.asarray(function(given), np.float64)
        if rewards.shape != (len(decisions),):
            raise OwnCodeError(
                f"{spec} must return a number for each of the {len(decisions)} decisions, "
                f"not an array of shape {list(rewards.shape)}"
            )
        if not np.isfinite(rewards).all():
            raise OwnCodeError(f"{spec} gave a reward that is not finite")
        return rewards

    return reward
