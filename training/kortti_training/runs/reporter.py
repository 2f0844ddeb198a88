"""What the writing rank does beside training: evaluate, log and show progress."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from kortti_training.evaluation.board import Board
from kortti_training.config.files import to_toml
from kortti_training.runs.examiner import Examiner
from kortti_training.ppo.learner import Learner
from kortti_training.ppo.model import FrozenModel
from kortti_training.ppo.stopwatch import network_time, waiting_time

_POINTS_ON_A_CURVE = 500


@dataclass(frozen=True)
class Status:
    """A run's progress, for display."""

    progress: float
    decisions: int
    decisions_per_second: float
    seconds_left: float
    opponent: str
    score: float | None


def _crossed(before: float, after: float, marks: int) -> bool:
    return int(after * marks) > int(before * marks)


class Reporter:
    def __init__(self, learner: Learner, board: Board, show: Callable[[Status], None]) -> None:
        self._learner, self._state = learner, learner.state
        self._board, self._show = board, show
        self.examiner = Examiner(learner.config)
        self._score = self._state.best_score

    def begin(self) -> None:
        """Log the config, and give the best checkpoint a score if it has none."""
        state, step = self._state, self._state.latest.decisions
        if not state.iteration:
            self._board.text("config", to_toml(state.config), step)
        if state.best_score is None and state.iteration:
            state.best_score = self.examiner.selection_score(self._learner.frozen(state.best))
        elif state.best_score is None:
            self._evaluate()
        self._started = self._logged = self._meters()

    def after_iteration(self, before: float, progress: float, measures: dict[str, float]) -> None:
        state = self._state
        if _crossed(before, progress, state.config.evaluation.times):
            self._evaluate()
        now = self._meters()
        if _crossed(before, progress, _POINTS_ON_A_CURVE):
            seconds, decisions, network, waiting = (
                a - b for a, b in zip(now, self._logged, strict=True)
            )
            values = {f"ppo/{name}": value for name, value in measures.items()} | {
                "speed/decisions_per_second": decisions / seconds,
                "speed/share_in_network": network / seconds,
                "speed/share_waiting": waiting / seconds,
                "speed/minutes": state.latest.seconds / 60,
            }
            self._board.scalars(values, state.latest.decisions)
            self._logged = now
        speed = (now[1] - self._started[1]) / (now[0] - self._started[0])
        if state.config.decisions:
            left = (state.config.decisions - state.latest.decisions) / max(speed, 1)
        else:
            left = 60 * (state.config.minutes or 0) - state.latest.seconds
        opponent = self.examiner.opponent_name
        self._show(
            Status(progress, state.latest.decisions, speed, max(left, 0), opponent, self._score)
        )

    def log_sample_game(self) -> None:
        from kortti.records import sample_gif

        config, policy = self._state.config, self._learner.frozen(self._state.best)
        tables = config.table_rules()
        gif = sample_gif(policy.game, tables[len(tables) // 2], policy, config.seed)
        self._board.encoded_image("sample_game", gif, self._state.latest.decisions)

    def _evaluate(self) -> None:
        state = self._state
        policy = FrozenModel(self._learner.model)
        self._score = self.examiner.examine(policy, self._board, state.latest.decisions)
        if state.best_score is None or self._score >= state.best_score:
            state.best, state.best_score = state.latest, self._score

    def _meters(self) -> tuple[float, float, float, float]:
        decisions = self._state.latest.decisions
        return time.perf_counter(), decisions, network_time.seconds, waiting_time.seconds
