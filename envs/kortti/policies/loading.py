"""Turning a policy spec into a policy."""

import os
import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from kortti.catalogue import game_of, rules_of
from kortti.errors import CheckpointError, KorttiError, did_you_mean
from kortti.games.options import Rules
from kortti.policies.base import Policy
from kortti.policies.bots import FunctionPolicy, RandomPolicy, TipsPolicy
from kortti.tables import checked_seed

PolicySpec: TypeAlias = str | os.PathLike[str] | Policy | Callable[..., Any]

BUILT_IN = ("random", "tips", "search", "pretrained")


def is_built_in(spec: str) -> bool:
    """Whether a spec names a policy that comes with kortti, rather than a file."""
    name = spec.strip().lower()
    return name in BUILT_IN or name.startswith("search:")


def load_policy(
    spec: PolicySpec, env: Any, seed: int | None = None, *, rules: Rules | None = None
) -> Policy:
    """The policy that a spec names, for the game of `env`.

    A spec is `"random"`, `"tips"`, `"search"`, `"search:N"`, `"pretrained"`, the path of a
    checkpoint or of a run folder, or a function from an observation to an action. `env` is any
    kortti environment, or a game's name. A checkpoint warns if it was trained under other rules
    than those of `env`, or than `rules` where they are given.
    """
    game = game_of(env)
    if seed is not None:
        seed = checked_seed(seed)
    if isinstance(spec, Policy):
        if spec.game is not game:
            raise KorttiError(f"{spec.name} plays {spec.game.id}, not {game.id}")
        return spec
    if callable(spec):
        return FunctionPolicy(game, spec)
    if not isinstance(spec, str | os.PathLike):
        raise KorttiError(f"a policy is a name, a path or a function, not {reprlib.repr(spec)}")

    name = spec.strip().lower() if isinstance(spec, str) and is_built_in(spec) else ""
    if name == "random":
        return RandomPolicy(game, seed)
    if name == "tips":
        return TipsPolicy(game)
    if name.startswith("search"):
        from kortti.policies.search.policy import SearchPolicy

        return SearchPolicy.from_spec(game, name, seed)

    from kortti.policies.network import NetworkPolicy, pretrained_path

    path = pretrained_path(game) if name else _checkpoint_path(spec)
    policy = NetworkPolicy.load(path, game, name or os.fspath(spec))
    if played_under := rules or rules_of(env):
        policy.warn_unless_trained_for(played_under)
    return policy


def _checkpoint_path(spec: str | os.PathLike[str]) -> Path:
    # An empty path would name the current folder, and is more likely an unset variable.
    if not os.fspath(spec) or "\0" in os.fspath(spec):
        raise CheckpointError(f"{reprlib.repr(spec)} is neither a policy nor a path")
    path = Path(os.path.expanduser(spec))
    if os.path.isdir(path):
        path /= "best.safetensors"
    if not os.path.isfile(path):
        raise CheckpointError(
            f"no policy or checkpoint file '{path}'{did_you_mean(path.name, BUILT_IN)}; "
            "a policy is random, tips, search, search:N, pretrained or the path of a checkpoint"
        )
    return path
