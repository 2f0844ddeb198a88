"""PPO itself: an iteration plays one deal at every table, then takes gradient steps."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array
from kortti_training.ppo.model import FrozenModel, Hardware, Model
from kortti_training.ppo.pool import thinned
from kortti_training.ppo.rollout import fresh_tables
from kortti_training.ppo.stopwatch import network_time, waiting_time
from kortti_training.ppo.worker import Worker
from kortti_training.runs.errors import TrainingError
from kortti_training.runs.ranks import Ranks, Team
from kortti_training.runs.state import RunState, Snapshot
from kortti_training.seeds import Purpose, generator

T = TypeVar("T")

_ADAM_BETAS = (0.9, 0.99)


class Learner:
    """Advances a `RunState`. Threads, like ranks, each play and learn from tables of their own:
    PyTorch's own threads gain little on matrices this small."""

    def __init__(self, state: RunState, hardware: Hardware, ranks: Ranks) -> None:
        self.state, self.config, self._ranks = state, state.config, ranks
        self.model = self._model_of(state.latest, hardware)
        self._optimiser = torch.optim.Adam(
            [self.model.vector], betas=_ADAM_BETAS, fused=hardware.device.type != "mps"
        )
        if state.adam_steps:
            self._restore_optimiser()
        self._table_split = [ranks.count, self.config.threads, self.config.ppo.tables]
        self._workers = [Worker(self.config, self.model, tables) for tables in self._own_tables()]
        self._threads = ThreadPoolExecutor(
            self.config.threads, initializer=torch.set_num_threads, initargs=(1,)
        )

    def close(self) -> None:
        self._threads.shutdown()

    def warm_up(self) -> None:
        """Compile everything on a copy of some tables, so that the budget is not spent on it."""
        worker = Worker(self.config, self.model, self._workers[0].collector.tables[:32].copy())
        policy = FrozenModel(self.model)
        worker.collect(policy, policy, np.random.default_rng(0))
        worker.gradient(0, 0.0)

    def iterate(self, progress: float, team: Team) -> tuple[int, dict[str, float]]:
        """One iteration. Returns this rank's decisions, and measures for TensorBoard."""
        settings = self.config.ppo
        learning_rate = _between(settings.learning_rate, settings.final_learning_rate, progress)
        entropy_weight = _between(settings.entropy, settings.final_entropy, progress)
        self._optimiser.param_groups[0]["lr"] = learning_rate

        learner, snapshot = FrozenModel(self.model), self._draw_snapshot()
        decisions = self._on_every_thread(
            lambda thread, worker: worker.collect(learner, snapshot, self._random(thread + 1))
        )
        for step in range(settings.epochs * settings.minibatches):
            gradient_norm = self._descend(step, entropy_weight, team)
        self.state.iteration += 1
        return sum(decisions), self._workers[0].measures() | {
            "gradient_norm": gradient_norm,
            "learning_rate": learning_rate,
            "entropy_weight": entropy_weight,
        }

    def _descend(self, step: int, entropy_weight: float, team: Team) -> float:
        gradients = self._on_every_thread(lambda _, worker: worker.gradient(step, entropy_weight))
        with waiting_time:
            total = team.sum(reduce(Tensor.add_, gradients))
        with network_time:
            gradient = total.div_(len(gradients) * self._ranks.count)
            norms = []
            for of_expert in gradient.split(self.model.expert_sizes):
                norms.append(float(of_expert.norm()))
                if not math.isfinite(norms[-1]):
                    raise TrainingError("the loss or its gradient is not finite")
                if norms[-1] > self.config.ppo.max_gradient_norm:
                    of_expert.mul_(self.config.ppo.max_gradient_norm / norms[-1])
            self.model.vector.grad = gradient
            self._optimiser.step()
        self.state.adam_steps += 1
        return math.hypot(*norms)

    def record_progress(self, decisions: int, seconds: float) -> None:
        """Note what all ranks have spent so far, and add to the pool when a snapshot is due."""
        state, settings = self.state, self.config.opponents
        due = (
            decisions // settings.snapshot_every > state.latest.decisions // settings.snapshot_every
        )
        state.latest = Snapshot(self.model.arrays(), decisions, seconds)
        if due:
            state.pool = thinned([*state.pool, state.latest], settings.pool_size)

    def complete_state(self, team: Team) -> RunState:
        """Bring the optimiser and every rank's tables into the state. All ranks must call this."""
        state, table_type = self.state, self.model.game.rules.TABLE
        if moments := self._optimiser.state.get(self.model.vector):
            state.adam_mean = self.model.arrays(moments["exp_avg"])
            state.adam_square = self.model.arrays(moments["exp_avg_sq"])
        words = np.concatenate([w.collector.tables.view(np.int64) for w in self._workers])
        tables = team.gather(words).ravel().view(table_type)
        state.tables = {name: tables[name] for name in table_type.names}
        state.table_split = self._table_split
        return state

    def frozen(self, snapshot: Snapshot) -> FrozenModel:
        return FrozenModel(self._model_of(snapshot, self.model.hardware))

    def _restore_optimiser(self) -> None:
        stored = self._optimiser.state_dict()
        stored["state"][0] = {
            "step": torch.tensor(float(self.state.adam_steps)),
            "exp_avg": self.model.flatten(self.state.adam_mean),
            "exp_avg_sq": self.model.flatten(self.state.adam_square),
        }
        self._optimiser.load_state_dict(stored)

    def _own_tables(self) -> list[Array]:
        """Each thread's tables: the stored ones, unless they were split another way."""
        config, rank = self.config, self._ranks.rank
        shares = np.array_split(np.arange(config.ppo.tables), config.threads)
        if self.state.table_split != self._table_split:
            path = (Purpose.TRAINING, self.state.iteration, rank)
            return [
                fresh_tables(config, len(rows), generator(config.seed, *path, thread))
                for thread, rows in enumerate(shares)
            ]
        stored = np.zeros(self._ranks.count * config.ppo.tables, self.model.game.rules.TABLE)
        for name, column in self.state.tables.items():
            stored[name] = column
        return [stored[rank * config.ppo.tables + rows] for rows in shares]

    def _model_of(self, snapshot: Snapshot, hardware: Hardware) -> Model:
        return Model(
            self.config.played_game(), self.config.network.shape, snapshot.weights, hardware
        )

    def _draw_snapshot(self) -> FrozenModel | None:
        """One snapshot an iteration, so that its tables make one batch."""
        if not (pool := self.state.pool):
            return None
        return self.frozen(pool[self._random(0).integers(len(pool))])

    def _random(self, stream: int) -> np.random.Generator:
        path = (self.state.iteration, self._ranks.rank, stream)
        return generator(self.config.seed, Purpose.ITERATION, *path)

    def _on_every_thread(self, job: Callable[[int, Worker], T]) -> list[T]:
        first, *others = self._workers
        futures = [self._threads.submit(job, n, worker) for n, worker in enumerate(others, 1)]
        own = job(0, first)
        with waiting_time:
            return [own, *(future.result() for future in futures)]


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
