"""Check the review: the losses that it finds should be the chips that a player really loses.

python -m benchmarks.review --game davoserjazz --games 24 --agent-games 10
"""

import argparse
import sys
import time

import numpy as np

import kortti
from benchmarks import GAME_NAMES
from benchmarks.markdown import table
from kortti.records import GameRecord, record_of
from kortti_app.analysis import review
from kortti_training.evaluation import evaluate
from kortti_training.evaluation.score import Estimate


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument("--game", nargs="+", default=GAME_NAMES, help="only these games")
    parser.add_argument("--agent", default="pretrained", help="it also guides the adviser")
    parser.add_argument("--games", type=int, default=50, help="reviews of the random player")
    parser.add_argument("--agent-games", type=int, default=20, help="reviews of the agent")
    parser.add_argument("--match-games", type=int, default=20_000, help="for the real loss")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def played(
    name: str, spec: str, seed: int, others: str = "pretrained", players: int = 4
) -> GameRecord:
    """A game with `spec` in seat 0, and the agent in the others."""
    env = kortti.env(name, num_players=players, history=True)
    env.reset(seed=seed)
    own, agent = kortti.load_policy(spec, env, seed), kortti.load_policy(others, env)
    while not env.terminations[seat := env.agent_selection]:
        env.step((own if seat == env.possible_agents[0] else agent)(env.observe(seat)))
    return record_of(env)


def _found(name: str, spec: str, games: int, args: argparse.Namespace) -> tuple[Estimate, float]:
    """The loss found in a game, and the most CPU seconds that a review took."""
    losses, seconds = [], []
    for seed in range(args.seed, args.seed + games):
        record, start = played(name, spec, seed, args.agent, args.players), time.process_time()
        found = review(record, 0, spec=f"think::{args.agent}", effort=args.effort, seed=seed)
        losses.append(found.total_loss)
        seconds.append(time.process_time() - start)
        print(f"{name}, {spec}, seed {seed}: {losses[-1]:.2f} lost", file=sys.stderr)
    return Estimate.of(np.array(losses)), max(seconds[1:])  # The first also loads compiled code.


def _ratio(part: Estimate, whole: Estimate) -> str:
    """Of independent means, with its interval by the delta method."""
    ratio = part.mean / whole.mean
    return f"{ratio:.2f} ± {np.hypot(part.margin, ratio * whole.margin) / whole.mean:.2f}"


def measure(args: argparse.Namespace) -> str:
    rows = []
    for name in args.game:
        # Among copies of itself the agent scores zero, so a score is also the gap to the agent.
        score = evaluate(
            name,
            "random",
            args.agent,
            games=args.match_games,
            seed=args.seed,
            num_players=args.players,
        )
        real = Estimate.of(-score.samples)
        found, slowest = _found(name, "random", args.games, args)
        own, slowest_own = _found(name, args.agent, args.agent_games, args)
        real_text, found_text, own_text = (str(each).lstrip("+") for each in (real, found, own))
        rows.append(
            [
                kortti.find_game(name).title,
                real_text,
                f"{found_text} ({args.games})",
                _ratio(found, real),
                f"{own_text} ({args.agent_games})",
                _ratio(own, found),
                f"{max(slowest, slowest_own):.1f}",
            ]
        )
    header = "Game; Real loss; Found (games); Found / real; Agent's own (games); Own / found"
    return table([*header.split("; "), "Most CPU seconds"], rows)


def main() -> None:
    parser = _arguments()
    args = parser.parse_args()
    if min(args.games, args.agent_games) < 2:
        parser.error("an interval needs at least two games")
    try:
        print(measure(args))
    except kortti.KorttiError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
