"""Choosing the device and the precision, and keeping the process's own settings out of a run."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch

from kortti.support.errors import KorttiError
from kortti_training.ppo.models import Hardware
from kortti_training.runs.ranks import Ranks


def choose_hardware(wanted: str, precision: str, gains: bool, ranks: Ranks) -> Hardware:
    """All ranks must call this, and all get the same kind of device, or the same refusal.

    `gains` is whether the run would gain by a CPU's bfloat16.
    """
    kind = "cuda" if wanted == "auto" else wanted
    device, fault = _tried(kind, ranks.local_rank)
    if fault := ranks.first_of(fault):
        if wanted != "auto":
            raise KorttiError(f"device is {wanted!r}, but {fault}; set device=cpu to train without")
        if torch.cuda.is_available():
            warnings.warn(f"training on the CPU, because {fault}", stacklevel=2)
        device = torch.device("cpu")
    if precision == "auto":
        has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        in_bfloat16 = device.type == "cpu" and gains and has_bfloat16()
        precision = "bfloat16" if in_bfloat16 else "float32"
    return Hardware(device, getattr(torch, precision))


def _tried(kind: str, local_rank: int) -> tuple[torch.device, str]:
    """A device, and what is wrong with it. Ranks share the GPUs if there are too few."""
    if kind == "cpu":
        return torch.device("cpu"), ""
    if not (torch.cuda if kind == "cuda" else torch.backends.mps).is_available():
        return torch.device("cpu"), "PyTorch finds no such device here"
    device = torch.device(
        f"cuda:{local_rank % torch.cuda.device_count()}" if kind == "cuda" else kind
    )
    try:  # A GPU that is too old for this PyTorch, or full, fails only when it is used.
        square = torch.ones(256, 256, device=device)
        float((square @ square).relu().sum())
    except (RuntimeError, AssertionError) as error:
        return device, f"{device} does not work ({str(error).strip().partition(os.linesep)[0]})"
    return device, ""


@contextmanager
def usual_settings() -> Iterator[None]:
    """PyTorch's and NumPy's defaults and one thread, with the caller's own put back afterwards."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_num_threads(1)
        torch.set_default_dtype(torch.float32)
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for device in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device):
                stack.enter_context(torch.autocast(device, enabled=False))
        stack.enter_context(np.errstate(all="warn", under="ignore"))
        yield
