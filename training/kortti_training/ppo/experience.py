"""What a reward and a loss are given. docs/your_own_ideas.md lists the attributes for users."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kortti.compiling.compiled import Array, taken
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.moves import as_mask
from kortti.engine.views import unpack
from kortti.networks.general import GeneralEncoder
from kortti_training.config.keys import Ppo
from kortti_training.ppo.models import Model, on_device, padded
from kortti_training.ppo.repeats import distinct

_DECISIONS_A_LESSON = 12  # Those of one deal teach a belief head nearly the same.
_LEAST_ADVANTAGE = 0.1  # In standard deviations. Every decision bears on the entropy.


@dataclass
class Decisions:
    """The learner's decisions in one deal at each of a thread's tables, in the order made."""

    game: Game
    views: Array
    held: Array
    """The true hands as sets [row, seat], from the deciding seat's."""
    candidates: Array
    """The legal moves that the network tells apart."""
    actions: Array
    log_probabilities: Array
    values: Array
    """In units of the deal's stake."""
    stakes: Array
    chips: Array
    """Won above the table's mean, up to the seat's next decision or the end of the deal."""
    next: Array
    """The row of that next decision, or -1."""
    by_expert: list[Array]
    beyond: Array | float = 0.0
    """At a seat's last decision: the chips that it expects from the later deals."""
    guides: Array | None = None
    """[row, action]: logits that the policy is drawn toward, the magnet's or a teacher's."""
    counts: Array | None = None
    """How many decisions each row stands for, once they are `merged` or thinned."""
    advantages: Array = field(init=False)
    returns: Array = field(init=False)

    def __post_init__(self) -> None:
        self.advantages, self.returns = np.zeros((2, len(self)), np.float32)

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def done(self) -> Array:
        return self.next < 0

    def merged(self) -> "Decisions":
        """One row for all that made one move in one position, with their mean advantage and return.

        The usual loss has the same gradient then, but for its clipping.
        """
        every, actions = np.arange(len(self)), self.game.num_actions
        firsts, positions = distinct(self.views, self.candidates, every)
        cells = positions * actions + self.actions
        counts = np.bincount(cells, minlength=len(firsts) * actions)
        kept, some = np.flatnonzero(counts), np.zeros(len(counts), np.int64)
        some[cells] = every  # The last of each, whose true hands are as good as any.
        rows, experts = some[kept], np.zeros(len(self), np.int64)
        for number, own in enumerate(self.by_expert):
            experts[own] = number
        names = ("held", "candidates", "actions", "log_probabilities", "values", "stakes", "chips")
        merged = Decisions(
            self.game,
            taken(self.views, rows),
            **{name: getattr(self, name)[rows] for name in names},
            next=np.full(len(rows), -1),
            by_expert=[np.flatnonzero(experts[rows] == n) for n in range(len(self.by_expert))],
            counts=counts[kept].astype(np.float32),
        )
        for name in ("advantages", "returns"):
            getattr(merged, name)[:] = np.bincount(cells, getattr(self, name))[kept] / counts[kept]
        return merged

    def thin(self, random: np.random.Generator, share: float) -> None:
        """Learn from a share of the decisions, drawn by the size of their advantages. Each then
        counts for those that were dropped, so the gradient is right on average."""
        self.counts = np.ones(len(self), np.float32)
        for number, rows in enumerate(self.by_expert):
            chances = np.abs(self.advantages[rows]) + _LEAST_ADVANTAGE
            for _ in range(4):  # What is cut off at certainty goes to the others.
                chances = np.minimum(chances * (share * len(rows) / (chances.sum() or 1)), 1)
            self.counts[rows] = 1 / chances
            self.by_expert[number] = rows[random.random(len(rows)) < chances]

    def hands(self, rows: Array | slice = slice(None)) -> Array:
        """bool [row, seat, card], with as many seats as the game can have."""
        sets = self.held[rows, : max(self.game.options.seats)]
        return as_mask(sets.ravel()).reshape(*sets.shape, NUM_CARDS)

    @cached_property
    def observation(self) -> Array:
        return unpack(self.game, self.views, self.candidates)["observation"]


