"""Turning a policy spec into a policy."""

import os
import reprlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from kortti.engine.game import Game
from kortti.engine.options import Rules, is_list
from kortti.engine.registry import game_of, rules_of
from kortti.engine.tables import checked_seed
from kortti.policies.base import Policy
from kortti.policies.bots import FunctionPolicy, RandomPolicy, Sampling, TipsPolicy
from kortti.policies.spec import BUILT_IN, GREEDY, RELEASED_GAMES, SAMPLE, SHIPPED, Spec
from kortti.support.errors import CheckpointError, KorttiError, did_you_mean
from kortti.support.files import typed_path
from kortti.support.own_code import Named, blamed, is_file

if TYPE_CHECKING:
    from kortti.networks.network import NetworkPolicy
    from kortti.search.inference import Inference

PolicySpec: TypeAlias = str | os.PathLike[str] | Policy | Callable[..., Any]


def default_opponent(game: Game) -> str:
    return "tips" if game.tips else "random"


def load_policy(
    spec: PolicySpec,
    env: Any,
    seed: int | None = None,
    *,
    rules: Rules | None = None,
    network: Any = None,
) -> Policy:
    """The policy that a spec names, for the game of `env`.

    A spec is `"random"`, `"tips"`, `"search"`, `"search:N"`, `"think"`, `"think:N"`,
    `"think:N:PATH"`, `"pretrained"`, the path of a checkpoint or of a run folder,
    `"file.py:name"`, `"package.module:name"`, or a function from
    an observation to an action. After a network, `:sample` draws its moves and `:greedy` takes
    the best. `env` is any
    kortti environment, or a game's name. A checkpoint warns if it was trained under other rules
    than those of `env`, or than `rules` where they are given. One of a user's own class needs
    that class, or a list with it, as `network`.
    """
    game = game_of(env)
    if seed is not None:
        seed = checked_seed(seed)
    if callable(spec):
        return _own_policy(spec, game)
    if not isinstance(spec, str | os.PathLike):
        raise KorttiError(f"a policy is a name, a path or a function, not {reprlib.repr(spec)}")
    parsed, played_under = Spec.parse(spec), rules or rules_of(env)
    word = spec.strip().lower() if isinstance(spec, str) else ""
    for suffix in (each for each in (SAMPLE, GREEDY) if word in (f"random{each}", f"tips{each}")):
        raise KorttiError(f"only a network takes {suffix}, as in pretrained{suffix}")
    if word == "human" and not os.path.exists(spec):
        raise KorttiError("human is a seat in kortti play and kortti serve, not a policy")
    match parsed.kind:
        case "random":
            return RandomPolicy(game, seed)
        case "tips":
            return TipsPolicy(game)
        case "code":
            return _named_policy(str(spec), game, seed)
        case "search":
            from kortti.search.base import DEFAULT_SAMPLES
            from kortti.search.policy import SearchPolicy

            return SearchPolicy(game, parsed.samples() or DEFAULT_SAMPLES, seed).under(played_under)
        case "think":
            samples = parsed.samples()
    if parsed.network is None or parsed.guide not in (None, parsed.network):
        given = reprlib.repr(str(parsed.guide))
        raise KorttiError(f"in think:N:PATH, PATH is a checkpoint, not {given}")
    trained = _network(parsed.network, game, network)
    if played_under:
        trained.warn_unless_trained_for(played_under)
    if parsed.kind == "think":
        from kortti.search.think import ThinkPolicy

        return ThinkPolicy(trained, samples, seed, str(parsed)).under(played_under)
    if parsed.suffix == GREEDY:
        trained.draws, trained.name = False, str(parsed)
    trained.reseed(seed)
    return Sampling(trained, seed) if parsed.suffix == SAMPLE else trained


