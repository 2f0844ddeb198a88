"""Everything that a run needs in order to go on, and its stored form.

No random generator is stored: each iteration derives its own from the seed and its number.
"""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, TypeAdapter, ValidationError

from kortti.compiling.compiled import Array, start_of
from kortti.engine.game import Game
from kortti.engine.registry import UnknownGameError, find_game
from kortti.networks.architecture import Shape
from kortti.networks.own_network import OwnShape
from kortti.policies.checkpoint import Checkpoint, read_shape
from kortti.support.errors import KorttiError
from kortti.support.tensor_file import TensorFormat
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings
from kortti_training.runs.older import EARLIER_DEFAULTS, current_facts

FORMAT = TensorFormat("kortti run state", version=3, most_bytes=32 << 30)
_TENSOR_GROUPS = ("adam_mean", "adam_square", "magnet", "tables")

Weights = dict[str, Array]
_Count = Annotated[int, Field(ge=0, lt=1 << 62)]


@dataclass(frozen=True)
class Snapshot:
    """The network at one moment of a run."""

    weights: Weights
    decisions: int = 0
    seconds: float = 0.0

    @property
    def file_name(self) -> str:
        return f"{self.decisions:015}.safetensors"


@dataclass(kw_only=True)
class _Facts:
    """What is stored as it is, in JSON."""

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    file_settings: Settings = field(default_factory=dict)
    """What the config file said, so that a later edit to it can be told from a flag."""
    best_score: float | None = None
    iteration: _Count = 0
    adam_steps: _Count = 0
    table_split: list[_Count] = field(default_factory=list)
    """The ranks, threads and tables a rank that `tables` were made for."""
    event_sizes: dict[str, _Count] = field(default_factory=dict)
    """How long each of the run's own logs was at this save."""
    evaluation_due: bool = True
    retired_snapshots: list[str] = field(default_factory=list)
    """The files of those that have left the pool, until they are deleted."""
    contents: dict[str, str] = field(default_factory=dict)
    """Digests of the code and the checkpoints that the config names, by spec."""
    earlier_settings: dict[str, list[Any]] = field(default_factory=dict)
    """The values that it was trained under before a resume changed them."""
    has_graduated: bool = False
    """Whether its teacher's lessons are over, which a larger budget does not undo."""


class _Outline(BaseModel, allow_inf_nan=False):
    config: Settings
    snapshots: list[tuple[_Count, NonNegativeFloat]] = Field(min_length=2)


