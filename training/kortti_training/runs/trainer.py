"""`train`: from a config to a finished run."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from kortti.core.errors import KorttiError
from kortti.policies.checkpoint import Checkpoint
from kortti.policies.network import NetworkPolicy
from kortti_training.evaluation.score import Score
from kortti_training.runs import plan
from kortti_training.runs import loop as training_loop
from kortti_training.config.keys import Config
from kortti_training.runs.errors import TrainingError
from kortti_training.runs.examiner import Examiner
from kortti_training.ppo.model import Hardware
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.reporter import Status
from kortti_training.runs.folder import RunFolder, default_folder
from kortti_training.runs.state import RunState


@dataclass(frozen=True)
class Result:
    folder: Path
    config: Config
    latest: Checkpoint
    """This rank's network at the end."""
    decisions: int
    seconds: float
    scores: dict[int, Score]
    """Those of `best` on fresh deals, by player count. Empty on ranks that do not write."""

    @property
    def best(self) -> Path:
        return RunFolder(self.folder).best


def train(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    opponents: Sequence[str | os.PathLike[str]] = (),
    resume: bool = False,
    on_status: Callable[[Status], None] = lambda status: None,
) -> Result:
    """Do what `kortti train` does. `settings` changes keys of the config, such as `ppo.epochs`."""
    request = plan.Request.read(config, settings or {}, opponents)
    folder = RunFolder(default_folder(request.path, resume) if out is None else Path(out))
    ranks = Ranks.from_environment()
    with ExitStack() as stack:
        stack.enter_context(_one_torch_thread())
        stack.enter_context(ranks.joined())
        # The writing rank may make its folder before another has looked for a free name.
        folder = RunFolder(Path(os.fsdecode(ranks.broadcast(os.fsencode(folder.path)))))
        state = _agreed_state(lambda: _open_run(request, folder, resume, ranks, stack), ranks)
        hardware = Hardware.chosen(state.config.device, state.config.precision, ranks.local_rank)
        try:
            training_loop.run(state, folder, hardware, ranks, on_status)
        except (TrainingError, OSError) as error:
            cause = f"cannot write: {error}" if isinstance(error, OSError) else error
            raise TrainingError(
                f"{cause}; whatever was last saved in {folder.path} is intact, "
                "and --resume goes on from there"
            ) from error
    best = NetworkPolicy(state.best.checkpoint(state.config), "best")
    scores = Examiner(state.config).final_scores(best) if ranks.writes else {}
    latest = state.latest
    checkpoint = latest.checkpoint(state.config)
    return Result(folder.path, state.config, checkpoint, latest.decisions, latest.seconds, scores)


def _open_run(
    request: plan.Request, folder: RunFolder, resume: bool, ranks: Ranks, stack: ExitStack
) -> RunState:
    """Check everything, and only then make and lock the folder."""

    def planned(stored: RunState | None) -> RunState:
        state = plan.resumed_run(request, stored, folder) if stored else plan.new_run(request)
        Hardware.chosen(state.config.device, state.config.precision, ranks.local_rank)
        return state

    folder.check(resume)
    fresh = None if folder.state.exists() else planned(None)
    stack.enter_context(folder.locked())
    folder.check(resume)  # Another process may have come and gone before the lock was ours.
    stored = folder.load()
    return planned(stored) if stored or not fresh else fresh


def _agreed_state(open_run: Callable[[], RunState], ranks: Ranks) -> RunState:
    """The writing rank's state, or its refusal, on every rank. The others need no folder."""
    if ranks.count == 1:
        return open_run()
    data, refusal = b"", ""
    if ranks.writes:
        try:
            data = open_run().to_bytes()
        except (KorttiError, OSError) as error:
            refusal = str(error)
    if refusal := ranks.broadcast(refusal.encode(errors="replace")).decode():
        raise KorttiError(refusal)
    return RunState.from_bytes(ranks.broadcast(data), "the writing rank's state")


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous)
