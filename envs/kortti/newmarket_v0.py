"""Newmarket, also called Boodle or Michigan: an evening of runs and stops."""

from functools import partial

from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.game import Game
from kortti.games import newmarket as rules
from kortti.games.newmarket_options import NewmarketRules
from kortti.observations import newmarket as observation

GAME = Game(
    name="newmarket",
    title="Newmarket",
    version=0,
    options=NewmarketRules,
    rules=rules,
    observation=observation,
    stages={0: "runs"},
)

env = raw_env = partial(CardGameEnv, GAME)
batch_env = partial(BatchEnv, GAME)
