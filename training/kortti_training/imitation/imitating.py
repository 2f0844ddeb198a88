"""`imitate`: a new network learns from policies or records, and is judged on held-out games."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kortti.engine.registry import game_of
from kortti.networks.architecture import Shape, architecture_for
from kortti.policies.base import Policy
from kortti.policies.checkpoint import Checkpoint
from kortti.policies.spec import Spec
from kortti.policies.stakes import usual_rules
from kortti.records.targets import write_file
from kortti.support.errors import KorttiError
from kortti.support.files import typed_path
from kortti_training.config.keys import Config
from kortti_training.config.settings import flattened, merged
from kortti_training.evaluation.match import Progress
from kortti_training.imitation.examples import Examples, recorded, records_in, taught
from kortti_training.imitation.lessons import PPO_OF_LESSONS, imitation_loss
from kortti_training.ppo.algorithm import Learner, chips_won
from kortti_training.ppo.models import Model, Player, initial_weights
from kortti_training.ppo.rollout import Collector, fresh_tables
from kortti_training.ppo.threads import Threads
from kortti_training.runs.errors import Interrupted
from kortti_training.runs.hardware import choose_hardware, usual_settings
from kortti_training.runs.ranks import Ranks
from kortti_training.runs.signals import Signals
from kortti_training.seeds import Purpose, generator

_DEFAULTS = {"minutes": 2, "network.kind": "general", "network.width": 64}
_DEFAULTS |= flattened({"ppo": PPO_OF_LESSONS | {"minibatches": 24}})
_UNUSED = ("game", "ppo.keep", "ppo.loss", "ppo.reward", "opponents.specs", "teacher.")
_CHECKPOINT = "best.safetensors"
_AN_ITERATION, _MOST_KEPT, _HELD_OUT = 12_288, 200_000, 20_000
_FEWEST_TABLES, _SECONDS_TO_TEACH, _PASSES_WITHOUT_GAIN = 2, 0.5, 30


@dataclass(frozen=True)
class Imitation:
    checkpoint: Path
    agreement: float
    """The share of the choices in held-out games at which its best move is the source's."""
    held_out: int
    """The number of those choices."""
    decisions: int
    skipped: list[str]
    """The files that were not records of the game."""


class _Teacher:
    """The learner plays, so that it is also taught what to do after its own mistakes."""

    def __init__(self, policies: list[Policy], model: Model, config: Config, thread: int) -> None:
        self._policies, self._model, self._config = policies, model, config
        self._random = generator(config.seed, Purpose.TRAINING, thread)
        self._tables, self._kept, self._owed = _FEWEST_TABLES, list[Examples](), 0
        self._collector = self._seated()
        for policy in policies:
            policy.reseed(int(self._random.integers(1 << 63)))

    def _seated(self) -> Collector:
        config = self._config
        counts = config.table_counts(max(self._tables, len(config.trained_rules())))
        tables = fresh_tables(config.played_game(), counts, self._random)
        return Collector(self._model.reading, tables, counts, {})

    def fresh(self, learner: Player) -> Examples:
        decisions = self._collector.collect([], self._random, learner)
        teacher, start = (
            self._policies[self._random.integers(len(self._policies))],
            time.monotonic(),
        )
        examples = taught(decisions, teacher, self._config.ppo.bare_share)
        seconds = time.monotonic() - start
        self._owed = int(seconds / _SECONDS_TO_TEACH * 4) * (len(examples) < _AN_ITERATION / 2)
        if (
            seconds < _SECONDS_TO_TEACH
            and len(examples) < _AN_ITERATION / 2
            and self._tables < 1 << 13
        ):
            self._tables *= 2
            self._collector = self._seated()
        return examples

    def next(self, learner: Player) -> Examples:
        """The examples of a slow teacher are used again, for about as long as they took."""
        if self._owed and self._kept:
            self._owed -= 1
            return _some(Examples.joined(self._kept), self._random)
        self._kept.append(examples := self.fresh(learner))
        while sum(map(len, self._kept[1:])) > _MOST_KEPT * bool(self._owed):
            del self._kept[0]
        return examples


def _some(examples: Examples, random: np.random.Generator) -> Examples:
    return examples.take(np.sort(random.permutation(len(examples))[:_AN_ITERATION]))


def _judged(player: Player, examples: Examples) -> tuple[float, float]:
    """The agreement, and the cross-entropy."""
    moves, _, odds, _ = player.judge(examples.views, examples.candidates)
    assert odds is not None
    surprise = -(examples.odds * np.log(odds.clip(1e-9))).sum(axis=1).mean()
    is_best = examples.odds[np.arange(len(moves)), moves] == examples.odds.max(axis=1)
    return float(is_best.mean()), float(surprise)


