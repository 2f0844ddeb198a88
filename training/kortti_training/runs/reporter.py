"""What the writing rank does beside training: score the network, log, and show progress."""

import csv
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from kortti.engine.options import Rules
from kortti.policies.base import Policy
from kortti.policies.spec import Spec
from kortti.support.errors import printable
from kortti_training.config.keys import Config
from kortti_training.evaluation.board import Board
from kortti_training.evaluation.exact import TooLarge, tree_of
from kortti_training.evaluation.match import Progress, play_match
from kortti_training.evaluation.score import Score
from kortti_training.ppo.threads import network_time, waiting_time
from kortti_training.runs.results import METRICS, METRICS_COLUMNS
from kortti_training.runs.state import RunState
from kortti_training.runs.training import Training
from kortti_training.seeds import Purpose, derived_seed

_POINTS_ON_A_CURVE = 500
_BOTS = ("tips", "random")
_FEWER_GAMES = 8

Scores = dict[int, Score]
"""By player count."""


@dataclass(frozen=True)
class Status:
    """A run's progress, for display."""

    progress: float
    decisions: int
    decisions_per_second: float
    seconds_left: float
    opponent: str
    score: float | None

    def __str__(self) -> str:
        score = "" if self.score is None else f", {self.score:+z.2f} against {self.opponent}"
        left = timedelta(seconds=round(self.seconds_left))
        return f"{self.decisions_per_second:,.0f} decisions/s, {left} left{score}"


def crossed(before: float, after: float, marks: int) -> bool:
    return int(after * marks) > int(before * marks)


def _name(spec: str) -> str:
    def brief(path: str) -> str:
        file = Path(path)  # Two curves must not share a tag.
        return printable(file.name if file.stem in _BOTS else file.stem)

    return str(Spec.parse(spec).with_path(brief))


def _mean(scores: Scores) -> float:
    return float(np.mean([score.mean for score in scores.values()]))


