"""A trained network as a player. The built-in ones need NumPy alone."""

import dataclasses
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from kortti.core.bitsets import lowest, several, without_lowest
from kortti.core.compiled import Array, kernel
from kortti.core.errors import CheckpointError
from kortti.core.game import Game
from kortti.core.options import Rules
from kortti.core.views import as_mask
from kortti.policies.architecture import NUMPY, Shape, forward
from kortti.policies.base import Policy
from kortti.policies.checkpoint import Checkpoint
from kortti.policies.encoding import Reading
from kortti.policies.own_network import OwnNetwork, OwnShape, class_for
from kortti.policies.search.positions import are_settled
from kortti.policies.stakes import stakes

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
    for index, row in enumerate(rows):
        best, rest = -np.inf, candidates[row]
        while rest:
            best, rest = max(best, logits[index, lowest(rest)]), without_lowest(rest)
        rest = candidates[row]
        while several(rest) and logits[index, lowest(rest)] < best - _TIE:
            rest = without_lowest(rest)
        moves[row] = lowest(rest)


class GreedyPolicy(Policy):
    """Plays the candidate with the highest logit, or the lowest card among equals."""

    rating_unit = "probability"
    reading: Reading

    def _judge(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        """Logits [rows, actions], and values in units of the stake."""
        raise NotImplementedError

    def decide(self, views: Array, legal: Array) -> Array:
        views, candidates, experts, moves = self._choices(views, legal)
        for rows, logits, _ in self._judged(views, candidates, experts):
            _best_moves(candidates, rows, logits, moves)
        return moves

    def logits(self, views: Array, legal: Array) -> Array:
        """Logits [rows, actions]. Illegal moves, and those that only repeat another, have -inf."""
        views, candidates, experts, _ = self._choices(views, legal)
        table = np.zeros((len(legal), self.game.num_actions), np.float32)
        for rows, logits, _ in self._judged(views, candidates, experts):
            table[rows] = logits
        return np.where(as_mask(self.game, candidates), table, -np.inf)

    def rate(self, views: Array, legal: Array) -> Array:
        logits = self.logits(views, legal)
        behind = logits - logits.max(axis=1, keepdims=True)
        odds = np.exp(np.where(behind < -_TIE, behind, 0))
        return odds / odds.sum(axis=1, keepdims=True)

    def _odds(self, views: Array, legal: Array) -> Array:
        return self.rate(views, legal)

    def _choices(self, views: Array, legal: Array) -> tuple[Array, Array, Array, Array]:
        views = self._checked(views, legal)
        candidates, experts = self.reading.triage(views, legal)
        _without_choice(candidates, moves := np.empty_like(candidates), experts)
        return views, candidates, experts, moves

    def _judged(self, views: Array, options: Array, experts: Array) -> Iterator[tuple[Array, ...]]:
        for index, encoder in enumerate(self.reading.encoders):
            all_rows = np.flatnonzero(experts == index)
            for start in range(0, len(all_rows), _ROWS_AT_ONCE):
                rows = all_rows[start : start + _ROWS_AT_ONCE]
                yield rows, *self._judge(encoder, views, options, rows)


class NetworkPolicy(GreedyPolicy):
    """`network` is the class, or its spec, that a checkpoint of a user's own network needs."""

    def __init__(self, checkpoint: Checkpoint, name: str, network: Any = None) -> None:
        super().__init__(checkpoint.game, name)
        self.checkpoint, self.own, shape = checkpoint, None, checkpoint.shape
        self.history = self.reading.history
        if isinstance(shape, OwnShape):
            kind = class_for(shape, network, name)
            self.own = OwnNetwork(kind, self.game, shape.options, checkpoint.weights)

    @property
    def reading(self) -> Reading:  # type: ignore[override]
        return self.checkpoint.shape.reading(self.game)  # Not kept, as it cannot be pickled.

    @property
    def decisions_trained(self) -> int:
        return self.checkpoint.training["decisions"]

    def _judge(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        inputs, shape = encoder(views, options, rows), self.checkpoint.shape
        if self.own:
            return self.own.judge(inputs)
        assert isinstance(shape, Shape)
        # On matrices this small BLAS threads gain little, and on a busy machine they stall.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return forward(NUMPY, self.checkpoint.weights, encoder, shape.depth, inputs)

    def _values(self, views: Array, legal: Array) -> Array:
        values = np.zeros(len(legal))
        for rows, _, judged in self._judged(views, *self.reading.triage(views, legal)):
            values[rows] = judged
        values[are_settled(self.game, views)] = 0  # Training never shows the network these.
        stages = self.game.stages
        stage = views["stage"] if len(stages) > 1 else np.full(len(legal), min(stages))
        trained = {table.num_players: table for table in self.checkpoint.tables}
        for players in np.unique(views["players"]).tolist():
            rules = trained.get(players) or self.game.options.from_options({"num_players": players})
            rows = views["players"] == players
            values[rows] *= stakes(self.game, rules).take(stage[rows], mode="clip")
        return values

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