def _split(games: list[list[Examples]], random: np.random.Generator) -> list[Examples]:
    """To report on, to stop by, and to learn from. A few long games are split by deal."""
    units = [game for game in games if game]
    units = units if len(units) >= 10 else [[deal] for game in units for deal in game]
    if len(units) < 3:
        raise KorttiError(f"the records have choices in {len(units)} deals, and 3 are needed")
    tenth, order = max(len(units) // 10, 1), random.permutation(len(units))
    parts = np.split(order, [tenth, 2 * tenth])
    return [Examples.joined([deal for n in part for deal in units[n]]) for part in parts]


def _is_records(source: str | os.PathLike[str]) -> bool:
    if Spec.parse(source).kind != "checkpoint":
        return False
    if not os.path.exists(path := typed_path(Spec.parse(source).name)) and os.sep in str(source):
        raise KorttiError(f"{source} does not exist")
    return path.suffix.lower() == ".json" or (path.is_dir() and not (path / _CHECKPOINT).exists())


@usual_settings()
def imitate(
    game: Any,
    sources: Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    players: Sequence[str] = (),
    progress: Progress = lambda done, total: None,
) -> Imitation:
    """Do what `kortti imitate` does. `players` are the labels of the seats to learn from."""
    game, folder, skipped = game_of(game), typed_path(out), list[str]()
    sources = [sources] if isinstance(sources, str | os.PathLike) else sources
    config = Config.of(merged(_DEFAULTS, flattened(settings or {})) | {"game": game.id})
    if config.network.kind != "general" or config.start_from:
        raise KorttiError("imitate trains a new general network: leave network.kind and start_from")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise KorttiError(f"{folder} exists already: name a new or an empty folder")
    if len(kinds := {*map(_is_records, sources)}) != 1:
        raise KorttiError("give either policies or records to imitate")
    if players and kinds != {True}:
        raise KorttiError("only records have players to choose among")
    unused = _UNUSED + ("players", "rules") * (kinds == {True})
    for key in flattened(settings or {}):
        if key.startswith(unused):
            raise KorttiError(f"{key} has no effect on this imitation: leave it out")
    network, random = config.network, generator(config.seed, Purpose.WEIGHTS)
    shape = Shape(network.width, network.depth, architecture_for("general", game, network.features))
    hardware = choose_hardware(config.device, config.precision, True, Ranks())
    model = Model(game, shape, initial_weights(game, shape, random), hardware)
    threads = 1 if hardware.device.type == "mps" else config.threads
    randoms = [generator(config.seed, Purpose.ITERATION, thread) for thread in range(threads)]
    tables = list(config.trained_rules())
    teachers, draws = [], config.draws
    if kinds == {True}:
        games, tables, labels = [], [], set[str]()
        for record in records_in([*map(typed_path, sources)], game, skipped):
            games.append(recorded(record, model.reading, players))
            tables = [*usual_rules([*tables, record.rules]).values()]
            labels |= {label.strip().lower() for label in record.players or ()}
        for name in players:
            if name.strip().lower() not in labels:
                found = ", ".join(sorted(labels)[:20]) or "none"
                raise KorttiError(f"no seat is labelled {name!r}; the records have {found}")
        held_out, check, known = _split(games, random)
        check = _some(check, random)
    else:
        for thread in range(threads):
            policies = [config.load_policy(source, config.table_rules()[0]) for source in sources]  # type: ignore[arg-type]
            teachers.append(_Teacher(policies, model, config, thread))
        draws = flattened(settings or {}).get("draws", any(policy.draws for policy in policies))
        teachers[0].fresh(model.player())  # It compiles outside the budget.
    folder.mkdir(parents=True, exist_ok=True)

    player, decisions, start = model.player(), 0, time.monotonic()
    best, least, best_at = model.weights(), np.inf, 0

    def keep_if_best(player: Player) -> None:
        nonlocal best, least, best_at
        surprise = 0.0 if teachers else _judged(player, check)[1]
        if surprise <= least:
            best, least, best_at = model.weights(), surprise, decisions

    def save() -> None:
        facts = {"method": "imitation", "decisions": best_at, "config": config.publishable()}
        rules = tuple(sorted(tables, key=lambda each: each.num_players))
        if decisions:
            checkpoint = Checkpoint(game, rules, shape, best, facts, draws)
            write_file(folder / _CHECKPOINT, checkpoint.to_bytes(), overwrite=True)

    with ExitStack() as stack:
        signals, pool = stack.enter_context(Signals()), Threads(threads)
        stack.callback(pool.close)
        stack.callback(save)
        learner, saved_at = Learner(model, [], config.ppo, pool, imitation_loss, chips_won), start
        while (spent := config.budget_spent(decisions, time.monotonic() - start)) < 1 or (
            not decisions
        ):
            if teachers:
                lessons = pool.map(_Teacher.next, teachers, [player] * threads)
            elif decisions > max(2 * best_at, best_at + _PASSES_WITHOUT_GAIN * len(known)):
                break
            else:
                lessons = [_some(known, each) for each in randoms]
            steps = int(np.clip(len(lessons[0]) // 128, 1, config.ppo.minibatches))
            learner.settings = config.ppo.model_copy(update={"minibatches": steps})
            experience = [each.as_decisions(model.reading) for each in lessons]
            learner.learn(experience, min(spent, 1), randoms, lambda own: own)
            decisions += sum(map(len, lessons))
            keep_if_best(player := model.player())
            progress(int(1000 * min(spent, 1)), 1000)
            if signals.caught:
                raise Interrupted.by(signals.caught, folder)
            if time.monotonic() - saved_at > config.save_seconds:
                saved_at = time.monotonic()
                save()

    player = Model(game, shape, best, hardware).player()
    if teachers:
        parts, start = [teachers[0].fresh(player)], time.monotonic()
        while sum(map(len, parts)) < _HELD_OUT and time.monotonic() - start < 5:
            parts.append(teachers[0].fresh(player))
        held_out = Examples.joined(parts)
    return Imitation(
        folder / _CHECKPOINT, _judged(player, held_out)[0], len(held_out), decisions, skipped
    )
