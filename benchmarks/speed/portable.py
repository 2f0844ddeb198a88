"""Workloads that use only the public names of 0.1.0, and so run on every version.

As a program, it reads lines of `WORKLOAD GAME SECONDS`, and answers each with a rate. Zero
seconds only warm the workload up.
"""

import random
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from itertools import count
from typing import Any

import gymnasium
import numpy as np

import kortti
from benchmarks.speed.timing import Work, rate

TABLES = 1024
PARTS = ("observation", "action_mask", "history")
_STEPS = 320  # About a game of Davoserjazz, so that every kind of deal counts.


def _gymnasium_id(game: str) -> str:
    return f"kortti/{game.title().replace('_', '')}-v0"


def _pick(masks: Any, rng: np.random.Generator) -> Any:
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def aec_loop(env: Any) -> Work:
    """The usual loop, for any PettingZoo env with action masks. Resets count as time only."""
    uniform = random.Random(0).random
    env.reset(seed=0)

    def work() -> int:
        moves = 0
        for _ in range(5):
            env.reset()
            for _agent in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = observation["action_mask"].nonzero()[0]
                    env.step(int(legal[int(uniform() * len(legal))]))
                    moves += 1
        return moves

    return work


def aec(game: str, **options: Any) -> Work:
    return aec_loop(kortti.env(game, **options))


def aec_with_network(game: str) -> Work:
    """`pretrained` in every seat, asked at every move of a few episodes."""
    env = kortti.env(
        game,
    )
    policy = kortti.load_policy("pretrained", env)

    def work() -> int:
        moves = 0
        for seed in range(5):
            env.reset(seed=seed)
            for _agent in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                is_over = terminated or truncated
                env.step(None if is_over else policy(observation))
                moves += not is_over
        return moves

    return work


def playouts(game: str) -> Work:
    seeds, play = count(), import_module("kortti.playouts").random_playouts
    return lambda: play(game, 2000, next(seeds)).moves


def _replay(reset: Callable[[], Any], step: Callable[[Any], Any], steps: int) -> Work:
    """Random moves, picked once and then repeated from the same seed. Both calls return masks."""
    rng, masks, script = np.random.default_rng(0), reset(), []
    for _ in range(steps):
        script.append(_pick(masks, rng))
        masks = step(script[-1])

    def work() -> int:
        reset()
        for moves in script:
            step(moves)
        return steps * script[0].size

    return work


def batch(game: str, tables: int = TABLES, **options: Any) -> Work:
    env = kortti.batch_env(game, tables, **options)
    return _replay(
        lambda: env.reset(seed=0).action_mask, lambda moves: env.step(moves).action_mask, _STEPS
    )


def single(game: str) -> Work:
    env = gymnasium.make(_gymnasium_id(game), opponents="tips")

    def step(move: Any) -> Any:
        _, _, ended, _, info = env.step(move)
        return (env.reset()[1] if ended else info)["action_mask"]

    return _replay(lambda: env.reset(seed=0)[1]["action_mask"], step, _STEPS)


def vector(game: str, opponents: str = "tips") -> Work:
    envs = gymnasium.make_vec(_gymnasium_id(game), TABLES, opponents=opponents)
    return _replay(
        lambda: envs.reset(seed=0)[1]["action_mask"],
        lambda moves: envs.step(moves)[4]["action_mask"],
        _STEPS // 4,  # The learner has one seat of four.
    )


def positions(game: str, number: int, **options: bool) -> list[Any]:
    """Observations, masks and any histories with a choice, from all through random games."""
    env, rng = kortti.batch_env(game, 4, skip_forced=True, **options), np.random.default_rng(0)
    turn, seen, parts = env.reset(seed=0), [], PARTS[: 2 + options.get("history", False)]
    for _ in range(TABLES // 4):
        seen.append([getattr(turn, part).copy() for part in parts])
        turn = env.step(_pick(turn.action_mask, rng))
    return [np.concatenate(part)[:: TABLES // number].copy() for part in zip(*seen, strict=True)]


def decisions(game: str, spec: str, number: int, together: bool) -> Work:
    arrays = positions(game, number)
    calls = [arrays] if together else list(zip(*arrays, strict=True))
    policy = kortti.load_policy(
        spec,
        kortti.env(
            game,
        ),
        seed=0,
    )

    def work() -> int:
        for observation, mask in calls:
            policy(observation, mask)
        return number

    return work


WORKLOADS: dict[str, tuple[str, Callable[..., Work]]] = {
    "aec": ("`env()` in the `agent_iter` loop", aec),
    "batch": (f"`batch_env`, {TABLES:,} tables", batch),
    "playouts": ("Compiled random playouts", playouts),
    "single": ("Gymnasium env against `tips`", single),
    "vector": (f"Gymnasium vector env, {TABLES:,} tables against `tips`", vector),
    "search": ("`search:64`", partial(decisions, spec="search:64", number=64, together=True)),
    "aec_network": ("One observation at a time, in the `agent_iter` loop", aec_with_network),
    "network": (
        "One observation with a choice, without the env",
        partial(decisions, spec="pretrained", number=128, together=False),
    ),
    "networks": (
        f"{TABLES:,} tables with a choice, without the env",
        partial(decisions, spec="pretrained", number=TABLES, together=True),
    ),
    "vector_network": (
        f"Gymnasium vector env, {TABLES:,} tables against it",
        partial(vector, opponents="pretrained"),
    ),
}


@cache
def _warm(name: str, game: str) -> Work:
    work = WORKLOADS[name][1](game)
    work()
    return work


if __name__ == "__main__":
    for line in sys.stdin:
        name, game, seconds = line.split()
        work = _warm(name, game)
        print(float(seconds) and rate(work, float(seconds)), flush=True)
