"""Scoring a run as it goes, and at its end."""

from pathlib import Path

import numpy as np

from kortti.core.options import Rules
from kortti.policies.base import Policy
from kortti.policies.loading import is_built_in, load_policy
from kortti_training.evaluation.board import Board
from kortti_training.evaluation.match import play_match
from kortti_training.evaluation.score import Score
from kortti_training.config.keys import Config
from kortti_training.seeds import Purpose, derived_seed

_BOTS = ("tips", "random")
_FEWER_GAMES = 8


def _name(spec: str) -> str:
    if is_built_in(spec):
        return spec
    path = Path(spec)
    return path.name if path.stem in _BOTS else path.stem  # Two curves must not share a tag.


class Examiner:
    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.played_game()
        self.opponent_name = _name(config.evaluation.against)
        specs = dict.fromkeys((config.evaluation.against, *_BOTS))
        self._opponents = {spec: load_policy(spec, self._game) for spec in specs}

    def selection_score(self, policy: Policy) -> float:
        """The mean over the player counts, on deals that are the same every time."""
        return self._mean(self._scores(policy, self._config.evaluation.against))

    def examine(self, policy: Policy, board: Board, step: int) -> float:
        """Log the scores against every opponent, and return the selection score."""
        means = []
        for spec in self._opponents:
            scores, tag = self._scores(policy, spec), f"vs_{_name(spec)}"
            means.append(self._mean(scores))
            if len(scores) == 1:
                board.score(tag, scores[self._config.players[0]], step)
            else:
                by_count = {f"score_by_players/{tag}/{n}": s.mean for n, s in scores.items()}
                board.scalars({f"score/{tag}": means[-1]} | by_count, step)
        return means[0]

    def final_scores(self, policy: Policy) -> dict[int, Score]:
        """By player count, on the deals of `kortti eval` with the run's seed."""
        settings = self._config.evaluation
        return {
            rules.num_players: self._match(
                policy, settings.against, rules, settings.final_games, Purpose.REPORTING
            )
            for rules in self._config.table_rules()
        }

    def _scores(self, policy: Policy, spec: str) -> dict[int, Score]:
        settings, tables = self._config.evaluation, self._config.table_rules()
        share = len(tables) * (1 if spec == settings.against else _FEWER_GAMES)
        games = max(settings.games // share, 1)
        return {
            r.num_players: self._match(policy, spec, r, games, Purpose.SELECTION) for r in tables
        }

    def _match(
        self, policy: Policy, spec: str, rules: Rules, games: int, purpose: Purpose
    ) -> Score:
        opponent, seed = self._opponents[spec], self._config.seed
        opponent.reseed(derived_seed(seed, Purpose.POLICY, 1))
        return play_match(
            self._game, rules, policy, opponent, games=games, seed=seed, purpose=purpose
        )

    @staticmethod
    def _mean(scores: dict[int, Score]) -> float:
        return float(np.mean([score.mean for score in scores.values()]))
