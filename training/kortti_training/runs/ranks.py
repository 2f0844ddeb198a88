"""The processes that train one model together. Alone, every operation here does nothing."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from kortti.core.compiled import Array
from kortti.core.errors import KorttiError
from kortti_training.runs.errors import TrainingError

_MEETING_SECONDS = 300
_PLACE = ("RANK", "WORLD_SIZE", "LOCAL_RANK")


def _number(variable: str) -> int:
    text = os.environ.get(variable, "0")
    if not text.isdecimal():
        raise KorttiError(f"the variable {variable} must be a whole number, not {text!r}")
    return int(text)


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Gloo puts its own source line before the reason, and general advice after it.
        reason = re.sub(r"^\[\S+\] |\. .*|\n.*", "", str(error), flags=re.DOTALL)
        raise TrainingError(f"lost contact with another rank ({reason})") from None


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1
    local_rank: int = 0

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
        if self.count == 1:
            yield
            return
        with _contact():
            dist.init_process_group("gloo", timeout=timedelta(seconds=_MEETING_SECONDS))
        try:
            yield
        finally:
            dist.destroy_process_group()

    def team(self, device: torch.device, timeout_seconds: float) -> "Team":
        """The group for training, whose timeout can be short because all have compiled by now."""
        if self.count == 1:
            return Team(self, None)
        if device.type == "cuda":
            torch.cuda.set_device(device)
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        with _contact():
            dist.barrier()
            timeout = timedelta(seconds=timeout_seconds)
            return Team(self, dist.new_group(timeout=timeout, backend=backend))

    def broadcast(self, data: bytes) -> bytes:
        """The writing rank's data."""
        if self.count == 1:
            return data
        with _contact():
            length = torch.tensor([len(data)])
            dist.broadcast(length, 0)
            buffer = bytearray(data if self.writes else int(length))
            if buffer:
                dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)


@dataclass(frozen=True)
class Team:
    ranks: Ranks
    group: "dist.ProcessGroup | None"

    def sum(self, tensor: Tensor) -> Tensor:
        if self.group is None:
            return tensor
        shared = tensor.cpu() if tensor.device.type == "mps" else tensor
        with _contact():
            dist.all_reduce(shared, group=self.group)
        return shared.to(tensor.device)

    def gather(self, array: Array) -> Array:
        """Arrays of one shape from every rank, stacked."""
        if self.group is None:
            return array[None]
        parts = [torch.from_numpy(np.empty_like(array)) for _ in range(self.ranks.count)]
        with _contact():
            dist.all_gather(parts, torch.from_numpy(array), group=self.group)
        return torch.stack(parts).numpy()
