"""What a second process compiles for a first run. It does without PyTorch, to save memory."""

import sys

import numpy as np

from kortti.adapters.aec import CardGameEnv
from kortti.engine.game import Game
from kortti.networks.ahead import last_expert
from kortti.networks.compiled_forward import CompiledExpert
from kortti.policies.loading import default_opponent, load_policy
from kortti_training.ppo import muon
from kortti_training.ppo.backward import MEASURES, learn


def _learn_from_nothing(expert: CompiledExpert) -> None:
    rows, numbers = np.zeros(0, np.int64), np.zeros(0, np.float32)
    table = numbers.reshape(0, 0)
    batch = expert.encoder.game.no_moves(0), rows, table, numbers
    targets, sums = (rows, numbers, numbers, numbers, numbers, table), np.zeros(len(MEASURES))
    learn(*expert.layers, expert.buffers.arrays, *batch, targets, (0.0,) * 6, sums, numbers)
    muon.in_arrays([], numbers, numbers)


def _make_a_move(game: Game) -> None:
    """As the evaluations and the sample game will."""
    env, opponent = CardGameEnv(game), load_policy(default_opponent(game), game)
    env.reset(0)
    env.step(opponent(env.observe(env.agent_selection)))


if __name__ == "__main__":
    _learn_from_nothing(expert := last_expert(*sys.argv[1:]))
    _make_a_move(expert.encoder.game)
