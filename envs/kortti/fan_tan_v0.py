"""Fan-Tan: the sevens of Davoserjazz as a game of its own."""

from functools import partial

from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.game import Game
from kortti.games import davoserjazz as rules
from kortti.games.davoserjazz_options import FanTanRules
from kortti.observations import fan_tan as observation

GAME = Game(
    name="fan_tan",
    title="Fan-Tan",
    version=0,
    options=FanTanRules,
    rules=rules,
    observation=observation,
    stages={rules.SEVENS_DEAL: "sevens"},
)

env = raw_env = partial(CardGameEnv, GAME)
batch_env = partial(BatchEnv, GAME)
