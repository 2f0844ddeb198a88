"""Devices, and the settings of the process that calls `train`."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from kortti import KorttiError
from kortti_training import Interrupted, TrainingError, evaluate, train
from kortti_training.ppo.algorithm import Learner
from kortti_training.ppo.models import Hardware
from kortti_training.runs import hardware, trainer
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.training import Training
from training import stand_in
from training.helpers import CHECKPOINT, weights


def stopped_and_resumed(config, run, settings):
    def stop(status):
        if status.progress > 0.3:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Interrupted):
        train(config, run, settings=settings, on_status=stop)
    return train(config, run, resume=True)


def test_the_stand_in_refuses_what_a_gpu_would():
    with stand_in.StandIn():
        there = torch.ones(2).to(stand_in.DEVICE)
        assert (there + there).cpu().tolist() == [2, 2]
        with pytest.raises(RuntimeError, match="two devices"):
            there + torch.ones(2)
        with pytest.raises((RuntimeError, TypeError)):
            there.numpy()


@pytest.fixture
def device(monkeypatch):
    monkeypatch.setattr(trainer, "choose_hardware", lambda *_: Hardware(stand_in.DEVICE))
    monkeypatch.setattr(Training, "warm_up", lambda training: None)  # The stand-in is slow.
    with stand_in.StandIn() as mode:
        yield mode


BRIEF = {"rules.deals": [6], "decisions": 400, "evaluation.times": 1, "opponents.pool_share": 0}


def test_every_tensor_is_on_the_device_that_it_should_be(config, run, device):
    settings = {"network.kind": "history", "ppo.optimiser": "muon", "opponents.specs": CHECKPOINT}
    with pytest.warns(UserWarning, match="trained with"):
        result = stopped_and_resumed(config, run, BRIEF | settings | {"decisions": 700})
    assert result.decisions >= 700 and device.operations > 1000
    assert all(np.isfinite(tensor).all() for tensor in result.latest.weights.values())


@pytest.mark.parametrize(("epochs", "minibatches"), [(1, 1), (2, 6)])
def test_an_update_sends_its_data_once_and_waits_once(
    config, run, device, monkeypatch, epochs, minibatches
):
    estimate, iterate, counts = Learner._estimate, Learner.iterate, []

    def from_here(*args):
        device.uploads = device.downloads = 0
        estimate(*args)

    def to_here(*args):
        result = iterate(*args)
        counts.append((device.uploads, device.downloads))
        return result

    monkeypatch.setattr(Learner, "_estimate", from_here)
    monkeypatch.setattr(Learner, "iterate", to_here)
    train(
        config,
        run,
        settings=BRIEF | {"decisions": 1, "ppo": {"epochs": epochs, "minibatches": minibatches}},
    )
    assert counts == [(2, 1)]  # The floats and the integers, and then the measures.


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_run_on_cuda_resumes_and_learns(config, run):
    settings = {"device": "cuda", "decisions": 100_000, "network.width": 16, "threads": 2}
    settings |= {"ppo": {"tables": 128, "minibatches": 4, "learning_rate": 0.01}}
    stopped_and_resumed(config, run, settings)
    assert evaluate("davoserjazz", run / "latest.safetensors", "random", games=2000).mean > 15


@pytest.fixture
def gpus(monkeypatch):
    """Pretend that there are so many GPUs, which work unless they are given an error."""

    def pretend(count, error=None):
        ones = torch.ones

        def on_device(*size, device=None, **more):
            if error and device is not None and device.type == "cuda":
                raise error
            return ones(*size, **more)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch, "ones", on_device)

    return pretend


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA error: no kernel image is available\nCompile with..."),
        torch.cuda.OutOfMemoryError("CUDA out of memory"),
    ],
)
def test_auto_falls_back_from_a_gpu_that_fails_and_cuda_says_why(gpus, error):
    gpus(1, error)
    with pytest.warns(UserWarning, match="on the CPU, because cuda:0 does not work .CUDA"):
        assert hardware.choose_hardware("auto", "auto", False, Ranks()).device.type == "cpu"
    with pytest.raises(KorttiError, match=r"does not work \(CUDA[^\n]*\); set device=cpu"):
        hardware.choose_hardware("cuda", "auto", False, Ranks())


def test_ranks_share_too_few_gpus(gpus):
    gpus(2)
    chosen = [
        hardware.choose_hardware("auto", "auto", False, Ranks(local_rank=n)) for n in range(4)
    ]
    assert [each.device.index for each in chosen] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("local_rank", "has_nccl", "backend"),
    [(0, True, "cpu:gloo,cuda:nccl"), (0, False, "gloo"), (1, True, "gloo")],
)
def test_nccl_is_used_only_where_it_can_work(monkeypatch, local_rank, has_nccl, backend):
    asked = {}
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(torch.distributed, "new_group", lambda **how: asked.update(how))
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(Ranks, "gather", lambda ranks, array: np.stack([array, [True]]))
    Ranks(0, 2, local_rank).begin_training(torch.device("cuda", 0), 10)
    assert asked["backend"] == backend


def test_one_thread_drives_mps(config, run, monkeypatch):
    class Made(Exception):
        pass

    def stop(training, shares):
        raise Made(len(shares))

    monkeypatch.setattr(trainer, "choose_hardware", lambda *_: Hardware(torch.device("mps")))
    monkeypatch.setattr(Training, "_learner", stop)
    with pytest.raises(Made, match="1"):
        train(config, run, settings={"threads": 2})


@pytest.mark.parametrize(
    ("steps", "error", "kind"),
    [
        (0, torch.cuda.OutOfMemoryError("CUDA out of memory"), KorttiError),
        (8, torch.cuda.OutOfMemoryError("CUDA out of memory"), TrainingError),
        (8, RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"), TrainingError),
    ],
)
def test_a_gpu_that_runs_out_of_memory_gets_a_message(config, run, monkeypatch, steps, error, kind):
    gradient, left = Learner._gradient, iter(range(steps))

    def fill_up(*args, **schedule):
        if next(left, None) is None:
            raise error
        return gradient(*args, **schedule)

    monkeypatch.setattr(Learner, "_gradient", fill_up)
    with pytest.raises(kind, match=r"out of memory: raise ppo\.minibatches"):
        train(config, run)
    assert run.exists() == bool(steps)


BOTH_EXPERTS = {"rules.deals": [3, 6], "decisions": 900, "evaluation.times": 1}
BOTH_EXPERTS |= {"opponents.snapshot_every": 300}


@pytest.fixture(scope="module")
def usual_weights(config, tmp_path_factory):
    return weights(train(config, tmp_path_factory.mktemp("usual"), settings=BOTH_EXPERTS).latest)


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "setting",
    [
        lambda: torch.set_grad_enabled(False),
        torch.inference_mode,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
        lambda: np.errstate(all="raise"),
        doubles,
    ],
    ids=["no grad", "inference", "autocast", "default device", "NumPy errors", "doubles"],
)
def test_the_settings_of_the_process_do_not_matter(config, run, usual_weights, setting):
    with setting():
        had_grad = torch.is_grad_enabled()
        assert weights(train(config, run, settings=BOTH_EXPERTS).latest) == usual_weights
        assert torch.is_grad_enabled() == had_grad
