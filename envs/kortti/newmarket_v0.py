"""The environments of Newmarket."""

from functools import partial

from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.games.newmarket import GAME

__all__ = ["GAME", "batch_env", "env", "raw_env"]

env = raw_env = partial(CardGameEnv, GAME)
batch_env = partial(BatchEnv, GAME)
