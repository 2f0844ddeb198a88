"""Check a review's errors: they should cover how a move's loss varies from seed to seed.

python -m benchmarks.review_errors --game davoserjazz --seeds 8
"""

import argparse

import numpy as np

import kortti
from benchmarks import GAME_NAMES
from benchmarks.markdown import table
from benchmarks.review import played
from kortti_app.analysis import review
from kortti_training.evaluation.score import Estimate


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review_errors", description=__doc__)
    parser.add_argument("--game", nargs="+", default=GAME_NAMES, help="only these games")
    parser.add_argument("--games", type=int, default=1, help="of each")
    parser.add_argument("--seeds", type=int, default=8, help="reviews of each game")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def measure(args: argparse.Namespace) -> str:
    rows = []
    for name in args.game:
        rated = []
        for game in range(args.seed, args.seed + args.games):
            record = played(name, "random", game)
            found = [review(record, 0, effort=args.effort, seed=s).moves for s in range(args.seeds)]
            rated += [[(m.loss, m.error) for m in alike] for alike in zip(*found, strict=True)]
        losses, errors = np.array(rated).transpose(2, 0, 1)
        varies = losses.std(axis=1) > 1e-9
        losses, errors, title = losses[varies], errors[varies], kortti.find_game(name).title
        moves = f"{varies.sum()} of {len(varies)}"
        if len(losses) < 2:
            rows.append([title, moves, "-", "-"])
            continue
        # Two reviews of one move should be within two standard errors of their difference.
        first, second = np.triu_indices(args.seeds, 1)
        gaps = np.abs(losses[:, first] - losses[:, second])
        is_covered = gaps <= 2 * np.hypot(errors[:, first], errors[:, second])
        covered = Estimate.of(100 * is_covered.mean(axis=1))
        ratio = np.sqrt(losses.var(axis=1, ddof=1).sum() / np.square(errors).mean(axis=1).sum())
        rows.append([title, moves, f"{covered.mean:.1f} ± {covered.margin:.1f} %", f"{ratio:.2f}"])
    return table(["Game", "Moves whose loss varies", "Pairs covered", "Spread / error"], rows)


def main() -> None:
    parser = _arguments()
    if (args := parser.parse_args()).seeds < 2:
        parser.error("a spread needs at least two seeds")
    try:
        print(measure(args))
    except kortti.KorttiError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
