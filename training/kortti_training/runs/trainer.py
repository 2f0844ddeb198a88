"""`train`: from a config to a finished run."""

import json
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kortti.networks.network import NetworkPolicy
from kortti.support.errors import KorttiError
from kortti.support.files import typed_path
from kortti_training.config.files import STATE, Request
from kortti_training.evaluation.match import Progress
from kortti_training.runs import plan
from kortti_training.runs.ahead import compiling_features
from kortti_training.runs.errors import Interrupted, NotFinite, TrainingError
from kortti_training.runs.folder import FolderLost, RunFolder, new_folder, newest
from kortti_training.runs.hardware import choose_hardware, usual_settings
from kortti_training.runs.loop import train_until_done
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.reporter import Examiner, Log, Reporter, Status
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
    request = Request.read(config, settings, opponents, (out or config) if resume else None)
    return run(request, out, resume, on_status, on_match)


def run(
    request: Request,
    out: str | os.PathLike[str] | None,
    resume: bool,
    on_status: Callable[[Status], None],
    on_match: Progress,
) -> Result:
    """What is wrong with the input, or with any rank, is found before anything is written."""
    ranks, default = Ranks.from_environment(), Path("runs", request.name)
    path = typed_path(out) if out is not None else None
    if resume and path is None:
        path = request.run_folder or newest(default)
    with ExitStack() as stack:
        stack.enter_context(usual_settings())
        stack.enter_context(ranks.joined())
        folder = RunFolder(path or default)
        is_stored = ranks.writes and resume and (folder.path / STATE).exists()

        def planned() -> RunState | None:
            request.load_game()
            if not ranks.writes:
                return None
            if path is not None:
                folder.check(resume)
            if is_stored:
                stack.enter_context(folder.held())
            stored = folder.load() if is_stored else None
            return (
                plan.resumed_run(request, stored, folder.path) if stored else plan.new_run(request)
            )

        def prepared() -> tuple[Training, Examiner]:
            game, is_alone = config.played_game(), ranks.count == 1 and config.threads > 1
            in_two = is_alone and game.features and config.network.kind in ("features", "history")
            with compiling_features(game) if in_two else nullcontext(lambda: None) as wait:
                training = Training(state, hardware, ranks, stack)
                training.learner.collectors[0].compile()
                wait()
            training.warm_up()
            return training, Examiner(state.config)

        def claimed() -> RunFolder:
            if is_stored or not ranks.writes:
                return folder
            own = RunFolder(path or new_folder(default))
            stack.enter_context(own.held())
            own.check(resume=False)  # Another process may have come and gone meanwhile.
            return own

        state = _shared(ranks.together(planned), ranks)
        config = state.config
        ranks.wait_longer(config.rank_timeout_seconds)
        hardware = choose_hardware(config.device, config.precision, config.network.is_own, ranks)
        with _out_of_memory_as(KorttiError):
            training, examiner = ranks.together(prepared)
        folder = ranks.together(claimed)
        if not ranks.writes:
            folder = RunFolder(Path(ranks.first_of("")))
        elif ranks.count > 1:
            ranks.first_of(str(folder.path))
        return _train_and_score(training, examiner, folder, ranks, on_status, on_match)


def _shared(state: RunState | None, ranks: Ranks) -> RunState:
    """The writing rank's state on every rank. The others need no folder."""
    if state and ranks.count == 1:
        return state
    data = ranks.first_bytes(state.to_bytes() if state else b"")
    return state or RunState.from_bytes(data, "the writing rank's state")


def _train_and_score(
    training: Training,
    examiner: Examiner,
    folder: RunFolder,
    ranks: Ranks,
    on_status: Callable[[Status], None],
    on_match: Progress,
) -> Result:
    state, scores = training.state, {}

    def save() -> None:
        if ranks.writes:
            folder.save(state)

    with Signals() as signals:
        with ExitStack() as stack:
            stack.enter_context(_saved_whatever_happens(folder, state, save))
            reporter = None
            if ranks.writes:
                folder.roll_back_to(state)
                folder.write(STATE, state.to_bytes())  # A log without a state is not a run.
                if state.budget_spent() < 1:
                    (folder.path / RESULT).unlink(missing_ok=True)
                log = stack.enter_context(Log(folder.path, state))
                state.event_sizes[log.path.name] = 0
                save()  # Now the state knows the new log as its own.
                reporter = Reporter(training, examiner, log, on_status)
            stop = train_until_done(training, ranks, reporter, save, signals)
        if ranks.writes and not stop:
            best = NetworkPolicy(state.checkpoint(state.best), "best", training.own_class)
            training.seed_torch(2)
            with suppress(Abandoned), signals.reacting(abandon):
                scores = examiner.final_scores(best, on_match)
    if stop := stop or signals.caught:
        name = signal.Signals(stop).name
        raise Interrupted(stop, f"stopped by {name}, and saved in {folder.path}")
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
    if ranks.writes:
        stored = replace(result, folder=Path()).to_dict()  # The folder may be moved.
        folder.write(RESULT, json.dumps(stored, indent=2).encode() + b"\n")
    return result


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


@contextmanager
def _saved_whatever_happens(
    folder: RunFolder, state: RunState, save: Callable[[], None]
) -> Iterator[None]:
    """Save the last whole iteration as the block ends, and add to any error how to go on."""
    try:
        try:
            with _out_of_memory_as(TrainingError):
                yield
        except Exception:
            save()
            raise
        save()
    except FolderLost as error:
        rescue = RunFolder(new_folder(Path("runs", "rescued")))
        rescue.save(state)
        raise TrainingError(
            f"{error}, so the run has stopped and is saved in {rescue.path}"
        ) from None
    except NotFinite as error:
        raise TrainingError(
            f"{error}. The run is saved in {folder.path} as it was an iteration earlier, and would "
            "fail in the same way unchanged: lower ppo.learning_rate with --set as you resume, "
            "or mend your own loss, reward or network"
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
