"""The engine and the oracle agree on every move."""

import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kortti
import oracle
from engine.helpers import every_count, every_game, legal, mover, over, paired, rewards
from engine.strategies import rule_options, seeded, seeds


def check_episode(game, seed, **rules):
    rng = random.Random(seed)
    env, reference = paired(game, rng, **rules)
    tips = kortti.load_policy("tips", env)
    balance = np.zeros(reference.num_players)
    while not reference.over:
        assert not any(env.terminations.values())
        assert mover(env) == reference.mover
        assert legal(env) == sorted(reference.legal())
        assert tips(env.last()[0]) == oracle.tips(reference)
        move = rng.choice(legal(env))
        env.step(move)
        reference.play(move)
        balance += rewards(env)
        assert balance.tolist() == reference.balance
        assert balance.sum() + reference.chips_on_table() == 0
    assert over(env)
    assert not any(env.truncations.values())


@every_game
@every_count
def test_default_rules(game, num_players):
    for seed in range(4):
        check_episode(game, seed, num_players=num_players)


@every_game
@seeded(35)
@given(data=st.data(), seed=seeds)
def test_rule_options(game, data, seed):
    check_episode(game, seed, **data.draw(rule_options(game)))
