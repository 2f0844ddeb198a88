"""Hearts: one deal for four players, without passing."""

from functools import partial

import kortti
from kortti_hearts import guide, observation, rules, search, tips

__all__ = ["GAME", "batch_env", "env"]

GAME = kortti.Game(
    name="hearts",
    rules=rules,
    options=rules.HeartsRules,
    observation=observation,
    longest_deal=52,
    tips=tips,
    search=search,
    scene=guide,
    guide=guide,
)

env = partial(kortti.env, GAME)
batch_env = partial(kortti.batch_env, GAME)