@dataclass
class Minibatch:
    """Some decisions of one expert."""

    model: Model
    encoder: Any
    decisions: Decisions
    rows: Array
    sent: dict[str, list[Tensor]] | None = None

    def arrays(self) -> dict[str, list[Array]]:
        old, rows = self.decisions, self.rows
        columns = (old.log_probabilities, old.values, old.advantages, old.returns)
        return {
            "decided": [old.actions[rows], np.stack([column[rows] for column in columns])],
            "inputs": self.model.inputs(self.encoder, old.views, old.candidates, rows),
            "lessons": self.lessons(),
            "hands": [old.hands(rows)] if self.model.has_critic else [],
            "shares": [] if old.counts is None else [old.counts[rows] / old.counts[rows].sum()],
            "guides": [] if old.guides is None else [old.guides[rows]],
        }

    def lessons(self) -> list[Array]:
        """For a belief head. Rows are taken by their counts, since a large advantage is a sign of
        where the cards lay."""
        if not isinstance(self.encoder, GeneralEncoder):
            return []
        old, number = self.decisions, padded(len(self.rows) // _DECISIONS_A_LESSON + 1, 2)
        ends = np.cumsum(np.ones(len(self.rows)) if old.counts is None else old.counts[self.rows])
        some = self.rows[ends.searchsorted((np.arange(number) + 0.5) * (ends[-1] / number))]
        return [*self.encoder.lessons(taken(old.views, some), old.held[some])]

    def tensors(self) -> dict[str, list[Tensor]]:
        return self.sent or {k: [*map(torch.from_numpy, v)] for k, v in self.arrays().items()}


def send_ahead(minibatches: Sequence[Minibatch], device: torch.device) -> None:
    """A GPU gets all of an iteration at once. On the CPU each is made when it is needed, which
    keeps it in the cache and is as quick as reading it from memory."""
    if device.type != "cpu":
        arrays = [minibatch.arrays() for minibatch in minibatches]
        tensors = iter(on_device([a for own in arrays for v in own.values() for a in v], device))
        for minibatch, own in zip(minibatches, arrays, strict=True):
            minibatch.sent = {name: [next(tensors) for _ in each] for name, each in own.items()}


@dataclass
class Batch:
    """A minibatch as tensors, and what the network makes of it now."""

    minibatch: Minibatch
    actions: Tensor
    numbers: Tensor
    logits: Tensor
    values: Tensor
    guides: Tensor | None
    shares: Tensor | None
    network: torch.nn.Module | None
    """The user's own module, if the run has one."""
    settings: Ppo
    measures: "Measures"
    random: np.random.Generator
    progress: float
    entropy_weight: float

    def __post_init__(self) -> None:
        self.old_log_probabilities, self.old_values, self.advantages, self.returns = self.numbers
        self.log_probabilities = self.logits.log_softmax(dim=1)
        self.chosen_log_probabilities = self.log_probabilities.gather(1, self.actions[:, None])[
            :, 0
        ]

    def mean(self, values: Tensor) -> Tensor:
        """Over the decisions, of a number or of a row's sum."""
        if self.shares is not None:
            return values.reshape(len(values), -1).sum(dim=1) @ self.shares
        return values.mean() if values.ndim == 1 else values.sum() / len(values)

    def log(self, name: str, value: Any) -> None:
        self.measures.add(f"{name}/{self.minibatch.encoder.name}", value)

    @property
    def probabilities(self) -> Tensor:
        return self.logits.softmax(dim=1)  # `exp` is many times slower on the absent moves.

    @property
    def observation(self) -> Tensor:
        return self._tensor(self._seen["observation"]).float()

    @property
    def action_mask(self) -> Tensor:
        return self._tensor(self._seen["action_mask"]).bool()

    @property
    def hands(self) -> Tensor:
        return self._tensor(self.minibatch.decisions.hands(self.minibatch.rows))

    @property
    def history(self) -> Tensor | None:
        return self._tensor(self._seen["history"]).long() if "history" in self._seen else None

    @cached_property
    def _seen(self) -> dict[str, Array]:
        old, rows = self.minibatch.decisions, self.minibatch.rows
        return unpack(old.game, old.views.take(rows), old.candidates[rows])

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.logits.device)


class Measures:
    """Means over an iteration. They stay on their device until it ends."""

    def __init__(self) -> None:
        self._values: dict[str, list[Any]] = defaultdict(list)

    def add(self, name: str, value: Any) -> None:
        is_tensor = isinstance(value, Tensor)
        self._values[name].append(value.detach().reshape(()).float() if is_tensor else float(value))

    def means(self) -> dict[str, float]:
        means = {name: sum(values) / len(values) for name, values in self._values.items()}
        there = {name: m for name, m in means.items() if isinstance(m, Tensor) and not m.is_cpu}
        if there:
            means |= zip(there, torch.stack([*there.values()]).cpu().tolist(), strict=True)
        return {name: float(mean) for name, mean in means.items()}
