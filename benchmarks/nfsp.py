"""The time to an exploitability of 0.3 in Leduc poker, beside OpenSpiel's NFSP, on one core.

NFSP has one seed and is timed by the processor. kortti has the median of three, at the first of
some doubling budgets that is enough. Neither side's importing or compiling counts.
"""

import argparse
import os
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = "1"

from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.pytorch import nfsp

from benchmarks.learning import equilibrium
from benchmarks.markdown import table

GOAL = 0.3
_SEEDS, _SHORTEST_MINUTES, _SECONDS_BETWEEN_LOOKS = 3, 0.125, 60
# Those of Heinrich and Silver (2016) for Leduc. The width, one of several that they tried, and the
# fading of the exploration are those of OpenSpiel's example.
_OF_THE_PAPER = {
    "hidden_layers_sizes": [128],
    "replay_buffer_capacity": 200_000,
    "reservoir_buffer_capacity": 2_000_000,
    "anticipatory_param": 0.1,
    "optimizer_str": "sgd",
    "rl_learning_rate": 0.1,
    "sl_learning_rate": 0.005,
    "batch_size": 128,
    "learn_every": 64,
    "update_target_network_every": 300 * 64,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
    "epsilon_decay_duration": 20_000_000,
}


def _average_policy(env: rl_environment.Environment, agents: list[nfsp.NFSP]) -> policy.Policy:
    averages = policy.TabularPolicy(env.game)
    for state, odds in zip(averages.states, averages.action_probability_array, strict=True):
        seat = state.current_player()
        seen = {
            "current_player": seat,
            "info_state": {seat: state.information_state_tensor(seat)},
            "legal_actions": {seat: state.legal_actions()},
        }
        with agents[seat].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            step = rl_environment.TimeStep(seen, None, None, None)
            odds[:] = agents[seat].step(step, is_evaluation=True).probs
    return averages


def peers_progress() -> Iterator[tuple[float, int, float]]:
    """Processor seconds without those of the measuring, games, and the exploitability."""
    env, seconds, games = rl_environment.Environment("leduc_poker"), 0.0, 0
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [nfsp.NFSP(seat, *sizes, seed=seat, **_OF_THE_PAPER) for seat in range(2)]
    while True:
        start = time.process_time()
        while time.process_time() - start < _SECONDS_BETWEEN_LOOKS:
            step, games = env.reset(), games + 1
            while not step.last():
                step = env.step([agents[step.current_player()].step(step).action])
            for agent in agents:
                agent.step(step)
        seconds += time.process_time() - start
        yield seconds, games, exploitability(env.game, _average_policy(env, agents))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.nfsp", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="the most that either gets")
    most = parser.parse_args().minutes
    print(table(["Learner", "Seconds", "Exploitability", "Detail"], []), flush=True)
    for seconds, games, theirs in peers_progress():
        print(f"| NFSP | {seconds:.0f} | {theirs:.3f} | {games:,} games |", flush=True)
        if theirs <= GOAL or seconds >= 60 * most:
            break
    with TemporaryDirectory() as folder:
        for minutes in (_SHORTEST_MINUTES * 2**n for n in count()):
            runs = (equilibrium(Path(folder), "leduc_poker", minutes, n, {}) for n in range(_SEEDS))
            ours = [run[""] for run in runs]
            seeds = ", ".join(f"{each:.3f}" for each in ours)
            print(
                f"| kortti | {60 * minutes:g} | {median(ours):.3f} | By seed: {seeds} |", flush=True
            )
            if median(ours) <= GOAL or 2 * minutes > most:
                break
    if median(ours) <= GOAL:
        print(f"\n{'Over ' * (theirs > GOAL)}{seconds / 60 / minutes:.0f} times as soon.")


if __name__ == "__main__":
    main()