def _network(spec: Spec, game: Game, classes: Any) -> "NetworkPolicy":
    from kortti.networks.network import NetworkPolicy, pretrained_path
    from kortti.policies.checkpoint import Checkpoint

    if spec.is_built_in and spec.name in SHIPPED[1:] and game.id not in RELEASED_GAMES:
        raise CheckpointError(f"{spec.name} names a release that had no agent for {game.id}")
    file = pretrained_path(game, spec.name) if spec.is_built_in else _checkpoint_path(spec.name)
    return NetworkPolicy(Checkpoint.load(file, game), spec.name, classes, file)


def _named_policy(spec: str, game: Game, seed: int | None) -> Policy:
    found = (named := Named.of(spec)).load()
    with blamed(spec):
        policy = _own_policy(found, game)
        if seed is not None:
            policy.reseed(seed)
    vars(policy).update(name=spec, origin=spec, _file=named.home)  # For its pickle.
    return policy


def load_inference(spec: PolicySpec, game: Game, seed: int | None) -> "Inference":
    """The sampler for opponents who play like a policy."""
    from kortti.search.inference import Inference

    if isinstance(spec, str) and (named := Spec.named(spec)) and named.kind == "pretrained":
        return _shipped_inference(spec, game)
    return Inference(load_policy(spec, game, seed))


@lru_cache(8)
def _shipped_inference(spec: str, game: Game) -> "Inference":
    """Loading takes longer than sampling, and a user's search samples at every move."""
    from kortti.search.inference import Inference

    return Inference(load_policy(spec, game))


def seat_specs(
    given: PolicySpec | Sequence[PolicySpec], rules: Rules, what: str, seats: int = 0
) -> list[Any]:
    """A spec for each seat but one, from one for all of them or a list."""
    seats, specs = seats or rules.num_players - 1, list(given) if is_list(given) else [given]  # type: ignore[arg-type]
    if len(specs) not in (1, seats):
        raise KorttiError(
            f"{what} must be one policy, or a list of {seats} for "
            f"{rules.num_players} players, not a list of {len(specs)}"
        )
    return specs * (seats // len(specs))


def load_seats(
    given: PolicySpec | Sequence[PolicySpec],
    game: Game,
    rules: Rules,
    what: str,
    network: Any,
    seats: int = 0,
) -> list[Policy]:
    """A policy for each seat but one. Seats with the same spec share one, and so one batch."""
    specs = seat_specs(given, rules, what, seats)
    keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    distinct: dict[Any, Any] = dict(zip(keys, specs, strict=True))
    loaded = {k: load_policy(s, game, rules=rules, network=network) for k, s in distinct.items()}
    return [loaded[key] for key in keys]


def _own_policy(given: Any, game: Game) -> Policy:
    if isinstance(given, type):
        given = given()
    if not callable(given):
        raise KorttiError(f"a policy must be callable, and {reprlib.repr(given)} is not")
    if not isinstance(given, Policy):
        return FunctionPolicy(game, given)
    if getattr(given, "game", game) is not game:
        other = f"{game.id} as it was before it was redefined: load the policy again"
        other = other if given.game.id == game.id else f"{given.game.id}, not {game.id}"
        raise KorttiError(f"{given.name} plays {other}")
    if not hasattr(given, "game"):
        Policy.__init__(given, game)
    if type(given).decide is Policy.decide and type(given).__call__ is not Policy.__call__:
        return FunctionPolicy(game, given)
    return given


def _checkpoint_path(spec: str) -> Path:
    if "\0" in spec:
        raise CheckpointError(f"{reprlib.repr(spec)} is neither a policy nor a path")
    path = typed_path(spec)
    if os.path.isdir(path):
        path /= "best.safetensors"
    if is_file(spec):
        raise CheckpointError(f"name the policy in that file, as in {spec}:NAME")
    if not os.path.isfile(path):
        raise CheckpointError(
            f"no policy or checkpoint file '{path}'{did_you_mean(path.name, BUILT_IN)}; a policy "
            "is random, tips, search, search:N, think, pretrained, a checkpoint's path "
            "or file.py:name"
        )
    return path
