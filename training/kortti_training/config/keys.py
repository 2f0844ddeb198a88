"""The keys of a training config, with their defaults and limits."""

import reprlib
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from kortti.core.errors import KorttiError, did_you_mean
from kortti.core.game import Game
from kortti.core.options import Rules
from kortti.core.registry import find_game
from kortti.core.table import MAX_PLAYERS
from kortti.policies.architecture import MAX_DEPTH, MAX_WIDTH, Shape
from kortti_training.config.typed import rules_from

CONFIG_VERSION = 1


def _whole(value: Any) -> Any:
    """`1e6` is a float in TOML, and a count to people."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Count = Annotated[int, BeforeValidator(_whole)]
PlayerCount = Annotated[Count, Field(ge=3, le=MAX_PLAYERS)]


def key(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Network(Section):
    width: Count = key(128, "Units in a hidden layer.", ge=8, le=MAX_WIDTH)
    depth: Count = key(1, "Hidden layers after the first.", ge=0, le=MAX_DEPTH)

    @property
    def shape(self) -> Shape:
        return Shape(self.width, self.depth)


class Ppo(Section):
    tables: Count = key(
        2048, "Tables of each rank; each plays one deal an iteration.", ge=8, le=65_536
    )
    epochs: Count = key(1, "Passes over an iteration's decisions.", ge=1, le=32)
    minibatches: Count = key(24, "Gradient steps in a pass.", ge=1, le=1024)
    learning_rate: float = key(5e-3, "Adam's step size at the start.", gt=0, le=1)
    final_learning_rate: float = key(0.0, "Its value at the end of the budget.", ge=0, le=1)
    entropy: float = key(0.05, "Weight of the entropy bonus at the start.", ge=0, le=10)
    final_entropy: float = key(0.003, "Its value at the end of the budget.", ge=0, le=10)
    gae_lambda: float = key(0.5, "λ of the advantage estimate. γ is 1.", ge=0, le=1)
    clip: float = key(0.2, "PPO's limit on the change of a probability.", gt=0, le=1)
    value_weight: float = key(1.0, "Weight of the value loss.", ge=0, le=100)
    max_gradient_norm: float = key(1.0, "Gradients are scaled down to this.", gt=0, le=1000)
    player_weights: dict[str, Annotated[float, Field(ge=0.01, le=100)]] = key(
        {}, "By player count: its share of the tables, beside 1 for the others; 0.01 to 100."
    )
    deal_repeats: dict[str, Annotated[float, Field(ge=1, le=100)]] = key(
        {}, "How often a kind of deal is played, on average, before a table moves on; 1 to 100."
    )


class Opponents(Section):
    specs: Annotated[list[str], BeforeValidator(_listed)] = key(
        [], "Fixed opponents: bots or checkpoints. `--opponent` adds to them.", max_length=64
    )
    share: float = key(0.5, "Share of tables with fixed opponents, if there are any.", ge=0, le=1)
    pool_share: float = key(0.1, "Share of the other tables with a frozen snapshot.", ge=0, le=1)
    pool_size: Count = key(8, "Snapshots kept, in memory and on disk.", ge=1, le=64)
    snapshot_every: Count = key(2_000_000, "Decisions between snapshots.", ge=1, le=10**15)


class Evaluation(Section):
    times: Count = key(6, "Evaluations, spread evenly over the budget.", ge=1, le=10_000)
    against: str = key("tips", "The policy against which the best checkpoint is chosen.")
    games: Count = key(
        4000,
        "Games against it each time; an eighth as many against the other bots.",
        ge=1,
        le=10**6,
    )
    final_games: Count = key(20_000, "Games behind the final score.", ge=1, le=10**7)
    sample_game: bool = key(True, "Put an animated game into TensorBoard at the end.")


class Config(Section):
    version: Count = key(CONFIG_VERSION, "The config format's version.", ge=1)
    game: str = key(..., "`davoserjazz`, `fan_tan` or `newmarket`.")
    players: Annotated[list[PlayerCount], BeforeValidator(_listed)] = key(
        [4], "A player count from 3 to 7, or a list of them to share the tables.", min_length=1
    )
    minutes: float | None = key(None, "The budget as time.", gt=0, le=10**6)
    decisions: Count | None = key(None, "The budget as decisions of the learner.", ge=1, le=10**15)
    seed: Count = key(0, "Fixes the first weights, the deals and all sampling.", ge=0, lt=1 << 63)
    threads: Count = key(2, "CPU threads of each rank.", ge=1, le=256)
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"], BeforeValidator(_lower)] = key(
        "auto", "Where the network runs. `auto` is CUDA if there is one, else the CPU."
    )
    precision: Annotated[Literal["auto", "float32", "bfloat16"], BeforeValidator(_lower)] = key(
        "auto", "Arithmetic in training. `auto` is bfloat16 on a CPU that has it in hardware."
    )
    start_from: str | None = key(None, "A checkpoint to take the first weights and shape from.")
    save_seconds: float = key(20.0, "Time between saves.", ge=0, le=86_400)
    rank_timeout_seconds: float = key(
        120.0, "How long a rank waits for the others before it fails.", ge=1, le=86_400
    )
    rules: dict[str, Any] = key({}, "The game's house rules.")
    network: Network = Network()
    ppo: Ppo = Ppo()
    opponents: Opponents = Opponents()
    evaluation: Evaluation = Evaluation()

    @field_validator("game")
    @classmethod
    def _with_version(cls, name: str) -> str:
        """A stored config names the env's version, so that it outlives a newer one."""
        return find_game(name).id

    @field_validator("players")
    @classmethod
    def _in_order(cls, counts: list[int]) -> list[int]:
        return sorted(set(counts))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if (self.minutes is None) == (self.decisions is None):
            raise KorttiError("give the budget as either minutes or decisions")
        if "num_players" in self.rules:
            raise KorttiError("the player count is the key players, not a rule")
        self.table_rules()
        if self.ppo.tables < self.threads * len(self.players):
            raise KorttiError("ppo.tables must be at least threads times the player counts")
        for name in self.ppo.player_weights.keys() - map(str, range(3, MAX_PLAYERS + 1)):
            raise KorttiError(
                f"ppo.player_weights has the key {reprlib.repr(name)}; "
                f"its keys are player counts from {3} to {MAX_PLAYERS}"
            )
        stages = stage_keys(self.played_game())
        for name in self.ppo.deal_repeats.keys() - stages.keys():
            raise KorttiError(
                f"ppo.deal_repeats has the unknown deal {name!r}{did_you_mean(name, stages)}; "
                f"this game's deals are {', '.join(stages)}"
            )
        return self

    def played_game(self) -> Game:
        return find_game(self.game)

    def table_rules(self) -> tuple[Rules, ...]:
        return tuple(rules_from(self.played_game(), n, self.rules) for n in self.players)


def stage_keys(game: Game) -> dict[str, int]:
    return {name.replace(" ", "_"): stage for stage, name in game.stages.items()}
