"""Ways to make, read and play an env through its public names."""

import random

import numpy as np
import pytest

import oracle
from kortti import davoserjazz_v0, fan_tan_v0, newmarket_v0

MODULES = {"davoserjazz": davoserjazz_v0, "fan_tan": fan_tan_v0, "newmarket": newmarket_v0}
GAME_NAMES = tuple(MODULES)
PLAYER_COUNTS = range(3, 8)

every_game = pytest.mark.parametrize("game", MODULES)
every_count = pytest.mark.parametrize("num_players", PLAYER_COUNTS)


def started(game, seed=0, options=None, **rules):
    env = MODULES[game].env(**rules)
    env.reset(seed=seed, options=options)
    return env


def mover(env):
    return env.possible_agents.index(env.agent_selection)


def legal(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def over(env):
    return not env.agents or all(env.terminations.values())


def rewards(env):
    return np.array([env.rewards[agent] for agent in env.possible_agents])


def view(env, seat):
    """What a seat observes, by field name."""
    return env.game.layout.decode(env.observe(f"player_{seat}")["observation"])


def snapshot(env):
    """All that a user can read from an env, in a form that `==` compares."""
    seen = [env.observe(agent) for agent in env.possible_agents]
    return {
        "agents": list(env.agents),
        "mover": env.agent_selection,
        "last": env.last(observe=False)[1:4],
        "rewards": dict(env.rewards),
        "state": env.state().tobytes(),
        "observations": [one["observation"].tobytes() for one in seen],
        "masks": [one["action_mask"].tobytes() for one in seen],
    }


def play_randomly(env, seed=0, moves=10**9):
    """Make up to `moves` moves; return each one's seat, action and rewards."""
    rng = random.Random(seed)
    history = []
    while len(history) < moves and not over(env):
        seat, action = mover(env), rng.choice(legal(env))
        env.step(action)
        history.append((seat, action, rewards(env).tolist()))
    return history


def paired(game, rng, **rules):
    """An env and the oracle, set to the same random deals."""
    reference = oracle.GAMES[game](**rules)
    dealer, deals = rng.randrange(reference.num_players), reference.shuffled_deals(rng)
    env = started(game, options={"dealer": dealer, "hands": deals}, **rules)
    return env, reference.start(dealer, deals)
