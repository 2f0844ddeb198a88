"""`train`: from a config to a finished run."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kortti.networks.ahead import compile_beside
from kortti.networks.network import NetworkPolicy
from kortti.support.errors import KorttiError
from kortti.support.files import typed_path
from kortti_training.config.files import STATE, Request
from kortti_training.evaluation.match import Progress
from kortti_training.ppo.models import Hardware
from kortti_training.runs import plan
from kortti_training.runs.errors import Interrupted, NotFinite, TrainingError
from kortti_training.runs.folder import FolderLost, RunFolder, new_folder, newest
from kortti_training.runs.hardware import choose_hardware, usual_settings
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.reporter import Examiner, Log, Reporter, Status, crossed
from kortti_training.runs.results import RESULT, Result
from kortti_training.runs.signals import Abandoned, Signals, abandon
from kortti_training.runs.state import RunState
from kortti_training.runs.training import Training


def train(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    opponents: Sequence[str | os.PathLike[str]] = (),
    resume: bool = False,
    on_status: Callable[[Status], None] = lambda status: None,
    on_match: Progress = lambda done, total: None,
) -> Result:
    """Do what `kortti train` does. `settings` changes keys of the config, such as `ppo.epochs`.

    `on_status` is called after every iteration, and `on_match` during the final match.
    """
    request = Request.read(config, (out or config) if resume else None)
    return run(request.changed(settings, opponents), out, resume, on_status, on_match)


def run(
    request: Request,
    out: str | os.PathLike[str] | None,
    resume: bool,
    on_status: Callable[[Status], None],
    on_match: Progress,
) -> Result:
    with ExitStack() as stack:
        return _Run(request, out, resume, stack).finish(on_status, on_match)


class _Run:
    """The course of a run, the same on every rank.

    Making it finds what is wrong with the input, or with any rank, before anything is written.
    """

    def __init__(
        self, request: Request, out: str | os.PathLike[str] | None, resume: bool, stack: ExitStack
    ) -> None:
        self._ranks = ranks = Ranks.from_environment()
        path, default = None if out is None else typed_path(out), Path("runs", request.name)
        if resume and path is None:
            path = request.run_folder or newest(default)
        stack.enter_context(usual_settings())
        stack.enter_context(ranks.joined())
        self._folder = folder = RunFolder(path or default)
        is_stored = ranks.writes and resume and (folder.path / STATE).exists()

        def planned() -> RunState | None:
            request.load_game()
            if not ranks.writes:
                return None
            if path is not None:
                folder.check(resume)
            if is_stored:
                stack.enter_context(folder.held())
            if is_stored and (stored := folder.load()):
                return plan.resumed_run(request, stored, folder.path)
            return plan.new_run(request)

        def claim() -> None:
            if ranks.writes and not is_stored:
                self._folder = RunFolder(path or new_folder(default))
                stack.enter_context(self._folder.held())
                self._folder.check(resume=False)  # Another process may have come and gone.

        state = ranks.together(planned)
        shared = ranks.first_bytes(state.to_bytes() if state and ranks.count > 1 else b"")
        self._state = state or RunState.from_bytes(shared, "the writing rank's state")
        config = self._state.config
        ranks.wait_longer(config.rank_timeout_seconds)
        hardware = choose_hardware(config.device, config.precision, config.gains_by_bfloat16, ranks)
        with _out_of_memory_as(KorttiError):
            self._training, self._examiner = ranks.together(lambda: self._ready(hardware, stack))
        ranks.together(claim)
        claimed = ranks.first_of(str(self._folder.path))
        if not ranks.writes:
            self._folder = RunFolder(Path(claimed))

    def _ready(self, hardware: Hardware, stack: ExitStack) -> tuple[Training, Examiner]:
        config = self._state.config
        shape = self._state.shape
        if config.threads > 1 and config.network.is_compiled:
            compile_beside(config.played_game(), shape.architecture, "kortti_training.runs.ahead")
        training = Training(self._state, hardware, self._ranks, stack)
        training.warm_up()
        return training, Examiner(config)

    def finish(self, on_status: Callable[[Status], None], on_match: Progress) -> Result:
        state, folder, writes, scores = self._state, self._folder, self._ranks.writes, {}
        with Signals() as signals:
            with self._saved_whatever_happens(), ExitStack() as stack:
                stop = self._loop(self._reporter(stack, on_status) if writes else None, signals)
            if writes and not stop:
                best = NetworkPolicy(state.checkpoint(state.best), "best", self._training.own_class)
                self._training.seed_torch(2)
                with suppress(Abandoned), signals.reacting(abandon):
                    scores = self._examiner.final_scores(best, on_match)
        if stop := stop or signals.caught:
            raise Interrupted.by(stop, folder.path)
        result = Result(
            folder.path,
            state.config,
            state.checkpoint(state.latest),
            state.latest.decisions,
            state.latest.seconds,
            scores,
            state.best.decisions,
            state.contents,
            state.earlier_settings,
        )
        if writes:
            stored = replace(result, folder=Path()).to_dict()  # The folder may be moved.
            folder.write(RESULT, json.dumps(stored, indent=2).encode() + b"\n")
        return result

    def _reporter(self, stack: ExitStack, on_status: Callable[[Status], None]) -> Reporter:
        state, folder = self._state, self._folder
        folder.roll_back_to(state)
        folder.write(STATE, state.to_bytes())  # A log without a state is not a run.
        if state.budget_spent() < 1:
            (folder.path / RESULT).unlink(missing_ok=True)
        log = stack.enter_context(Log(folder.path, state))
        state.event_sizes[log.path.name] = 0
        self._save()  # Now the state knows the new log as its own.
        return Reporter(self._training, self._examiner, log, on_status)

    def _loop(self, reporter: Reporter | None, signals: Signals) -> int:
        """Iterate, evaluate and save. Returns the signal that stopped the run early, or 0."""
        training, ranks, state = self._training, self._ranks, self._state
        config = state.config

        def evaluate_if_due() -> None:
            if reporter and state.evaluation_due:
                with suppress(Abandoned):  # It stays due, and a resumed run begins with it.
                    with signals.reacting(abandon):
                        keep = reporter.examine(is_last=state.budget_spent() == 1)
                    keep()

        evaluate_if_due()
        ranks.begin_training(training.learner.model.hardware.device, config.rank_timeout_seconds)
        if reporter:
            reporter.restart_clock()
        saved_at, clock_start = state.latest.seconds, time.monotonic() - state.latest.seconds
        # Every rank decides from the same numbers, so all stop together.
        while not (stop := int(ranks.gather(np.array([signals.caught])).max())):
            if (before := state.budget_spent()) == 1:
                break
            with signals.reacting(self._save):  # Its sender may not wait for the iteration to end.
                own_decisions, measures = training.iterate(before)
            news = ranks.gather(np.array([own_decisions, time.monotonic() - clock_start]))
            decisions, seconds = state.latest.decisions + int(news[:, 0].sum()), float(news[0, 1])
            spent = config.budget_spent(decisions, seconds)
            training.record(decisions, seconds, crossed(before, spent, config.evaluation.times))
            if reporter:
                reporter.log(before, measures)
                evaluate_if_due()
                reporter.show()
            if seconds - saved_at >= config.save_seconds and state.budget_spent() < 1:
                self._save()
                saved_at = seconds
        return stop

    def _save(self) -> None:
        if self._ranks.writes:
            self._folder.save(self._state)

    @contextmanager
    def _saved_whatever_happens(self) -> Iterator[None]:
        """Save the last whole iteration as the block ends, and add to any error how to go on."""
        folder = self._folder
        try:
            try:
                with _out_of_memory_as(TrainingError):
                    yield
            except Exception:
                self._save()
                raise
            self._save()
        except FolderLost as error:
            rescue = RunFolder(new_folder(Path("runs", "rescued")))
            rescue.save(self._state)
            raise TrainingError(
                f"{error}, so the run has stopped and is saved in {rescue.path}"
            ) from None
        except NotFinite as error:
            raise TrainingError(
                f"{error}. The run is saved in {folder.path} as it was an iteration earlier, and "
                "would fail in the same way unchanged: lower ppo.learning_rate with --set as you "
                "resume, or mend your own loss, reward or network"
            ) from None
        except (TrainingError, KorttiError) as error:
            error.args = (
                f"{error}; the run is saved in {folder.path}, and --resume goes on from there",
            )
            raise
        except OSError as error:
            if isinstance(error, BrokenPipeError):  # The caller's own output. The run is saved.
                raise
            raise TrainingError(
                f"cannot write: {error}; whatever was last saved in {folder.path} is intact, "
                "and --resume goes on from there"
            ) from error


@contextmanager
def _out_of_memory_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error  # MPS has no class for it, nor has CUDA for all of them.
        if not (isinstance(cause, RuntimeError) and "out of memory" in str(cause)):
            raise
        raise kind(
            "the GPU is out of memory: raise ppo.minibatches, lower ppo.tables or set device=cpu"
        ) from error
