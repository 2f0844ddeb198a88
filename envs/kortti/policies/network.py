"""A trained network as a player, on NumPy alone."""

import dataclasses
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from kortti.bitsets import count, lowest, nth, several
from kortti.cards import NUM_ACTIONS, PASS
from kortti.compiled import Array, kernel
from kortti.errors import CheckpointError, KorttiError
from kortti.features.encoding import Encoder, encoders_for, triage
from kortti.game import Game
from kortti.games.options import Rules
from kortti.policies.architecture import NUMPY, forward
from kortti.policies.base import Policy
from kortti.policies.checkpoint import Checkpoint

_ROWS_AT_ONCE = 1024  # Keeps the hidden layers in the processor's cache.
# Equal moves get logits that differ by rounding, which depends on their place in the batch.
_TIE = 1e-3
_thread_pools = cache(ThreadpoolController)


@kernel()
def _without_choice(candidates: Array, moves: Array, experts: Array) -> None:
    """Make the lowest candidate every row's move, and ask no expert where it is the only one."""
    for row in range(len(candidates)):
        moves[row] = lowest(candidates[row])
        if not several(candidates[row]):
            experts[row] = -1


@kernel()
def _best_moves(candidates: Array, rows: Array, logits: Array, moves: Array) -> None:
    start = 0
    for row in rows:
        own = logits[start : start + count(candidates[row])]
        start += len(own)
        best = own[0]
        for logit in own:
            best = max(best, logit)
        choice = 0
        while own[choice] < best - _TIE:
            choice += 1
        moves[row] = nth(candidates[row], choice)


class GreedyPolicy(Policy):
    """Plays the candidate with the highest logit, or the lowest card among equals."""

    rating_unit = "probability"

    def move_logits(self, encoder: Encoder, views: Array, candidates: Array, rows: Array) -> Array:
        raise NotImplementedError

    def decide(self, views: Array, legal: Array) -> Array:
        candidates, moves, judged = self._judge(views, legal)
        for rows, logits in judged:
            _best_moves(candidates, rows, logits, moves)
        return moves

    def logits(self, views: Array, legal: Array) -> Array:
        """Logits [rows, 53]. Illegal moves, and those that only repeat another, have -inf."""
        candidates, _, judged = self._judge(views, legal)
        is_candidate = candidates[:, None] >> np.arange(NUM_ACTIONS) & 1
        table = np.where(is_candidate, 0, -np.inf).astype(np.float32)
        for rows, logits in judged:
            owners, cards = np.nonzero(is_candidate[rows])
            table[rows[owners], cards] = logits
        return table

    def rate(self, views: Array, legal: Array) -> Array:
        logits = self.logits(views, legal)
        behind = logits - logits.max(axis=1, keepdims=True)
        odds = np.exp(np.where(behind < -_TIE, behind, 0))
        return odds / odds.sum(axis=1, keepdims=True)

    def _judge(
        self, views: Array, legal: Array
    ) -> tuple[Array, Array, Iterator[tuple[Array, Array]]]:
        if (legal > 1 << PASS).any():
            raise KorttiError("the mask allows both a pass and a card, which no position does")
        candidates, experts = triage(self.game, views, legal)
        moves = np.empty_like(legal)
        _without_choice(candidates, moves, experts)

        def judged() -> Iterator[tuple[Array, Array]]:
            for index, encoder in enumerate(encoders_for(self.game)):
                all_rows = np.flatnonzero(experts == index)
                for start in range(0, len(all_rows), _ROWS_AT_ONCE):
                    rows = all_rows[start : start + _ROWS_AT_ONCE]
                    yield rows, self.move_logits(encoder, views, candidates, rows)

        return candidates, moves, judged()


class NetworkPolicy(GreedyPolicy):
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        super().__init__(checkpoint.game, name)
        self.checkpoint = checkpoint

    @classmethod
    def load(cls, path: Path, game: Game, name: str) -> "NetworkPolicy":
        return cls(Checkpoint.load(path, game), name)

    @property
    def decisions_trained(self) -> int:
        return self.checkpoint.training["decisions"]

    def move_logits(self, encoder: Encoder, views: Array, candidates: Array, rows: Array) -> Array:
        weights, depth = self.checkpoint.weights, self.checkpoint.shape.depth
        # On matrices this small BLAS threads gain little, and on a busy machine they stall.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return forward(NUMPY, weights, encoder.name, depth, encoder(views, candidates, rows))[0]

    def warn_unless_trained_for(self, rules: Rules) -> None:
        trained = {table.num_players: table for table in self.checkpoint.tables}
        differences = []
        if rules.num_players in trained:
            then, now = dataclasses.asdict(trained[rules.num_players]), dataclasses.asdict(rules)
        else:
            counts = ", ".join(map(str, trained))
            differences.append(f"{counts} players, not {rules.num_players}")
            then = {k: v for table in trained.values() for k, v in table.house_rules().items()}
            now = rules.house_rules()
        for option in sorted(then.keys() | now.keys()):
            if then.get(option) != now.get(option):
                old, new = (side.get(option, "its default") for side in (then, now))
                differences.append(f"the rule {option} at {old}, not {new}")
        if differences:
            warnings.warn(
                f"{self.name} was trained with {'; '.join(differences)}: it may play less well",
                stacklevel=3,
            )


def pretrained_path(game: Game) -> Path:
    path = Path(str(resources.files("kortti.checkpoints") / f"{game.id}.safetensors"))
    if not path.is_file():
        raise CheckpointError(f"no pretrained agent is installed for {game.id}")
    return path
