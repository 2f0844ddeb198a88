"""The loop of a run, the same on every rank."""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import numpy as np

from kortti_training.evaluation.board import Board
from kortti_training.runs.errors import Interrupted
from kortti_training.ppo.learner import Learner
from kortti_training.ppo.model import Hardware
from kortti_training.runs.ranks import Ranks, Team
from kortti_training.runs.reporter import Reporter, Status
from kortti_training.runs.folder import RunFolder
from kortti_training.runs.signals import caught_signals
from kortti_training.runs.state import RunState


def budget_spent(state: RunState) -> float:
    config, latest = state.config, state.latest
    if config.minutes is not None:
        return min(latest.seconds / (60 * config.minutes), 1.0)
    assert config.decisions is not None
    return min(latest.decisions / config.decisions, 1.0)


def run(
    state: RunState,
    folder: RunFolder,
    hardware: Hardware,
    ranks: Ranks,
    show: Callable[[Status], None],
) -> None:
    """Train until the budget is spent. Only the writing rank touches the folder."""
    with ExitStack() as stack:
        signals = stack.enter_context(caught_signals())
        if ranks.writes:
            folder.roll_back_to(state)
            folder.save(state)
        learner = stack.enter_context(closing(Learner(state, hardware, ranks)))
        learner.warm_up()
        reporter = None
        if ranks.writes:
            forget_from = state.latest.decisions + 1 if state.iteration else None
            reporter = Reporter(learner, stack.enter_context(Board(folder.path, forget_from)), show)
            reporter.begin()
        team = ranks.team(hardware.device, state.config.rank_timeout_seconds)

        def save() -> None:
            learner.complete_state(team)
            if ranks.writes:
                folder.save(state)

        stop = _train(learner, team, reporter, save, signals)
        save()
    # A signal in the last iteration must still stop what follows, such as the final score.
    if stop := stop or next(iter(signals), 0):
        name = signal.Signals(stop).name
        raise Interrupted(stop, f"stopped by {name}, and saved in {folder.path}")


def _train(
    learner: Learner,
    team: Team,
    reporter: Reporter | None,
    save: Callable[[], None],
    signals: list[int],
) -> int:
    """Returns the number of the signal that stopped the run early, or 0."""
    state = learner.state
    saved_at = state.latest.seconds
    clock_start = time.monotonic() - state.latest.seconds
    while (before := budget_spent(state)) < 1:
        own_decisions, measures = learner.iterate(before, team)

        # Every rank decides from the same numbers, so all save and stop together.
        own_news = [own_decisions, time.monotonic() - clock_start, signals[0] if signals else 0]
        decisions, clocks, stops = team.gather(np.array(own_news)).T
        learner.record_progress(state.latest.decisions + int(decisions.sum()), float(clocks[0]))

        progress = budget_spent(state)
        if reporter:
            reporter.after_iteration(before, progress, measures)
        if progress == 1:
            if reporter and state.config.evaluation.sample_game:
                reporter.log_sample_game()
        elif stops.any():
            return int(stops.max())
        elif state.latest.seconds - saved_at >= state.config.save_seconds:
            save()
            saved_at = state.latest.seconds
    return 0
