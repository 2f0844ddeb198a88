"""The loop of a run, the same on every rank: iterate, evaluate, save, and stop when asked."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from kortti_training.runs.ranks import Ranks
from kortti_training.runs.reporter import Reporter, crossed
from kortti_training.runs.signals import Abandoned, Signals, abandon
from kortti_training.runs.training import Training


def train_until_done(
    training: Training,
    ranks: Ranks,
    reporter: Reporter | None,
    save: Callable[[], None],
    signals: Signals,
) -> int:
    """Returns the number of the signal that stopped the run early, or 0."""
    state, config = training.state, training.state.config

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
        with signals.reacting(save):  # Whoever sent it may not wait for the iteration to end.
            own_decisions, measures = training.iterate(before)
        news = ranks.gather(np.array([own_decisions, time.monotonic() - clock_start]))
        decisions, seconds = state.latest.decisions + int(news[:, 0].sum()), float(news[0, 1])
        is_due = crossed(before, config.budget_spent(decisions, seconds), config.evaluation.times)
        training.record(decisions, seconds, is_due)
        if reporter:
            reporter.log(before, measures)
            evaluate_if_due()
            reporter.show()
        if seconds - saved_at >= config.save_seconds and state.budget_spent() < 1:
            save()
            saved_at = seconds
    return stop
