"""What a reward and a loss are given. docs/your_own_ideas.md lists the attributes for users."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kortti.core.compiled import Array
from kortti.core.game import Game
from kortti.core.views import unpack
from kortti_training.config.keys import Ppo


@dataclass
class Decisions:
    """The learner's decisions in one deal at each of a thread's tables, in the order made."""

    game: Game
    views: Array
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
    advantages: Array = field(init=False)
    returns: Array = field(init=False)

    def __post_init__(self) -> None:
        self.advantages, self.returns = np.zeros((2, len(self)), np.float32)

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def done(self) -> Array:
        return self.next < 0

    @cached_property
    def observation(self) -> Array:
        return unpack(self.game, self.views, self.candidates)["observation"]


@dataclass
class Batch:
    """Some decisions of one expert, as tensors, and what the network makes of them now."""

    decisions: Decisions
    rows: Array
    logits: Tensor
    values: Tensor
    network: torch.nn.Module | None
    """The user's own module, if the run has one."""
    settings: Ppo
    log: Callable[[str, Any], None]
    random: np.random.Generator
    progress: float
    entropy_weight: float

    def __post_init__(self) -> None:
        old = self.decisions
        self.actions = self._tensor(old.actions[self.rows])
        columns = (old.log_probabilities, old.values, old.advantages, old.returns)
        numbers = self._tensor(np.stack([column[self.rows] for column in columns]))
        self.old_log_probabilities, self.old_values, self.advantages, self.returns = numbers
        self.log_probabilities = self.logits.log_softmax(dim=1)
        self.chosen_log_probabilities = self.log_probabilities.gather(1, self.actions[:, None])[
            :, 0
        ]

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
    def history(self) -> Tensor | None:
        return self._tensor(self._seen["history"]).long() if "history" in self._seen else None

    @cached_property
    def _seen(self) -> dict[str, Array]:
        old = self.decisions
        return unpack(old.game, old.views.take(self.rows), old.candidates[self.rows])

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.logits.device)


class Measures:
    """Means over an iteration. They stay on their device until it ends."""

    def __init__(self) -> None:
        self._values: dict[str, list[Tensor]] = defaultdict(list)

    def add(self, expert: str, name: str, value: Any) -> None:
        tensor = value.detach() if isinstance(value, Tensor) else torch.tensor(float(value))
        self._values[f"{name}/{expert}"].append(tensor.reshape(()))

    def means(self) -> dict[str, float]:
        return {tag: float(sum(values)) / len(values) for tag, values in self._values.items()}
