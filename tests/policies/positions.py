"""Real positions to ask policies about, and networks with random weights."""

import numpy as np

import kortti
from kortti.networks.architecture import Shape, architecture_for
from kortti.policies.checkpoint import Checkpoint


def played_turns(game, tables=4, steps=60, history=False, **rules):
    """Every turn of some random play, as one batch."""
    envs = kortti.batch_env(game, tables, history=history, **rules)
    turn, random, seen = envs.reset(seed=0), kortti.load_policy("random", game, seed=0), []
    keys = ("observation", "action_mask", "history")[: 2 + history]
    for _ in range(steps):
        seen.append([getattr(turn, key).copy() for key in keys])
        turn = envs.step(random(turn))
    return dict(zip(keys, map(np.concatenate, zip(*seen, strict=True)), strict=True))


def rows_of(batch, rows):
    return {key: value[rows] for key, value in batch.items()}


def random_checkpoint(name, kind):
    game, random = kortti.find_game(name), np.random.default_rng(0)
    shape = Shape(16, 1, architecture_for(kind, game))
    weights = {
        key: random.normal(0, 2 * size[-1] ** -0.5, size).astype(np.float32)
        for key, size in shape.of_game(game).items()
    }
    return Checkpoint(game, (game.options.from_options({}),), shape, weights, {"decisions": 0})
