"""OpenSpiel's PyTorch actor-critic, trained in one seat and scored as `kortti eval` scores."""

import argparse

import numpy as np
import pyspiel
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch.policy_gradient import PolicyGradient

import kortti
from kortti.adapters.openspiel import SpielPolicy
from kortti_training.evaluation import Score, evaluate

SEES = rl_environment.ObservationType.OBSERVATION  # Much smaller than the information state.


def train(name: str, episodes: int, games: int, against: str, seed: int = 0) -> Score:
    np.random.seed(seed)  # The agent draws from the global streams.
    torch.manual_seed(seed)
    game = pyspiel.load_game(name)
    env = rl_environment.Environment(game, observation_type=SEES)
    env.seed(seed)
    opponent = kortti.load_policy(against, game, seed)
    agent = PolicyGradient(
        player_id=0,
        info_state_size=game.observation_tensor_size(),
        num_actions=game.num_distinct_actions(),
        batch_size=64,
        critic_learning_rate=1e-3,
        pi_learning_rate=1e-3,
        entropy_cost=None,  # OpenSpiel adds it to the loss, which would end exploration.
        num_critic_before_pi=1,
        optimizer_str="adam",
    )
    policy = SpielPolicy(agent, game, SEES)
    print(f"Untrained: {evaluate(game, policy, against=against, games=games, seed=seed)}")
    for _ in range(episodes):
        step, chips = env.reset(), 0.0
        while True:
            if step.last() or step.current_player() == 0:
                # The agent hears of the chips that moved since its last turn.
                answer, chips = agent.step(step._replace(rewards=[chips])), 0.0
                if step.last():
                    break
                step = env.step([answer.action])
            else:
                step = env.step([opponent(env.get_state.observe())])
            # Its updates ignore the mask, so they go astray unless rewards are small and centred.
            chips += (step.rewards[0] - np.mean(step.rewards)) / 10
    score = evaluate(game, policy, against=against, games=games, seed=seed)
    print(f"A2C after {episodes} episodes against {against}: {score}")
    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="kortti_davoserjazz(deals=[5])")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--against", default="random")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    train(arguments.game, arguments.episodes, arguments.games, arguments.against)
