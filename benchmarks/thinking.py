"""The beliefs' error, the time that `think` takes, and how far a control can be trusted.

python -m benchmarks.thinking beliefs time control
"""

import argparse
import time
from collections.abc import Iterator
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


def choices(
    game: str, spec: str, episodes: int, seed: int, players: int = 4
) -> Iterator[tuple[int, dict[str, Any], Array]]:
    """Some choices in self-play: the episode, the observation, and the true hands from there."""
    env, random = kortti.env(game, num_players=players, history=True), np.random.default_rng(seed)
    policy = kortti.load_policy(spec, env, seed)
    for episode in range(episodes):
        env.reset(seed=seed << 32 | episode)
        while (now := env.tables.array[0])["legal"]:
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


def move_times(args: argparse.Namespace) -> str:
    counts, rows = (3, 4, 7), []
    for game in args.game:
        think = kortti.load_policy(f"think::{args.agent}", game, args.seed)
        rows.append([kortti.find_game(game).title])
        for players in counts:
            seconds, episodes = [], _episodes(game, 18 * args.effort)
            for _, observation, _ in choices(game, args.agent, episodes, args.seed, players):
                if not seconds:
                    think.ratings(observation)  # Which loads or compiles the kernels.
                start = time.process_time()
                think(observation)
                seconds.append(time.process_time() - start)
            rows[-1].append(f"{np.mean(seconds):.2f} s, at most {max(seconds):.2f} s")
    return table(["CPU time a choice", *(f"{players} players" for players in counts)], rows)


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


PARTS = {"beliefs": beliefs, "time": move_times, "control": control}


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
