"""The beliefs' error, what `think` takes and gains, and how far a control can be trusted.

python -m benchmarks.thinking beliefs gain control
"""

import argparse
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

import kortti
from benchmarks import GAME_NAMES
from benchmarks.markdown import table
from kortti.compiling.compiled import Array
from kortti_training.evaluation import Estimate, evaluate

_FIRST_CARDS = 8
_SHARE_OF_CHOICES = 0.2
_LONG_MATCH = 200_000
# Against each opponent, with the default's samples. Four times the samples get half the games.
_GAMES = {"kuhn_poker": 1000, "leduc_poker": 500}
_USUAL_GAMES, _TIMED_CHOICES = 64, 24
_REPEATS = {"tips": 32, "search:64": 4}


def choices(
    game: str, spec: str, episodes: int, seed: int
) -> Iterator[tuple[int, dict[str, Any], Array]]:
    """Some choices in self-play: the episode, the observation, and the true hands from there."""
    env, random = kortti.env(game, history=True), np.random.default_rng(seed)
    policy, players = kortti.load_policy(spec, env, seed), len(env.possible_agents)
    for episode in range(episodes):
        env.reset(seed=seed << 32 | episode)
        while env.tables.in_play[0]:
            now = env.tables.array[0]
            observation = env.observe(env.agent_selection)
            if observation["action_mask"].sum() > 1 and random.random() < _SHARE_OF_CHOICES:
                hands = np.roll(now["hands"][:players], -now["turn"])
                yield episode, observation, hands[:, None] >> np.arange(52) & 1 == 1
            env.step(policy(observation))


def belief_errors(
    game: str, spec: str, agent: str, episodes: int, seed: int
) -> tuple[float, Estimate]:
    """The mean of (1 - p)² under even deals, and the inferred one as a share of that."""
    errors = np.zeros((episodes, 3))
    for episode, observation, hands in choices(game, spec, episodes, seed):
        moves = observation["history"][:, 1]
        if ((moves >= 0) & (moves < 52)).sum() >= _FIRST_CARDS and hands[1:].any():
            for column, infer in enumerate((None, agent)):
                chances = kortti.card_chances(observation, game, infer, n=256, seed=episode)
                errors[episode, column] += np.square(1 - chances[1:][hands[1:]]).mean()
            errors[episode, 2] += 1
    even, inferred, positions = errors.mean(axis=0)
    # The delta method, over episodes, as their positions are not independent.
    ratio = inferred / even
    return even / positions, Estimate.of(ratio + (errors[:, 1] - ratio * errors[:, 0]) / even)


def _episodes(game: str, deals: float) -> int:
    return max(2, round(deals / kortti.find_game(game).options.from_options({}).deals_total))


def beliefs(args: argparse.Namespace) -> str:
    specs, rows = (args.agent, "tips", "search:8", "random"), []
    for game in args.game:
        rows.append([kortti.find_game(game).title])
        for spec in specs:
            deals = args.effort * (300 if spec == specs[0] else 80)
            even, ratio = belief_errors(game, spec, args.agent, _episodes(game, deals), args.seed)
            rows[-1].append(f"{ratio.mean:.3f} ± {ratio.margin:.3f} of {even:.3f}")
    return table(["Players at the table", *(f"`{spec}`" for spec in specs)], rows)


def _usual_work(game: str, agent: str, seed: int) -> tuple[float, int]:
    """The mean CPU time of a choice, and the mean deals that its best-tried move gets."""
    think, seconds, samples = kortti.load_policy(f"think::{agent}", game, seed), [], []
    for _, observation, _ in islice(choices(game, agent, 1000, seed), _TIMED_CHOICES + 1):
        start = time.process_time()
        samples.append(max(rating.samples for rating in think.ratings(observation)))
        seconds.append(time.process_time() - start)
    return float(np.mean(seconds[1:])), round(np.mean(samples))  # The first loads the kernels.


def gains(args: argparse.Namespace) -> str:
    """Over the network alone, in chips an episode."""
    rows = []
    for game in args.game:
        seconds, samples = _usual_work(game, args.agent, args.seed)
        row = [kortti.find_game(game).title, f"{seconds:.2f} s", str(samples)]
        for against, repeats in _REPEATS.items():
            if against == "tips" and not kortti.find_game(game).tips:
                row += ["", ""]
                continue
            for size, share in (("", 1), (4 * samples, 0.5)):
                games = max(2, round(args.effort * share * _GAMES.get(game, _USUAL_GAMES)))
                match = {"games": games, "seed": args.seed, "repeats": repeats}
                think = f"think:{size}:{args.agent}"
                score = evaluate(game, think, against, control=args.agent, **match)
                row.append(str(score.over_control))
                print(*row, sep="  ", file=sys.stderr)
        rows.append(row)
    matches = (f"`{against}`{more}" for against in _REPEATS for more in ("", ", 4× the deals"))
    return table(["Game", "CPU time a choice", "Deals", *matches], rows)


def control(args: argparse.Namespace) -> str:
    """A policy that departs from its control now and then, and is fast enough for a long match."""
    sides, seeds, rows = (f"{args.agent}:sample", "tips"), max(2, round(100 * args.effort)), []
    for game in args.game:
        truth = evaluate(game, *sides, games=round(_LONG_MATCH * args.effort), seed=1 << 40)
        scores = [
            evaluate(game, *sides, games=40, seed=args.seed + n, control=args.agent, repeats=16)
            for n in range(seeds)
        ]
        steady = np.concatenate([score.samples for score in scores])
        plain = np.concatenate([score.by_seat[0].samples for score in scores])
        covered = sum(score.ci95[0] <= truth.mean <= score.ci95[1] for score in scores)
        means = [str(each) for each in (truth, Estimate.of(steady))]
        saving = f"{plain.var() / steady.var():.1f}×"
        rows.append([kortti.find_game(game).title, *means, f"{covered} of {seeds}", saving])
    return table(["Game", "Long match", "With a control", "Intervals that cover", "Saves"], rows)


PARTS = {"beliefs": beliefs, "gain": gains, "control": control}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.thinking", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--game", nargs="+", default=GAME_NAMES, help="only these games")
    parser.add_argument("--agent", default="pretrained", help="a checkpoint's spec")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the samples")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for part in args.parts:
        print(PARTS[part](args), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
