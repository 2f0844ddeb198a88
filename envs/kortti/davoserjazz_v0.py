"""Davoserjazz: avoid penalties in five deals of tricks, then win the pot at sevens."""

from functools import partial

from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.game import Game
from kortti.games import davoserjazz as rules
from kortti.games.davoserjazz_options import DavoserjazzRules
from kortti.observations import davoserjazz as observation

GAME = Game(
    name="davoserjazz",
    title="Davoserjazz",
    version=0,
    options=DavoserjazzRules,
    rules=rules,
    observation=observation,
    stages={0: "tricks", 1: "clubs", 2: "queens", 3: "king of clubs", 4: "last trick", 5: "sevens"},
)

env = raw_env = partial(CardGameEnv, GAME)
batch_env = partial(BatchEnv, GAME)
