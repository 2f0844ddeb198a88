"""The optimiser against PyTorch's own."""

import pytest
import torch

from kortti_training.ppo.optimiser import Optimiser
from training import stand_in

SHAPES = [(12, 7), (12,), (5, 12), (1, 5)]


def changes(muon, theirs, most):
    """How ten steps move the weights, by our optimiser and by theirs."""
    random = torch.Generator().manual_seed(0)
    tensors = [torch.zeros(shape, requires_grad=True) for shape in SHAPES]
    ours = Optimiser(torch.zeros(sum(t.numel() for t in tensors)), [SHAPES])
    optimisers = theirs(tensors)
    for _ in range(10):
        for tensor in tensors:
            tensor.grad = torch.randn(tensor.shape, generator=random)
        gradient = torch.cat([tensor.grad.flatten() for tensor in tensors])
        norm = ours.step(gradient, 0.01, most, muon, lambda job, *shares: list(map(job, *shares)))
        assert norm == pytest.approx(torch.nn.utils.clip_grad_norm_(tensors, most).item())
        for optimiser in optimisers:
            optimiser.step()
    return ours.vector, torch.cat([tensor.detach().flatten() for tensor in tensors])


def adam(tensors):
    return [torch.optim.Adam(tensors, 0.01, betas=(0.9, 0.99))]


@pytest.mark.parametrize("most", [1, 1000])
def test_adam_with_clipping(most):
    torch.testing.assert_close(*changes(False, adam, most), rtol=1e-4, atol=1e-6)


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs PyTorch 2.9")
def test_muon_for_matrices_and_adam_for_the_rest():
    def both(tensors):
        how = {"weight_decay": 0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}
        return [torch.optim.Muon(tensors[::2], 0.01, **how), *adam(tensors[1::2])]

    ours, theirs = changes(True, both, 1)
    assert (ours - theirs).norm() < 0.03 * theirs.norm()  # Theirs computes in bfloat16.
    assert (changes(False, both, 1)[0] - theirs).norm() > 0.3 * theirs.norm()


def test_muon_steps_alike_on_a_device():
    shapes = [(40, 17), (3,), (33, 70), (32, 32), (2, 2)]
    gradient = torch.randn(4021, generator=torch.Generator().manual_seed(0))

    def stepped(device):
        optimiser = Optimiser(torch.zeros(len(gradient)).to(device), [shapes])
        optimiser.step(gradient.to(device), 1, 1000, True, lambda job, *each: [*map(job, *each)])
        return optimiser.vector.cpu()

    with stand_in.StandIn():
        there = stepped(stand_in.DEVICE)
    torch.testing.assert_close(stepped("cpu"), there, rtol=1e-3, atol=1e-4)
