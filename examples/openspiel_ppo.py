"""OpenSpiel's PyTorch PPO, trained in one seat and scored as `kortti eval` scores."""

import argparse

import pyspiel
import torch
from open_spiel.python import rl_agent, rl_environment
from open_spiel.python.pytorch import ppo

import kortti
from kortti.adapters.openspiel import SpielPolicy
from kortti_training.evaluation import Score, evaluate

SEES = rl_environment.ObservationType.OBSERVATION  # Much smaller than the information state.
BATCH = 256


class AtOneTable(rl_agent.AbstractAgent):
    """Unlike OpenSpiel's other agents, its PPO takes a list of time steps."""

    def __init__(self, learner: ppo.PPO) -> None:
        self.learner = learner

    def step(self, time_step, is_evaluation=False):
        return self.learner.step([time_step], is_evaluation)[0]


def train(name: str, batches: int, games: int, against: str, seed: int = 0) -> Score:
    torch.manual_seed(seed)
    game = pyspiel.load_game(name)
    env = rl_environment.Environment(game, observation_type=SEES)
    env.seed(seed)
    opponent = kortti.load_policy(against, game, seed)
    learner = ppo.PPO(
        input_shape=(game.observation_tensor_size(),),
        num_actions=game.num_distinct_actions(),
        num_players=game.num_players(),
        steps_per_batch=BATCH,
        learning_rate=1e-3,
        gamma=1.0,
        agent_fn=ppo.PPOAgent,
    )
    agent = AtOneTable(learner)

    def wait_for_turn(step):
        """Let the others play. Returns the next time step of player 0, and the chips it got."""
        chips = step.rewards[0] if step.rewards else 0.0
        while not step.last() and step.current_player() != 0:
            step = env.step([opponent(env.get_state.observe())])
            chips += step.rewards[0]
        return step, chips

    step, _ = wait_for_turn(env.reset())
    for _ in range(batches):
        for _ in range(BATCH):
            step, chips = wait_for_turn(env.step([agent.step(step).action]))
            learner.post_step([chips / 10], [step.last()])
            while step.last():
                step, _ = wait_for_turn(env.reset())
        learner.learn([step])
    score = evaluate(game, SpielPolicy(agent, game, SEES), against=against, games=games, seed=seed)
    print(f"PPO after {batches * BATCH} moves against {against}: {score}")
    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="kortti_davoserjazz(deals=[5])")
    parser.add_argument("--batches", type=int, default=50)
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--against", default="random")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(arguments.game, arguments.batches, arguments.games, arguments.against)
