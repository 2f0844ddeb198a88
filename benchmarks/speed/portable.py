"""Workloads that use only the public names of 0.1.0, and so run on every version.

As a program, it reads lines of `WORKLOAD GAME SECONDS`, and answers each with a rate.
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
_STEPS = 320  # About a game of Davoserjazz, so that every kind of deal counts.


def _module(game: str) -> Any:
    return import_module(f"kortti.{game}_v0")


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
    return aec_loop(_module(game).env(**options))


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


def batch(game: str, **options: Any) -> Work:
    env = _module(game).batch_env(TABLES, **options)
    return _replay(
        lambda: env.reset(seed=0).action_mask, lambda moves: env.step(moves).action_mask, _STEPS
    )


def single(game: str) -> Work:
    env = gymnasium.make(_gymnasium_id(game), opponents="tips")

    def step(move: Any) -> Any:
        _, _, ended, _, info = env.step(move)
        return (env.reset()[1] if ended else info)["action_mask"]

    return _replay(lambda: env.reset(seed=0)[1]["action_mask"], step, _STEPS)


def vector(game: str) -> Work:
    envs = gymnasium.make_vec(_gymnasium_id(game), TABLES, opponents="tips")
    return _replay(
        lambda: envs.reset(seed=0)[1]["action_mask"],
        lambda moves: envs.step(moves)[4]["action_mask"],
        _STEPS // 4,  # The learner has one seat of four.
    )


def decisions(game: str, spec: str, positions: int, together: bool) -> Work:
    """A policy's moves in positions with a choice, taken from all through random games."""
    env, rng = _module(game).batch_env(4, skip_forced=True), np.random.default_rng(0)
    turn, seen = env.reset(seed=0), []
    for _ in range(TABLES // 4):
        seen.append((turn.observation.copy(), turn.action_mask.copy()))
        turn = env.step(_pick(turn.action_mask, rng))
    arrays = [
        np.concatenate(part)[:: TABLES // positions].copy() for part in zip(*seen, strict=True)
    ]
    calls = [arrays] if together else list(zip(*arrays, strict=True))
    policy = kortti.load_policy(spec, env, seed=0)

    def work() -> int:
        for observation, mask in calls:
            policy(observation, mask)
        return positions

    return work


WORKLOADS: dict[str, tuple[str, Callable[..., Work]]] = {
    "aec": ("`env()` in the `agent_iter` loop", aec),
    "batch": (f"`batch_env`, {TABLES:,} tables", batch),
    "playouts": ("Compiled random playouts", playouts),
    "single": ("Gymnasium env against `tips`", single),
    "vector": (f"Gymnasium vector env, {TABLES:,} tables against `tips`", vector),
    "search": ("`search:64`", partial(decisions, spec="search:64", positions=64, together=True)),
    "network": (
        "`pretrained`, one table",
        partial(decisions, spec="pretrained", positions=128, together=False),
    ),
    "networks": (
        f"`pretrained`, {TABLES:,} tables",
        partial(decisions, spec="pretrained", positions=TABLES, together=True),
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
        print(rate(_warm(name, game), float(seconds)), flush=True)
