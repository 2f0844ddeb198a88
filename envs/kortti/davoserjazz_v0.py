"""The environments of Davoserjazz."""

from functools import partial

from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.games.davoserjazz import GAME

__all__ = ["GAME", "batch_env", "env", "raw_env"]

env = raw_env = partial(CardGameEnv, GAME)
batch_env = partial(BatchEnv, GAME)
