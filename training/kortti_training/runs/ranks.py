"""The processes that train one model together. Alone, every operation here does nothing."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.rendezvous import rendezvous

from kortti.compiling.compiled import Array
from kortti.support.errors import KorttiError
from kortti_training.ppo.threads import waiting_time
from kortti_training.runs.errors import TrainingError

T = TypeVar("T")

_MEETING = timedelta(seconds=300)
_RUNS = itertools.count()
_PLACE = ("RANK", "WORLD_SIZE", "LOCAL_RANK")


def _number(variable: str) -> int:
    text = os.environ.get(variable, "0")
    if not text.isdecimal():
        raise KorttiError(f"the variable {variable} must be a whole number, not {text!r}")
    return int(text)


@contextmanager
def _contact() -> Iterator[None]:
    try:
        with waiting_time:
            yield
    except RuntimeError as error:
        # Gloo puts its own source line before the reason, and general advice after it.
        reason = re.sub(r"^\[\S+\] |\. .*|\n.*", "", str(error), flags=re.DOTALL)
        raise TrainingError(f"lost contact with another rank ({reason})") from None


@cache
def _store() -> Any:
    return next(rendezvous("env://", timeout=_MEETING))[0]


@dataclass
class Ranks:
    rank: int = 0
    count: int = 1
    local_rank: int = 0
    _group: "dist.ProcessGroup | None" = None
    _has_nccl: bool = False
    _groups: ExitStack = field(default_factory=ExitStack)

    @staticmethod
    def from_environment() -> "Ranks":
        """As torchrun describes them."""
        if "RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
            return Ranks()
        for name in ("MASTER_ADDR", "MASTER_PORT"):
            if not os.environ.get(name):
                raise KorttiError(f"RANK and WORLD_SIZE are set but {name} is not: use torchrun")
        rank, count, local_rank, _ = map(_number, (*_PLACE, "MASTER_PORT"))
        if rank >= count:
            raise KorttiError(f"RANK must be less than WORLD_SIZE ({count}), not {rank}")
        return Ranks(rank, count, local_rank)

    @property
    def writes(self) -> bool:
        return self.rank == 0

    @contextmanager
    def joined(self) -> Iterator[None]:
        """In groups of its own, so that the script may have one too, or train again."""
        with ExitStack() as self._groups:
            if self.count > 1 and not dist.is_initialized():
                # The store outlives a run, and under torchrun also a restart.
                prefix = f"kortti/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{next(_RUNS)}"
                with _contact():
                    store = dist.PrefixStore(prefix, _store())  # type: ignore[attr-defined]
                    dist.init_process_group("gloo", None, _MEETING, self.count, self.rank, store)
                self._groups.callback(dist.destroy_process_group)
            self.wait_longer(0)
            yield

    def wait_longer(self, timeout_seconds: float) -> None:
        """Until training begins, ranks wait at least as long as compiling may take."""
        self._regroup("gloo", max(_MEETING, timedelta(seconds=timeout_seconds)))

    def _regroup(self, backend: str, timeout: timedelta) -> None:
        if self.count > 1:
            with _contact():
                self._group = dist.new_group(timeout=timeout, backend=backend)
            self._groups.callback(dist.destroy_process_group, self._group)

    def begin_training(self, device: torch.device, timeout_seconds: float) -> None:
        """From here on the timeout can be short, because all have compiled."""
        if self.count == 1:
            return
        # NCCL refuses ranks that share a GPU, and some builds of PyTorch lack it.
        has_own_gpu = device.type == "cuda" and device.index == self.local_rank
        self._has_nccl = bool(
            self.gather(np.array([has_own_gpu and dist.is_nccl_available()])).all()
        )
        if self._has_nccl:
            torch.cuda.set_device(device)
        backend = "cpu:gloo,cuda:nccl" if self._has_nccl else "gloo"
        self._regroup(backend, timedelta(seconds=timeout_seconds))

    def mean(self, tensor: Tensor) -> Tensor:
        if self.count == 1:
            return tensor
        shared = tensor if self._has_nccl else tensor.cpu()
        with _contact():
            dist.all_reduce(shared, group=self._group)
        return shared.to(tensor.device) / self.count

    def writers(self, tensor: Tensor) -> Tensor:
        """The writing rank's tensor, on the CPU unless this rank is alone."""
        if self.count > 1:
            with _contact():
                dist.broadcast(tensor := tensor.cpu().contiguous(), 0, group=self._group)
        return tensor

    def gather(self, array: Array) -> Array:
        """Arrays of one shape from every rank, stacked."""
        if self.count == 1:
            return array[None]
        parts = [torch.from_numpy(np.empty_like(array)) for _ in range(self.count)]
        with _contact():
            dist.all_gather(parts, torch.from_numpy(array), group=self._group)
        return torch.stack(parts).numpy()

    def first_bytes(self, data: bytes) -> bytes:
        """The data of the first rank that has any."""
        lengths = self.gather(np.array([len(data)]))[:, 0]
        if self.count == 1 or not lengths.any():
            return data
        source = int(lengths.nonzero()[0][0])
        buffer = bytearray(data if self.rank == source else int(lengths[source]))
        with _contact():
            dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source, group=self._group)
        return bytes(buffer)

    def first_of(self, text: str) -> str:
        return os.fsdecode(self.first_bytes(os.fsencode(text)))

    def together(self, step: Callable[[], T]) -> T:
        """Take a step on every rank. A refusal on any is a refusal on all."""
        try:
            result = step()
        except (KorttiError, OSError) as error:
            self.first_of(str(error))
            raise
        if refusal := self.first_of(""):
            raise KorttiError(refusal)
        return result
