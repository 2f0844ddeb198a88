"""OpenSpiel's information-set Monte Carlo tree search, scored as `kortti eval` scores."""

import argparse

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

from kortti.adapters.openspiel import SpielPolicy
from kortti_training.evaluation import Score, evaluate


def play(name: str, simulations: int, games: int, against: str, seed: int = 0) -> Score:
    game, random = pyspiel.load_game(name), np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(
        game,
        mcts.RandomRolloutEvaluator(random_state=random),
        uct_c=10.0,  # In chips.
        max_simulations=simulations,
        random_state=random,
    )
    # The bot's own sampler has no seed.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.rand))
    score = evaluate(game, SpielPolicy(bot, game), against=against, games=games, seed=seed)
    print(f"ISMCTS with {simulations} simulations against {against}: {score}")
    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="kortti_davoserjazz(deals=[1])")
    parser.add_argument("--simulations", type=int, default=100)
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--against", default="random")
    arguments = parser.parse_args()
    play(arguments.game, arguments.simulations, arguments.games, arguments.against)