@dataclass
class RunState(_Facts):
    config: Config
    shape: Shape | OwnShape
    latest: Snapshot
    best: Snapshot
    pool: list[Snapshot] = field(default_factory=list)
    adam_mean: Weights = field(default_factory=dict)
    adam_square: Weights = field(default_factory=dict)
    magnet: Weights = field(default_factory=dict)
    tables: dict[str, Array] = field(default_factory=dict)
    """The tables of all ranks and threads, by field."""

    def budget_spent(self) -> float:
        return self.config.budget_spent(self.latest.decisions, self.latest.seconds)

    def set_pool(self, snapshots: list[Snapshot]) -> None:
        """Keep as many as fit, with the newest, spread as evenly as can be over the run."""
        kept = list(snapshots)
        while len(kept) > self.config.opponents.pool_size:
            moments = [0, *(snapshot.decisions for snapshot in kept)]
            densest = min(range(len(kept) - 1), key=lambda i: moments[i + 2] - moments[i])
            self.retired_snapshots.append(kept.pop(densest).file_name)
        self.pool = kept

    def checkpoint(self, snapshot: Snapshot, **facts: Any) -> Checkpoint:
        training = {
            "method": "masked PPO",
            "decisions": snapshot.decisions,
            "seconds": round(snapshot.seconds, 1),
            "config": self.config.publishable(),
        }
        game, tables = self.config.played_game(), tuple(self.config.trained_rules())
        return Checkpoint(
            game, tables, self.shape, snapshot.weights, training | facts, self.config.draws
        )

    def to_bytes(self) -> bytes:
        snapshots = [self.latest, self.best, *self.pool]
        groups = {f"snapshot{index}": s.weights for index, s in enumerate(snapshots)}
        groups |= {name: getattr(self, name) for name in _TENSOR_GROUPS}
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        facts = {name: getattr(self, name) for name in vars(_Facts())} | {
            "config": self.config.settings(),
            "network": asdict(self.shape),
            "snapshots": [[s.decisions, s.seconds] for s in snapshots],
        }
        return FORMAT.to_bytes(tensors, facts)

    @classmethod
    def from_bytes(cls, data: bytes, source: object) -> "RunState":
        groups: dict[str, Weights] = {}
        for key, tensor in FORMAT.tensors(data, source).items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = np.array(tensor)
        facts = FORMAT.facts(data, source)
        try:
            outline = _Outline.model_validate(facts)
            find_game(str(outline.config.get("game")))
            facts = current_facts(facts, config := Config.of(EARLIER_DEFAULTS | outline.config))
            plain = TypeAdapter(_Facts).validate_python(
                {n: facts.get(n, ...) for n in vars(_Facts())}
            )
            shape = read_shape(facts["network"])
        except ValidationError as error:
            fact = error.errors()[0]["loc"][0]
            raise FORMAT.damaged(source, f"its {fact} is missing or wrong") from None
        except UnknownGameError as error:
            raise KorttiError(
                f"{source}: {error}. A stored state never imports code: name a game of your own "
                "in the config, or with --set game=FILE.py:GAME"
            ) from None
        except (KorttiError, KeyError, TypeError, AttributeError) as error:
            raise KorttiError(f"{source}: {error}") from None
        latest, best, *pool = (
            Snapshot(groups.get(f"snapshot{index}", {}), decisions, seconds)
            for index, (decisions, seconds) in enumerate(outline.snapshots)
        )
        tensors: dict[str, Any] = {name: groups.get(name, {}) for name in _TENSOR_GROUPS}
        state = cls(config, shape, latest, best, pool, **tensors, **vars(plain))
        if not state._networks_fit():
            raise FORMAT.damaged(source, "its tensors do not fit the network that it describes")
        return state

    def _networks_fit(self) -> bool:
        """A user's own class is checked when it is made."""
        if isinstance(self.shape, OwnShape) or self.config.network.is_own:
            return isinstance(self.shape, OwnShape) and self.config.network.is_own
        shapes = self.shape.of_game(self.config.played_game())
        groups = [snapshot.weights for snapshot in (self.latest, self.best, *self.pool)]
        groups += [self.adam_mean, self.adam_square] if self.adam_steps else []
        groups += [self.magnet] if self.magnet else []
        expected = {name: (shape, np.dtype(np.float32)) for name, shape in shapes.items()}
        return all(_layout(group) == expected for group in groups)

    def tables_for(self, split: list[int]) -> Array | None:
        """The stored tables, if they were split so and are fit to go on to their next deal.

        Compiled code checks no bounds, and another version's engine may have other fields.
        """
        game = self.config.played_game()
        tables = np.zeros(split[0] * split[2], game.rules.TABLE)
        stored = {"_is_last": tables["_is_last"]} | self.tables  # Older versions lack that.
        fields = {name: tables[name] for name in stored_fields(game)}
        if split != self.table_split or not _layout(stored).items() >= _layout(fields).items():
            return None
        fits, end = np.zeros(len(tables), np.bool_), 0
        of_threads = self.config.counts_by_thread(split[1]) * split[0]
        for rules, count in (each for counts in of_threads for each in counts.items()):
            own = tables[rows := slice(end, end := end + count)]
            rules.set_up(own)
            for name in fields:
                own[name] = stored[name][rows]
            rules.set_up(wanted := own.copy())
            wanted["hand_size"] = np.where(own["_sizes"], own["hand_size"], wanted["hand_size"])
            fits[rows] = wanted == own
        for number, limit in (("dealer", "players"), ("turn", "players"), ("deal", "deals_total")):
            fits &= (tables[number] >= 0) & (tables[number] < tables[limit])
        fits &= np.isin(tables["stage"], list(game.stages)) & (tables["scripted_deals"] == 0)
        return tables if (fits & (tables["deal_over"] == 1)).all() else None


def stored_fields(game: Game) -> list[str]:
    """What a table needs to go on from the end of a deal."""
    return [*(start_of(game.rules.TABLE, "_team").names or ()), "_is_last"]


def _layout(tensors: Weights) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}
