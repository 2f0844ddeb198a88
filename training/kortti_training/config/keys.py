"""The keys of a training config, with their defaults and limits."""

import os
import reprlib
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from kortti.engine.game import Game
from kortti.engine.options import Rules, is_integer
from kortti.engine.registry import find_game, spec_of
from kortti.networks.architecture import KINDS, MAX_DEPTH, MAX_WIDTH
from kortti.networks.encoding import tells_of
from kortti.policies.base import Policy
from kortti.policies.loading import load_policy
from kortti.support.errors import KorttiError, did_you_mean
from kortti.support.own_code import split_code
from kortti_training.config.defaults import defaults_for, finds_repeats
from kortti_training.config.explain import explain_values
from kortti_training.config.settings import Settings, flattened, listed, merged, nested, with_paths
from kortti_training.config.typed import plain_key, rules_from, whole

CONFIG_VERSION = 1


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _code(spec: str) -> str:
    if not split_code(spec):
        raise KorttiError(f"{reprlib.repr(spec)} is not file.py:name or package.module:name")
    return spec


def _kind(kind: str) -> str:
    if _lower(kind) not in KINDS and not split_code(kind):
        raise KorttiError(
            f"{reprlib.repr(kind)}{did_you_mean(kind, KINDS)} is not "
            f"{', '.join(KINDS)} or file.py:Class"
        )
    return kind if split_code(kind) else _lower(kind)


Code = Annotated[str, AfterValidator(_code)]
Count = Annotated[int, BeforeValidator(whole)]
Specs = Annotated[list[str], BeforeValidator(listed)]


