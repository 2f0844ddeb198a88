"""`benchmark`: a policy against a game's fixed opponents, on fixed deals.

Published scores name a set's version, so whatever changes a score here is a new VERSION.
"""

import reprlib
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from kortti import __version__
from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.engine.registry import game_and_rules_of, is_users
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti.support.errors import KorttiError
from kortti_training.evaluation.exact import NoExactStrategy, tree_of
from kortti_training.evaluation.export import Cell, Mean, Table
from kortti_training.evaluation.match import MAX_GAMES, Progress, load_sides, play_match
from kortti_training.evaluation.score import Score
from kortti_training.extras import require_extra

VERSION = 1
SEED = 1_000_003
"""Not the 0 on whose deals sweeps choose their best settings."""
EXPLOITABILITY = "exploitability"
_QUICK, _MOST_CORES = 10_000, 4096


@dataclass(frozen=True)
class Opponent:
    name: str
    """A policy spec, unless it is OpenSpiel's."""
    games: int
    outside: str = ""
    """What it is in OpenSpiel."""
    house_rules: dict[str, Any] = field(default_factory=dict)


def _bots(searched: int, tips: bool = True) -> list[Opponent]:
    quick = (Opponent(name, _QUICK) for name in ("random", "tips")[: 1 + tips])
    return [*quick, Opponent("search:64", searched)]


_RELEASED = Opponent("pretrained-0.2", _QUICK)
_ISMCTS = "OpenSpiel's ISMCTS, 1,000 simulations"
_FAIR = f"{_ISMCTS}, fair sampler"
_POKER = [*_bots(2000, tips=False), Opponent(EXPLOITABILITY, 0)]
_SETS = {
    "davoserjazz_v0": [*_bots(2000), _RELEASED],
    "fan_tan_v0": [*_bots(4000), _RELEASED],
    "newmarket_v0": [*_bots(4000), _RELEASED],
    "kuhn_poker_v0": _POKER,
    "leduc_poker_v0": _POKER,
    "hearts_v1": [*_bots(256), Opponent("ismcts", 512, _ISMCTS, {"passing": "hold"})],
    "spades_v0": [*_bots(1000), Opponent("ismcts", 128, _FAIR)],
    "oh_hell_v0": [*_bots(1000), Opponent("ismcts", 128, _FAIR)],
    "gin_rummy_v0": [
        *_bots(1000),
        Opponent("simple-gin", _QUICK, "OpenSpiel's simple Gin Rummy bot"),
    ],
}


@dataclass(frozen=True)
class Benchmark:
    game: Game
    rules: Rules
    policy: str
    opponents: list[Opponent]
    """Those that were played."""
    scores: dict[str, Score]
    seconds: dict[str, float]
    exploitability: float | None
    left_out: dict[str, str]
    """The rest of the set, with the reasons."""
    games: int | None
    """The games against each opponent, if they were not the set's own."""

    @property
    def name(self) -> str:
        """Scores under one name can be compared."""
        name = f"{self.game.id}/{'own-' * is_users(self.game)}{VERSION}"
        return name + f" (games={self.games})" * (self.games is not None)

    @property
    def versions(self) -> dict[str, str]:
        is_outside = any(opponent.outside for opponent in self.opponents)
        outside = {"OpenSpiel": metadata.version("open_spiel")} if is_outside else {}
        return {"kortti": __version__} | outside

    def to_dict(self) -> dict[str, Any]:
        scores = {
            each.name: self.scores[each.name].to_dict()
            | {"house_rules": each.house_rules, "seconds": self.seconds[each.name]}
            for each in self.opponents
        }
        setting = {"game": self.game.id, "rules": asdict(self.rules), "seed": SEED}
        return {
            "set": self.name,
            "versions": self.versions,
            "policy": self.policy,
            **setting,
            "scores": scores,
            EXPLOITABILITY: self.exploitability,
            "left_out": self.left_out,
        }

    def table(self) -> Table:
        rows: list[list[Cell]] = []
        digits = 3 if _SETS.get(self.game.id) is _POKER else 2
        for each in self.opponents:
            score = self.scores[each.name]
            rules = (f"{key}={value}" for key, value in each.house_rules.items())
            name = ", ".join([each.outside or each.name, *rules])
            rows.append([name, score.games, Mean(score.mean, score.ci95, digits)])
        if self.exploitability is not None:
            rows.append(
                ["Exact exploitability (lower is better)", 0, Mean(self.exploitability, digits=4)]
            )
        versions = " and ".join(map(" ".join, self.versions.items()))
        caption = [
            f"Scores of {self.policy} in {self.game.title} for {self.rules.num_players} players, "
            "in chips an episode (95 % intervals).",
            f"The set is {self.name}, with {versions}.",
        ]
        for reason in dict.fromkeys(self.left_out.values()):
            names = (name for name, why in self.left_out.items() if why == reason)
            caption.append(f"Left out, {reason}: {', '.join(names)}.")
        facts = {"Policy": self.policy, "Set": self.name} | self.versions
        return Table(caption, [f"Opponent in {self.name}", "Games", "Score"], rows, facts)


