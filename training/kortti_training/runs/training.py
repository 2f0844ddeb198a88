"""Between a run's stored state and the learner that advances it."""

import copy
import math
import threading
import warnings
from contextlib import ExitStack

import numpy as np
import torch

from kortti.compiling.compiled import Array, start_of, words
from kortti.networks.network import NetworkPolicy
from kortti.networks.own_network import network_class
from kortti.policies.base import Policy
from kortti.support.errors import CheckpointError, KorttiError
from kortti_training.config.keys import stage_keys
from kortti_training.imitation.lessons import lesson
from kortti_training.ppo.algorithm import Learner
from kortti_training.ppo.models import Hardware, Model, Player, model_of
from kortti_training.ppo.own import named_loss, named_reward
from kortti_training.ppo.rollout import Collector, Opponents, fresh_tables
from kortti_training.ppo.threads import Threads
from kortti_training.runs.errors import NotFinite
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.state import RunState, Snapshot, stored_fields
from kortti_training.seeds import Purpose, derived_seed, generator

_TORCH_RANDOM = threading.RLock()
_SHARED_RANDOM = (
    "runs in threads share PyTorch's one random stream, so none of them will repeat if its network "
    "or loss draws from it, as dropout does: give each run a process of its own"
)


class Training:
    """The state changes only in `record`, so at any other time it is whole, and can be saved."""

    def __init__(self, state: RunState, hardware: Hardware, ranks: Ranks, stack: ExitStack) -> None:
        self.state, self._hardware, self._ranks = state, hardware, ranks
        self._config = config = state.config
        self._game = config.played_game()
        self.own_class = network_class(config.network.kind) if config.network.is_own else None
        # A user's module has one state and one random stream, and MPS is not thread-safe.
        workers = 1 if self.own_class or hardware.device.type == "mps" else config.threads
        if self.own_class:
            torch.set_num_threads(config.threads)
        self._seeds_torch = bool(self.own_class or config.ppo.loss)
        if self._seeds_torch:
            gpus = [hardware.device] if hardware.device.type == "cuda" else []
            stack.enter_context(torch.random.fork_rng(gpus))
            if _TORCH_RANDOM.acquire(blocking=False):
                stack.callback(_TORCH_RANDOM.release)
            else:
                warnings.warn(_SHARED_RANDOM, stacklevel=2)
        self._threads = Threads(workers)
        stack.callback(self._threads.close)
        self._split = [ranks.count, workers, config.ppo.tables]
        self._counts = config.counts_by_thread(workers)
        self._fixed = [list(map(self._opponent, config.opponents.specs)) for _ in range(workers)]
        spec = config.teacher.spec
        self._teachers = [config.load_policy(spec) for _ in range(workers)] if spec else []
        self.learner = self._learner(self._own_tables(workers))

    def warm_up(self) -> None:
        """Compile everything and try the user's code, on copies and outside the budget."""
        tables = self._own_tables(len(self._fixed))[0][:32]
        for size in (len(tables), len(tables) // 2 + 1):  # So that no wrong shape fits by chance.
            learner = self._learner([tables[:size]])
            learner.settings = learner.settings.model_copy(update={"epochs": 1, "minibatches": 1})
            others = [learner.model.player(), *self._fixed[0]]
            shares = [(policy, 0.5 / len(others)) for policy in others]
            randoms = [np.random.default_rng(0)]
            if self._teachers:
                lesson(learner, 0, self._teachers[:1], randoms, lambda own: own)
            _, measures = learner.iterate(0, [shares], randoms, lambda own: own)
            if not math.isfinite(measures["gradient_norm"]):
                raise KorttiError("the loss or its gradient is not finite at the very first step")

    def iterate(self, progress: float) -> tuple[int, dict[str, float]]:
        pool, random = self.state.pool, self._random(0)
        # One snapshot an iteration, so that its tables make one batch.
        snapshot = self.player(pool[random.integers(len(pool))]) if pool else None
        randoms = [self._random(thread + 1) for thread in range(len(self._fixed))]
        opponents = [self._table(f, snapshot, r) for f, r in zip(self._fixed, randoms, strict=True)]
        self.seed_torch(0)
        learner, model, mean = self.learner, self.learner.model, self._ranks.mean
        taught = self._config.teacher.share * bool(self._teachers)
        if progress < taught and not self.state.has_graduated:
            decisions, measures = lesson(learner, progress / taught, self._teachers, randoms, mean)
        else:
            progress = max(progress - taught, 0) / (1 - taught)
            decisions, measures = learner.iterate(progress, opponents, randoms, mean)
        if not math.isfinite(measures["gradient_norm"]) or not model.vector.isfinite().all():
            raise NotFinite("the loss or its gradient is not finite")
        model.share_buffers(self._ranks.writers)
        return decisions, measures

    def record(self, decisions: int, seconds: float, evaluation_due: bool) -> None:
        """Bring an iteration into the state. All ranks must call this."""
        state, model, table_type = (
            self.state,
            self.learner.model,
            start_of(self._game.rules.TABLE, "_partners"),
        )
        own = [words(c.tables)[:, : table_type.itemsize // 8] for c in self.learner.collectors]
        tables = self._ranks.gather(np.concatenate(own)).ravel().view(table_type)
        latest, (mean, square) = Snapshot(model.weights(), decisions, seconds), model.moments()
        spent = self._config.budget_spent(decisions, seconds)
        if magnet := self.learner.magnet:
            step = spent - state.budget_spent()
            magnet.follow(model, min(self._config.ppo.magnet_spans * step, 1))
        if self._teachers:
            state.has_graduated |= spent >= self._config.teacher.share
        every = self._config.opponents.snapshot_every
        if decisions // every > state.latest.decisions // every:
            state.set_pool([*state.pool, latest])
        vars(state).update(
            latest=latest,
            iteration=state.iteration + 1,
            adam_steps=model.optimiser.steps,
            adam_mean=mean,
            adam_square=square,
            magnet=magnet.weights() if magnet else {},
            tables={name: tables[name] for name in stored_fields(self._game)},
            table_split=self._split,
            evaluation_due=evaluation_due,
        )

    def player(self, snapshot: Snapshot) -> Player:
        player = self._model(snapshot).player()
        player.draws = self._config.draws
        return player

    def seed_torch(self, purpose: int) -> None:
        """For a user's dropout and noise, so that a resumed run draws the same numbers."""
        if self._seeds_torch:
            path = (self.state.iteration, self._ranks.rank, purpose)
            torch.manual_seed(derived_seed(self._config.seed, Purpose.TORCH, *path))

    def _model(self, snapshot: Snapshot) -> Model:
        shape, weights = self.state.shape, snapshot.weights
        return model_of(self._game, shape, weights, self._hardware, self.own_class)

    def _learner(self, shares: list[Array]) -> Learner:
        state, ppo, model = self.state, self._config.ppo, self._model(self.state.latest)
        if state.adam_steps:
            if not model.fits(state.adam_mean) or not model.fits(state.adam_square):
                raise CheckpointError("the run's optimiser does not fit the weights that it trains")
            model.restore_moments(state.adam_steps, state.adam_mean, state.adam_square)
        stages = stage_keys(self._game)
        repeats = {stages[name]: times for name, times in ppo.deal_repeats.items()}
        collectors = [
            Collector(model.reading, tables, counts, repeats)
            for tables, counts in zip(shares, self._counts, strict=False)
        ]
        loss, reward = named_loss(ppo.loss), named_reward(ppo.reward)
        magnet = self._model(Snapshot(state.magnet or state.latest.weights)) if ppo.magnet else None
        merges = self._config.merges_repeats
        return Learner(model, collectors, ppo, self._threads, loss, reward, magnet, merges)

    def _opponent(self, spec: str) -> Policy:
        """A checkpoint runs on the learner's device and precision, which is faster than NumPy."""
        policy = self._config.load_policy(spec)
        if not isinstance(policy, NetworkPolicy):
            return policy
        if policy.own:
            policy.origin = spec
            return policy
        stored = policy.checkpoint
        player = Model(self._game, stored.shape, stored.weights, self._hardware).player()
        player.trained_under, player.draws = policy.trained_under, policy.draws
        return player

    def _table(
        self, fixed: list[Policy], snapshot: Policy | None, random: np.random.Generator
    ) -> Opponents:
        settings = self._config.opponents
        for opponent in fixed:
            opponent.reseed(int(random.integers(1 << 63)))
        shares = [(opponent, settings.share / len(fixed)) for opponent in fixed]
        if snapshot and snapshot.draws:  # Each thread needs a random stream of its own.
            snapshot = copy.copy(snapshot)
            snapshot.reseed(int(random.integers(1 << 63)))
        rest = 1 - settings.share * bool(fixed)
        return [*shares, (snapshot, settings.pool_share * rest)] if snapshot else shares

    def _own_tables(self, workers: int) -> list[Array]:
        """Each thread's tables: the stored ones, or else new ones."""
        config, state, rank = self._config, self.state, self._ranks.rank
        shares = np.array_split(np.arange(config.ppo.tables), workers)
        if (stored := state.tables_for(self._split)) is None:
            path = (Purpose.TRAINING, state.iteration, rank)
            return [
                fresh_tables(self._game, counts, generator(config.seed, *path, n))
                for n, counts in enumerate(self._counts)
            ]
        return [stored[rank * config.ppo.tables + rows] for rows in shares]

    def _random(self, stream: int) -> np.random.Generator:
        path = (self.state.iteration, self._ranks.rank, stream)
        return generator(self._config.seed, Purpose.ITERATION, *path)