def key(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Network(Section):
    kind: Annotated[str, AfterValidator(_kind)] = key(
        "features",
        "`general`, `file.py:Class`, or an earlier kind. In a game without features, `general`.",
    )
    features: bool = key(True, "Whether `general` also reads a game's hand-written features.")
    options: dict[str, JsonValue] = key({}, "Keyword arguments of your own class.")
    width: Count = key(128, "Units in a hidden layer.", ge=8, le=MAX_WIDTH)
    depth: Count = key(1, "Hidden layers after the first.", ge=0, le=MAX_DEPTH)

    @property
    def is_own(self) -> bool:
        return self.kind not in KINDS

    @property
    def is_compiled(self) -> bool:
        return not self.is_own and self.kind != "history"


class Ppo(Section):
    tables: Count = key(
        2048, "Tables of each rank; each plays one deal an iteration.", ge=8, le=65_536
    )
    epochs: Count = key(1, "Passes over an iteration's decisions.", ge=1, le=32)
    minibatches: Count = key(24, "Gradient steps in a pass.", ge=1, le=1024)
    keep: float = key(
        1.0,
        "The share of the decisions that is learnt from, drawn by their advantages.",
        ge=0.01,
        le=1,
    )
    optimiser: Annotated[Literal["adam", "muon"], BeforeValidator(_lower)] = key(
        "adam", "`adam`, or `muon`: Muon for the weight matrices, and Adam for the rest."
    )
    learning_rate: float = key(5e-3, "The step size at the start.", gt=0, le=1)
    final_learning_rate: float = key(0.0, "Its value at the end of the budget.", ge=0, le=1)
    entropy: float = key(0.05, "Weight of the entropy bonus at the start.", ge=0, le=10)
    final_entropy: float = key(0.003, "Its value at the end of the budget.", ge=0, le=10)
    rare_actions: float = key(
        0.0,
        "Keeps every bid or call in use, as a multiple of the entropy's weight.",
        ge=0,
        le=100,
    )
    gae_lambda: float = key(0.5, "λ of the advantage estimate. γ is 1.", ge=0, le=1)
    magnet: float = key(
        0.0, "Weight of the KL divergence from a slow average of the weights.", ge=0, le=10
    )
    magnet_spans: float = key(
        20.0, "That average looks back about 1 / this of the budget.", ge=0, le=10_000
    )
    clip: float = key(0.2, "PPO's limit on the change of a probability.", gt=0, le=1)
    value_weight: float = key(1.0, "Weight of the value loss.", ge=0, le=100)
    max_gradient_norm: float = key(1.0, "Gradients are scaled down to this.", gt=0, le=1000)
    player_weights: dict[str, Annotated[float, Field(ge=0.01, le=100)]] = key(
        {}, "By player count: its share of the tables, beside 1 for the others; 0.01 to 100."
    )
    variant_share: float = key(
        0.25, "Of each player count's tables, the share that its `variants` have.", ge=0, le=1
    )
    bare_share: float = key(
        0.0, "Share of tables where the learner has no history, as with bare arrays.", ge=0, le=1
    )
    deal_repeats: dict[str, Annotated[float, Field(ge=1, le=100)]] = key(
        {}, "How often a kind of deal is played, on average, before a table moves on; 1 to 100."
    )
    loss: Code | None = key(
        None, 'Your own loss, as `file.py:name` or `package.module:name`; `""` for the usual one.'
    )
    reward: Code | None = key(None, "Your own reward, likewise.")


class Teacher(Section):
    spec: str | None = key(None, "A policy that a general network [imitates](#imitation) first.")
    share: float = key(0.1, "The share of the budget for that.", gt=0, lt=1)


class Opponents(Section):
    specs: Specs = key(
        [], "Fixed opponents: any policies. `--opponent` adds to them.", max_length=64
    )
    networks: Annotated[list[Code], BeforeValidator(listed)] = key(
        [], "Your classes that open this run's checkpoints, as `--network` gives them."
    )
    share: float = key(0.5, "Share of tables with fixed opponents, if there are any.", ge=0, le=1)
    pool_share: float = key(0.1, "Share of the other tables with a frozen snapshot.", ge=0, le=1)
    pool_size: Count = key(8, "Snapshots kept, in memory and on disk.", ge=1, le=64)
    snapshot_every: Count = key(2_000_000, "Decisions between snapshots.", ge=1, le=10**15)


class Evaluation(Section):
    times: Count = key(6, "Evaluations, spread evenly over the budget.", ge=1, le=10_000)
    against: str = key("tips", "Chooses the best checkpoint. `random` in a game without `tips`.")
    games: Count = key(
        4000,
        "Games against it each time; an eighth as many against the other bots.",
        ge=1,
        le=10**6,
    )
    final_games: Count = key(20_000, "Games behind the final score.", ge=1, le=10**7)
    seed: Count | None = key(
        None, "Fixes these games' deals, in place of `seed`.", ge=0, lt=1 << 63
    )
    sample_game: bool = key(True, "Put an animated game into TensorBoard at the end.")


class Config(Section):
    version: Count = key(CONFIG_VERSION, "The config format's version.", ge=1)
    game: str = key(..., "The name of any registered game, or `file.py:GAME`.")
    players: Annotated[list[Count], BeforeValidator(listed)] = key(
        [4],
        "A player count, or several to share the tables. By default the game's own.",
        min_length=1,
    )
    minutes: float | None = key(None, "The budget as time.", gt=0, le=10**6)
    decisions: Count | None = key(None, "The budget as decisions of the learner.", ge=1, le=10**15)
    seed: Count = key(0, "Fixes the first weights, the deals and all sampling.", ge=0, lt=1 << 63)
    threads: Count = key(2, "CPU threads of each rank.", ge=1, le=256)
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"], BeforeValidator(_lower)] = key(
        "auto", "Where the network runs. `auto` is CUDA if that works, else the CPU."
    )
    precision: Annotated[Literal["auto", "float32", "bfloat16"], BeforeValidator(_lower)] = key(
        "auto",
        "Arithmetic in training. `auto` may be bfloat16: see [Devices](#devices).",
    )
    draws: bool = key(False, "Whether its checkpoints draw their moves, or take the best.")
    start_from: str | None = key(None, "A checkpoint to take the first weights and shape from.")
    save_seconds: float = key(20.0, "Time between saves.", ge=0, le=86_400)
    rank_timeout_seconds: float = key(
        120.0, "How long a rank waits for the others before it fails.", ge=1, le=86_400
    )
    rules: dict[str, Any] = key({}, "The game's house rules.")
    variants: Annotated[list[dict[str, Any]], BeforeValidator(listed)] = key(
        [], "[Other house rules](#house-rules-and-matches) to train under too.", max_length=32
    )
    network: Network = Network()
    ppo: Ppo = Ppo()
    teacher: Teacher = Teacher()
    opponents: Opponents = Opponents()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="before")
    @classmethod
    def _with_the_games_defaults(cls, given: Any) -> Any:
        """A stored config names the env's version, so that it outlives a newer one."""
        if not isinstance(given, dict) or not isinstance(given.get("game"), str):
            return given
        game = find_game(given["game"])
        filled = {"players": game.options.from_options({}).num_players} | given | {"game": game.id}
        for name, default in defaults_for(game, filled).items():
            if not isinstance(default, dict):
                filled.setdefault(name, default)
            elif isinstance(keys := given.get(name, {}), dict):
                filled[name] = default | keys
        return filled

    @field_validator("players")
    @classmethod
    def _in_order(cls, counts: list[int]) -> list[int]:
        return sorted(set(counts))

    @field_validator("variants")
    @classmethod
    def _with_plain_keys(cls, variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [flattened(variant) for variant in variants]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if (self.minutes is None) == (self.decisions is None):
            raise KorttiError("give the budget as either minutes or decisions")
        if any("num_players" in rules for rules in (self.rules, *self.variants)):
            raise KorttiError("the player count is the key players, not a rule")
        game = self.played_game()
        seats = [str(players) for players in game.options.seats]
        for players in {*map(str, self.players)} - {*seats}:
            raise KorttiError(f"players must be among {', '.join(seats)}, not {players[:20]}")
        for players in (n for each in self.variants for n in listed(each.get("players", []))):
            if players not in self.players:
                raise KorttiError(f"a variant is for {reprlib.repr(players)} players, but no table")
        kinds_of_table = len(self.trained_rules())
        if self.network.kind == "features":
            game.require("features", 'network.kind = "features"')
        if self.network.kind == "tells":
            tells_of(game)
        if self.network.options and not self.network.is_own:
            raise KorttiError("network.options are for your own class, named in network.kind")
        if self.ppo.tables < self.threads * kinds_of_table:
            raise KorttiError(
                "ppo.tables must be at least threads times the player counts and their variants"
            )
        for name in self.ppo.player_weights.keys() - {*seats}:
            raise KorttiError(
                f"ppo.player_weights has the key {reprlib.repr(name)}; "
                f"its keys are player counts from {seats[0]} to {seats[-1]}"
            )
        stages = stage_keys(game)
        for name in self.ppo.deal_repeats.keys() - stages.keys():
            raise KorttiError(
                f"ppo.deal_repeats has the unknown deal {name!r}{did_you_mean(name, stages)}; "
                f"this game's deals are {', '.join(stages)}"
            )
        return self

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """This imports none of the code that the settings name, so they may be stored ones."""
        if is_integer(version := settings.get("version", 0)) and version > CONFIG_VERSION:
            raise KorttiError(
                f"config version {version} is newer than this kortti reads ({CONFIG_VERSION}), "
                "so upgrade it"
            )
        try:
            return cls.model_validate(nested(settings))
        except ValidationError as error:
            raise KorttiError(explain_values(error, cls)) from None

    def changed(self, changes: Settings) -> Self:
        return self.of(merged(self.settings(), changes))

    def sections(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def settings(self) -> Settings:
        return flattened(self.sections())

    def publishable(self) -> dict[str, Any]:
        """By section, with files' names in place of the user's paths."""
        named = nested(with_paths(self.settings(), os.path.basename))
        return self.model_validate(named).sections()

    def to_toml(self) -> str:
        return tomli_w.dumps(self.sections() | {"game": spec_of(self.played_game())})

    def played_game(self) -> Game:
        return find_game(self.game)

    def table_rules(self) -> tuple[Rules, ...]:
        return tuple(rules_from(self.played_game(), n, self.rules) for n in self.players)

    def trained_rules(self) -> dict[Rules, float]:
        """With their weights: for each player count its own rules, and then its variants."""
        game, weights = self.played_game(), dict[Rules, float]()
        for usual in self.table_rules():
            players = usual.num_players
            changes = (
                {name: value for name, value in variant.items() if name != "players"}
                for variant in self.variants
                if players in listed(variant.get("players", players))
            )
            varied = dict.fromkeys(rules_from(game, players, self.rules | c) for c in changes)
            varied.pop(usual, None)
            weight = self.ppo.player_weights.get(str(players), 1)
            theirs = weight * self.ppo.variant_share * bool(varied)
            weights[usual] = weight - theirs
            weights |= {rules: theirs / len(varied) for rules in varied if theirs}
        return weights

    def table_counts(self, tables: int) -> dict[Rules, int]:
        """For each of those: one table, and its share of the rest."""
        weights = np.cumsum([*(trained := self.trained_rules()).values()])
        ends = np.rint(weights / weights[-1] * (tables - len(weights))).astype(int)
        return dict(zip(trained, (1 + np.diff(ends, prepend=0)).tolist(), strict=True))

    def counts_by_thread(self, threads: int) -> list[dict[Rules, int]]:
        shares = np.array_split(np.arange(self.ppo.tables), threads)
        return [self.table_counts(len(rows)) for rows in shares]

    def budget_spent(self, decisions: int, seconds: float) -> float:
        share = seconds / (60 * self.minutes) if self.minutes else decisions / (self.decisions or 1)
        return min(share, 1.0)

    @property
    def gains_by_bfloat16(self) -> bool:
        """Not a narrow network, if it would do without the fused pass for that."""
        is_fused = self.network.is_compiled and not self.ppo.loss
        return not self.network.is_own and not (is_fused and self.network.width <= 64)

    @property
    def merges_repeats(self) -> bool:
        """Whether PPO learns from one row for all that made one move in one position."""
        is_usual = self.ppo.keep == 1 and not self.ppo.loss
        return is_usual and finds_repeats(self.network.kind, self.played_game())

    @property
    def network_classes(self) -> list[str]:
        return [self.network.kind] * self.network.is_own + self.opponents.networks

    def load_policy(self, spec: str, rules: Rules | None = None) -> Policy:
        return load_policy(spec, self.played_game(), rules=rules, network=self.network_classes)


def stage_keys(game: Game) -> dict[str, int]:
    return {plain_key(name): stage for stage, name in game.stages.items()}