def benchmark(
    game: Any,
    policy: PolicySpec,
    *,
    only: str | Sequence[str] | None = None,
    games: int | None = None,
    cores: int | None = None,
    network: Any = None,
    progress: Progress | None = None,
) -> Benchmark:
    """Score a policy spec, or any `policy(observation)`, as `kortti benchmark` does.

    `only` names some of the set's opponents. `games` replaces the number of games against each,
    and the result's name then says so. OpenSpiel's bots think on `cores`, by default on all.
    """
    played, rules = game_and_rules_of(game, {})
    if rules != played.options.from_options({}):
        raise KorttiError("a set has its game's usual rules and seats; evaluate takes others")
    games = games if games is None else whole_number("games", games, 1, MAX_GAMES)
    cores = cores if cores is None else whole_number("cores", cores, 1, _MOST_CORES)
    hero = load_policy(policy, played, 0, rules=rules, network=network)
    chosen, left_out = _chosen(played, [only] if isinstance(only, str) else only)

    exploitability = None
    if any(each.name == EXPLOITABILITY for each in chosen):
        try:
            exploitability = tree_of(played, rules).exploitability(hero)
        except NoExactStrategy as error:
            if len(chosen) == 1:
                raise
            left_out[EXPLOITABILITY] = "as the policy gives no odds for its random moves"
            warnings.warn(f"no exploitability: {error}", stacklevel=2)

    opponents = [each for each in chosen if each.games]
    scores: dict[str, Score] = {}
    seconds = {}

    def report(done: int, total: int) -> None:
        if progress:
            progress(len(scores) * total + done, len(opponents) * total)

    for each in opponents:
        start, its_rules = time.perf_counter(), played.options.from_options(each.house_rules)
        sides = load_sides(played, its_rules, hero, _policy_of(each, played, cores), SEED)
        scores[each.name] = play_match(
            played, its_rules, *sides, games=games or each.games, seed=SEED, progress=report
        )
        seconds[each.name] = time.perf_counter() - start
    found = scores, seconds, exploitability, left_out
    return Benchmark(played, rules, hero.name, opponents, *found, games)


def _chosen(game: Game, only: Sequence[str] | None) -> tuple[list[Opponent], dict[str, str]]:
    """The opponents to play, and why the others are not."""
    is_known = game.id in _SETS and not is_users(game)
    whole = _SETS[game.id] if is_known else _bots(256, bool(game.tips))
    names = [each.name for each in whole]
    wanted = [str(name).strip().lower() for name in only or ()]
    for name in (name for name in wanted if name not in names):
        raise KorttiError(f"the set of {game.id} has {', '.join(names)}, not {reprlib.repr(name)}")
    left_out = {}
    for each in whole:
        if wanted and each.name not in wanted:
            left_out[each.name] = "as others were chosen"
        elif each.outside and wanted:
            require_extra(each.name, "pyspiel", extra="openspiel")
        elif each.outside and not find_spec("pyspiel"):
            left_out[each.name] = "as kortti's openspiel extra is not installed"
    return [each for each in whole if each.name not in left_out], left_out


def _policy_of(opponent: Opponent, game: Game, cores: int | None) -> Policy | str:
    if not opponent.outside:
        return opponent.name
    from kortti.adapters.openspiel import SpielOpponent

    return SpielOpponent(game, cores=cores)
