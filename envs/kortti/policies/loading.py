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
from kortti.support.errors import CheckpointError, KorttiError, did_you_mean
from kortti.support.files import typed_path
from kortti.support.own_code import Named, blamed, is_file, split_code

if TYPE_CHECKING:
    from kortti.search.inference import Inference

PolicySpec: TypeAlias = str | os.PathLike[str] | Policy | Callable[..., Any]

BUILT_IN = ("random", "tips", "search", "think", "pretrained", "pretrained-0.1", "pretrained-0.2")
_SAMPLE = ":sample"


def is_built_in(spec: str) -> bool:
    """Whether a spec names a policy that comes with kortti, rather than a file."""
    search, network = split_think(spec)
    if search:
        return network is None or is_built_in(network)
    name = spec.strip().lower()
    is_shipped = name.removesuffix(_SAMPLE) in BUILT_IN and name.startswith("pretrained")
    return name in BUILT_IN or is_shipped or name.startswith("search:")


def split_think(spec: str) -> tuple[str, str | None]:
    """The `think` or `think:N` that a spec starts with, if any, and the network after it."""
    name, *rest = spec.strip().split(":", 2)
    if name.lower() != "think":
        return "", spec
    return ":".join(["think", *rest[:1]]), rest[1] if len(rest) > 1 else None


def default_opponent(game: Game) -> str:
    return "tips" if game.tips else "random"


def split_spec(spec: str, base: Path = Path()) -> tuple[str | None, str]:
    """The path in a spec, if it has one, and the rest: `:sample`, `:name` or all of it."""

    def exists(path: str) -> bool:
        return os.path.exists(base / os.path.expanduser(path))

    if is_built_in(spec):
        return None, spec.strip().lower()
    if split_think(spec)[0]:
        return None, spec.strip()
    if "\0" in spec or exists(spec):
        return spec, ""
    code, stem = split_code(spec), spec[: -len(_SAMPLE)]
    if code and is_file(code[0]):
        return code[0], f":{code[1]}"
    if spec.lower().endswith(_SAMPLE) and (exists(stem) or not code or "safetensors" in stem):
        return stem, _SAMPLE
    return (None, spec.strip()) if code else (spec, "")


def is_code(spec: str) -> bool:
    """Whether loading a spec imports the user's code."""
    path, rest = split_spec(spec)
    is_named = is_built_in(spec) or split_think(spec)[0]
    return not is_named and bool(rest) and (path is None or is_file(path))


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
    an observation to an action. `:sample` after a network makes it draw its moves. `env` is any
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
    if isinstance(spec, str) and spec.strip().lower() in (f"random{_SAMPLE}", f"tips{_SAMPLE}"):
        raise KorttiError(f"only a network takes {_SAMPLE}, as in pretrained{_SAMPLE}")
    if isinstance(spec, str) and spec.strip().lower() == "human" and not os.path.exists(spec):
        raise KorttiError("human is a seat in kortti play and kortti serve, not a policy")
    if isinstance(spec, str) and split_think(spec)[0]:
        return _think(spec, env, seed, rules, network)
    if isinstance(spec, str) and is_code(spec):
        found = (named := Named.of(spec)).load()
        with blamed(spec):
            policy = _own_policy(found, game)
            if seed is not None:
                policy.reseed(seed)
        vars(policy).update(name=spec, origin=spec, _file=named.home)  # For its pickle.
        return policy

    path, rest = split_spec(spec) if isinstance(spec, str) else (os.fspath(spec), "")
    if rest == "random":
        return RandomPolicy(game, seed)
    if rest == "tips":
        return TipsPolicy(game)
    if rest.startswith("search"):
        from kortti.search.policy import SearchPolicy

        return SearchPolicy.from_spec(game, rest, seed)

    from kortti.networks.network import NetworkPolicy, pretrained_path
    from kortti.policies.checkpoint import Checkpoint

    name = rest.removesuffix(_SAMPLE) if path is None else path
    file = pretrained_path(game, name) if path is None else _checkpoint_path(path)
    trained = NetworkPolicy(Checkpoint.load(file, game), name, network, file)
    if played_under := rules or rules_of(env):
        trained.warn_unless_trained_for(played_under)
    return Sampling(trained, seed) if rest.endswith(_SAMPLE) else trained


def _think(spec: str, env: Any, seed: int | None, rules: Rules | None, network: Any) -> Policy:
    from kortti.networks.network import NetworkPolicy
    from kortti.search.base import samples_in
    from kortti.search.think import ThinkPolicy

    search, guide = split_think(spec)
    samples = None if search == "think:" and guide else samples_in(search, "think")
    game_of(env).require("search", "think")
    name, guide = (search, "pretrained") if guide is None else (f"{search}:{guide}", guide)
    player = None if is_code(guide) else load_policy(guide, env, rules=rules, network=network)
    if not isinstance(player, NetworkPolicy):
        raise KorttiError(f"in think:N:PATH, PATH is a checkpoint, not {reprlib.repr(guide)}")
    return ThinkPolicy(player, samples, seed, name)


def load_inference(spec: PolicySpec, game: Game, seed: int | None) -> "Inference":
    """The sampler for opponents who play like a policy."""
    from kortti.search.inference import Inference

    if (
        isinstance(spec, str)
        and spec.strip().lower().startswith("pretrained")
        and is_built_in(spec)
    ):
        return _shipped_inference(spec, game)
    return Inference(load_policy(spec, game, seed))


@lru_cache(8)
def _shipped_inference(spec: str, game: Game) -> "Inference":
    """Loading takes longer than sampling, and a user's search samples at every move."""
    from kortti.search.inference import Inference

    return Inference(load_policy(spec, game))


def seat_specs(given: PolicySpec | Sequence[PolicySpec], rules: Rules, what: str) -> list[Any]:
    """A spec for each seat but one, from one for all of them or a list."""
    seats, specs = rules.num_players - 1, list(given) if is_list(given) else [given]  # type: ignore[arg-type]
    if len(specs) not in (1, seats):
        raise KorttiError(
            f"{what} must be one policy, or a list of {seats} for "
            f"{rules.num_players} players, not a list of {len(specs)}"
        )
    return specs * (seats // len(specs))


def load_seats(
    given: PolicySpec | Sequence[PolicySpec], game: Game, rules: Rules, what: str, network: Any
) -> list[Policy]:
    """A policy for each seat but one. Seats with the same spec share one, and so one batch."""
    specs = seat_specs(given, rules, what)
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
