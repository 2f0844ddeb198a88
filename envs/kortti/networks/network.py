"""A trained network as a player. The built-in ones need NumPy alone."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kortti.compiling.compiled import Array, kernel
from kortti.engine.game import Game
from kortti.engine.moves import as_mask, first, get, has, has_any, has_choice, rest
from kortti.engine.options import Rules
from kortti.engine.registry import is_users
from kortti.networks.ahead import compile_beside
from kortti.networks.architecture import NUMPY, Shape, forward, on_one_thread
from kortti.networks.compiled_forward import compiled_experts
from kortti.networks.encoding import Reading
from kortti.networks.general import GeneralEncoder
from kortti.networks.own_network import OwnNetwork, OwnShape, class_for
from kortti.policies.base import AnyObservation, Judgement, Policy, drawn
from kortti.policies.checkpoint import Checkpoint
from kortti.policies.spec import SHIPPED
from kortti.policies.stakes import stakes, usual_rules
from kortti.search.positions import are_settled
from kortti.support.errors import CheckpointError, KorttiError
from kortti.support.files import shipped_file

_ROWS_AT_ONCE = 1024  # Bounds the memory of a pass on arrays.
_THE_ONLY_ROW = np.zeros(1, np.int64)
# Equal moves get logits that differ by rounding, as the suits are summed in their order.
_TIE = 1e-3


@kernel()
def _best_moves(candidates: Array, rows: Array, logits: Array, moves: Array) -> None:
    for index, row in enumerate(rows):
        best, left = -np.inf, get(candidates, row)
        while has_any(left):
            best, left = max(best, logits[index, first(left)]), rest(left)
        left = get(candidates, row)
        while has_choice(left) and logits[index, first(left)] < best - _TIE:
            left = rest(left)
        moves[row] = first(left)


@kernel()
def _write_odds(legal: Array, candidates: Array, logits: Array, odds: Array) -> None:
    """The softmax of the candidates, each shared among the moves that it stands for."""
    for row in range(len(legal)):
        top, total, left = -np.inf, 0.0, get(candidates, row)
        while has_any(left):
            top, left = max(top, logits[row, first(left)]), rest(left)
        left = get(candidates, row)
        while has_any(left):
            behind = logits[row, first(left)] - top
            odds[row, first(left)] = math.exp(behind if behind < -_TIE else 0)
            total, left = total + odds[row, first(left)], rest(left)
        left = get(legal, row)
        while has_any(left):
            group, weight, sharers, left = left, odds[row, first(left)], 1, rest(left)
            while has_any(left) and not has(get(candidates, row), first(left)):
                sharers, left = sharers + 1, rest(left)
            for _ in range(sharers):
                odds[row, first(group)], group = weight / (total * sharers), rest(group)


class GreedyPolicy(Policy):
    """Plays the candidate with the highest logit, or the lowest card among equals, unless it
    `draws` its moves."""

    rating_unit = "probability"
    reading: Reading
    trained_under: Rules | None = None
    """A stored network makes no move that its own rules never offered."""

    def __init__(self, game: Game, name: str) -> None:
        super().__init__(game, name)
        self.reseed(None)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def _offered(self, legal: Array) -> Array:
        return self.trained_under.offered(legal) if self.trained_under else legal

    def _forward(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        """Logits [rows, actions], and values in units of the stake."""
        raise NotImplementedError

    def _decide(self, views: Array, legal: Array) -> Array:
        if self.draws:
            return drawn(self.judge(views, legal), self._random)
        candidates, found, needed = self.reading.sort(views, self._offered(legal))
        moves = found[1]
        if needed and len(legal) == 1:  # For one table, the sorting takes a fifth of the time.
            encoder = self.reading.encoders[needed.bit_length() - 1]
            logits, _ = self._forward(encoder, views, candidates, _THE_ONLY_ROW)
            _best_moves(candidates, _THE_ONLY_ROW, logits, moves)
        elif needed:
            for rows, logits, _ in self._judged(views, candidates, found[2]):
                _best_moves(candidates, rows, logits, moves)
        return moves

    _choose = _decide

    def logits(self, views: Array, legal: Array) -> Array:
        """Logits [rows, actions]. Illegal moves, and those that only repeat another, have -inf."""
        views = self._checked(views, legal)
        candidates, (_, _, experts), _ = self.reading.sort(views, self._offered(legal))
        table = np.zeros((len(legal), self.game.num_actions), np.float32)
        for rows, logits, _ in self._judged(views, candidates, experts):
            table[rows] = logits
        return np.where(as_mask(candidates, self.game.num_actions), table, -np.inf)

    def judge(self, views: Array, legal: Array, values: bool = False) -> Judgement:
        views, legal = self._checked(views, legal), self._offered(legal)
        candidates, (experts, moves, with_a_choice), _ = self.reading.sort(views, legal)
        shape, asked = (len(legal), self.game.num_actions), experts if values else with_a_choice
        table, odds, foreseen = np.zeros(shape, np.float32), np.zeros(shape), np.zeros(len(legal))
        for rows, logits, judged in self._judged(views, candidates, asked):
            _best_moves(candidates, rows, logits, moves)
            table[rows], foreseen[rows] = logits, judged
        _write_odds(legal, candidates, table, odds)
        return Judgement(moves, odds, odds, self._in_chips(views, foreseen) if values else None)

    def _in_chips(self, views: Array, values: Array) -> Array | None:
        return None

    def _judged(self, views: Array, options: Array, experts: Array) -> Iterator[tuple[Array, ...]]:
        for index, encoder in enumerate(self.reading.encoders):
            all_rows = np.flatnonzero(experts == index)
            for start in range(0, len(all_rows), _ROWS_AT_ONCE):
                rows = all_rows[start : start + _ROWS_AT_ONCE]
                yield rows, *self._forward(encoder, views, options, rows)


class NetworkPolicy(GreedyPolicy):
    """`network` is the class, or its spec, that a checkpoint of a user's own network needs."""

    def __init__(
        self, checkpoint: Checkpoint, name: str, network: Any = None, file: Path | None = None
    ) -> None:
        super().__init__(checkpoint.game, name)
        self.file, self.draws = file, checkpoint.draws
        self.checkpoint, self.own, shape = checkpoint, None, checkpoint.shape
        self.trained_under = next(iter(checkpoint.tables), None)
        if len(checkpoint.tables) > len(usual_rules(checkpoint.tables)):
            self.trained_under = max(checkpoint.tables, key=self._moves_offered)
        self._prepare()
        if isinstance(shape, OwnShape):
            trained_as = None
            with suppress(KeyError, TypeError):
                trained_as = checkpoint.training["config"]["network"]["kind"]
            kind = class_for(shape, network, name, trained_as)
            self.own = OwnNetwork(kind, self.game, shape.options, checkpoint.weights)

    def _moves_offered(self, rules: Rules) -> int:
        return int(as_mask(rules.offered(~self.game.no_moves(1)), self.game.num_actions).sum())

    def _prepare(self) -> None:
        shape, weights = self.checkpoint.shape, self.checkpoint.weights
        self.reading = shape.reading(self.game)
        self.history = self.reading.history
        # Without the moves, the odds of a mixed policy would be far from those that it learnt.
        kinds = ("tells",) if self.checkpoint.draws else ("tells", "general")
        self.history_is_optional = isinstance(shape, Shape) and shape.kind in kinds
        is_compiled = isinstance(shape, Shape) and shape.kind != "history"
        self._experts = compiled_experts(self.game, shape, weights) if is_compiled else {}  # type: ignore[arg-type]
        if is_compiled:
            compile_beside(self.game, shape.architecture)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("reading", "_experts")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    @property
    def decisions_trained(self) -> int:
        return self.checkpoint.training["decisions"]

    def _forward(
        self, encoder: Any, views: Array, options: Array, rows: Array
    ) -> tuple[Array, Array]:
        if self._experts:
            return self._experts[encoder](views, options, rows)
        inputs, shape = encoder(views, options, rows), self.checkpoint.shape
        if self.own:
            return self.own.judge(inputs)
        assert isinstance(shape, Shape)
        with on_one_thread():
            return forward(NUMPY, self.checkpoint.weights, encoder, shape.depth, inputs)

    @property
    def belief_head(self) -> GeneralEncoder | None:
        encoders = (expert.encoder for expert in self._experts.values())
        return next((each for each in encoders if isinstance(each, GeneralEncoder)), None)

    def beliefs(self, observation: AnyObservation, mask: ArrayLike | None = None) -> Array:
        if not self.belief_head:
            return super().beliefs(observation, mask)
        views, _, is_batch = self._packed(observation, mask)
        chances = self.belief_head.beliefs(views)[:, : views["players"].max(initial=0)]
        return chances if is_batch else chances[0]

    def knows_payouts(self, views: Array) -> bool:
        """For a player count that it has not met, those of its first must do."""
        for players in np.unique(views["players"]).tolist():
            own = views[views["players"] == players]
            trained = self._trained_with(players) or self.checkpoint.tables[:1]
            if trained and not any(rules.pays_alike(own) for rules in trained):
                return False
        return True

    def _trained_with(self, players: int) -> list[Rules]:
        return [rules for rules in self.checkpoint.tables if rules.num_players == players]

    def _in_chips(self, views: Array, values: Array) -> Array:
        if not self.knows_payouts(views):
            raise KorttiError(
                f"{self.name} has no value under other payouts than its own: ask think"
            )
        values[are_settled(self.game, views)] = 0  # Training never shows the network these.
        stages = self.game.stages
        stage = views["stage"] if len(stages) > 1 else np.full(len(views), min(stages))
        trained = usual_rules(self.checkpoint.tables)
        for players in np.unique(views["players"]).tolist():
            rules = trained.get(players) or self.game.options.from_options({"num_players": players})
            rows = views["players"] == players
            values[rows] *= stakes(self.game, rules).take(stage[rows], mode="clip")
        return values

    def warn_unless_trained_for(self, rules: Rules) -> None:
        """An option that has had several values in training may have any, as may one that only
        `repeats` the game."""
        trained, differences = usual_rules(self.checkpoint.tables), []
        if known := list(map(dataclasses.asdict, self._trained_with(rules.num_players))):
            then = {k: v for k, v in known[0].items() if all(each[k] == v for each in known)}
            now = {option: dataclasses.asdict(rules)[option] for option in then}
        else:
            counts = ", ".join(map(str, trained))
            differences.append(f"{counts} players, not {rules.num_players}")
            then = {k: v for table in trained.values() for k, v in table.house_rules().items()}
            now = rules.house_rules()
        repeats = {each.name for each in dataclasses.fields(rules) if each.metadata.get("repeats")}
        for option in sorted((then.keys() | now.keys()) - repeats):
            if then.get(option) != now.get(option):
                old, new = (side.get(option, "its default") for side in (then, now))
                differences.append(f"the rule {option} at {old}, not {new}")
        if differences:
            warnings.warn(
                f"{self.name} was trained with {'; '.join(differences)}: it may play less well",
                stacklevel=3,
            )


def has_pretrained(game: Game) -> bool:
    return shipped_file(f"{game.id}.safetensors").is_file() and not is_users(game)


def pretrained_path(game: Game, name: str = "pretrained") -> Path:
    """An agent that is replaced stays as GAME-RELEASE, by the last release that had it."""
    for later in SHIPPED[SHIPPED.index(name) :: -1]:
        stem = game.id + later.removeprefix("pretrained")
        if (path := shipped_file(f"{stem}.safetensors")).is_file() and not is_users(game):
            return path
    raise CheckpointError(f"no pretrained agent is installed for {game.id}")