class Examiner:
    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.played_game()
        bots = _BOTS if self._game.tips else _BOTS[1:]
        self.opponents = {s: config.load_policy(s) for s in (config.evaluation.against, *bots)}
        self._trees = []
        with suppress(TooLarge):
            self._trees = [tree_of(self._game, r) for r in config.table_rules() if config.draws]

    def exploitability(self, policy: Policy) -> float | None:
        """Only of a run that seeks an equilibrium, in a game that is small enough."""
        each = [tree.exploitability(policy) for tree in self._trees]
        return float(np.mean(each)) if each else None

    def selection_scores(self, policy: Policy, spec: str) -> Scores:
        """On deals that are the same every time."""
        settings, tables = self._config.evaluation, self._config.table_rules()
        share = len(tables) * (1 if spec == settings.against else _FEWER_GAMES)
        games = max(settings.games // share, 1)
        return {
            r.num_players: self._match(policy, spec, r, games, Purpose.SELECTION) for r in tables
        }

    def final_scores(self, policy: Policy, progress: Progress) -> Scores:
        """On the deals of `kortti eval` with the same seed."""
        settings, tables = self._config.evaluation, self._config.table_rules()
        scores: Scores = {}

        def report(done: int, total: int) -> None:
            progress(len(scores) * total + done, len(tables) * total)

        for rules in tables:
            scores[rules.num_players] = self._match(
                policy, settings.against, rules, settings.final_games, Purpose.REPORTING, report
            )
        return scores

    def _match(
        self,
        policy: Policy,
        spec: str,
        rules: Rules,
        games: int,
        purpose: Purpose,
        progress: Progress | None = None,
    ) -> Score:
        opponent, seed = self.opponents[spec], self._config.evaluation.seed
        seed = self._config.seed if seed is None else seed
        opponent.reseed(derived_seed(seed, Purpose.POLICY, 1))
        how: dict[str, Any] = {"seed": seed, "purpose": purpose, "progress": progress}
        return play_match(self._game, rules, policy, opponent, games=games, **how)


class Log(Board):
    """A board whose numbers also go into `metrics.csv`."""

    def __init__(self, folder: Path, state: RunState) -> None:
        super().__init__(
            folder, state.latest.decisions + (not state.evaluation_due or state.iteration > 0)
        )
        self._state = state
        self._file = (folder / METRICS).open("a", 1, "utf-8", "backslashreplace", newline="")
        if not self._file.tell():
            csv.writer(self._file).writerow(METRICS_COLUMNS)

    def scalars(self, values: dict[str, float], step: int) -> None:
        """Every name starts with its group, so no cell can be read as a formula."""
        super().scalars(values, step)
        seconds = round(self._state.latest.seconds, 3)
        rows = ((step, seconds, printable(name), f"{value:.7g}") for name, value in values.items())
        csv.writer(self._file).writerows(rows)

    def close(self) -> None:
        with self._file:
            super().close()


class Reporter:
    def __init__(
        self, training: Training, examiner: Examiner, log: Log, show: Callable[[Status], None]
    ) -> None:
        self._training, self._state, self._examiner = training, training.state, examiner
        self._log, self._show, self._score = log, show, training.state.best_score
        self.restart_clock()

    def restart_clock(self) -> None:
        self._started = self._logged = self._meters()

    def examine(self, is_last: bool) -> Callable[[], None]:
        """Play the matches that are due. This can be abandoned, until what it returns is called."""
        state, config, examiner = self._state, self._state.config, self._examiner
        best, best_score, against = state.best, state.best_score, config.evaluation.against
        self._training.seed_torch(1)
        if best_score is None and best.decisions < state.latest.decisions:  # A new yardstick.
            best_score = _mean(examiner.selection_scores(self._training.player(best), against))
        # Self-play for an equilibrium stands for its averaged weights, and is not to be judged by
        # what it wins from a bot.
        is_best, latest = config.draws and not config.opponents.specs, state.latest
        latest = replace(latest, weights=state.magnet) if is_best and state.magnet else latest
        policy = self._training.player(latest)
        scores = {spec: examiner.selection_scores(policy, spec) for spec in examiner.opponents}
        exploitability = examiner.exploitability(policy)
        if is_best and exploitability is not None:
            is_best = exploitability <= (examiner.exploitability(self._training.player(best)) or 0)
        elif not is_best:
            is_best = best_score is None or _mean(scores[against]) >= best_score
        if is_best:
            best, best_score = latest, _mean(scores[against])
        gif = None
        if is_last and config.evaluation.sample_game:
            from kortti.records import sample_gif

            tables, policy = config.table_rules(), self._training.player(best)
            gif = sample_gif(policy.game, tables[len(tables) // 2], policy, config.seed)

        def keep() -> None:
            step, self._score = state.latest.decisions, _mean(scores[against])
            if not state.iteration:
                self._log.text("config", config.to_toml(), step)
            for spec, by_count in scores.items():
                self._log_scores(f"vs_{_name(spec)}", by_count, step)
            if exploitability is not None:
                self._log.scalars({"score/exploitability": exploitability}, step)
            if gif:
                self._log.encoded_image("sample_game", gif, step)
            state.best, state.best_score, state.evaluation_due = best, best_score, False

        return keep

    def _log_scores(self, tag: str, scores: Scores, step: int) -> None:
        if len(scores) == 1:
            self._log.score(tag, next(iter(scores.values())), step)
        else:
            by_count = {f"score_by_players/{tag}/{n}": score.mean for n, score in scores.items()}
            self._log.scalars({f"score/{tag}": _mean(scores)} | by_count, step)

    def log(self, before: float, measures: dict[str, float]) -> None:
        state, now = self._state, self._meters()
        if crossed(before, state.budget_spent(), _POINTS_ON_A_CURVE):
            seconds, decisions, network, waiting = np.subtract(now, self._logged)
            values = {f"ppo/{name}": value for name, value in measures.items()} | {
                "speed/decisions_per_second": decisions / seconds,
                "speed/share_in_network": network / seconds,
                "speed/share_waiting": waiting / seconds,
                "speed/minutes": state.latest.seconds / 60,
            }
            self._log.scalars(values, state.latest.decisions)
            self._logged = now

    def show(self) -> None:
        config, latest, now = self._state.config, self._state.latest, self._meters()
        speed = (now[1] - self._started[1]) / (now[0] - self._started[0])
        if config.decisions:
            left = (config.decisions - latest.decisions) / max(speed, 1)
        else:
            left = 60 * (config.minutes or 0) - latest.seconds
        progress, opponent = self._state.budget_spent(), _name(config.evaluation.against)
        self._show(Status(progress, latest.decisions, speed, max(left, 0), opponent, self._score))

    def _meters(self) -> tuple[float, float, float, float]:
        decisions = self._state.latest.decisions
        return time.perf_counter(), decisions, network_time.seconds, waiting_time.seconds
