"""Score a policy at every table: three games, 3 to 7 players.

python -m benchmarks.strength pretrained --against tips search:64 --games 20000
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks import GAME_NAMES
from benchmarks.markdown import table
from kortti import KorttiError
from kortti.engine.registry import find_game
from kortti.support.files import write_atomically
from kortti_training.evaluation import evaluate


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.strength", description=__doc__)
    parser.add_argument("policy", help="a policy spec")
    parser.add_argument("--against", nargs="+", default=["tips"], metavar="SPEC")
    parser.add_argument("--games", type=int, default=2000, help="for each score (default 2000)")
    parser.add_argument("--game", nargs="+", default=GAME_NAMES, help="only these games")
    parser.add_argument("--players", nargs="+", type=int, default=range(3, 8))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the scores here")
    return parser


def measure(args: argparse.Namespace) -> str:
    games = [find_game(name) for name in args.game]
    results: list[dict[str, Any]] = []
    rows = []
    for game in games:
        for against in args.against:
            row = [game.title, f"`{against}`"]
            for players in args.players:
                start = time.process_time()
                score = evaluate(
                    game,
                    args.policy,
                    against,
                    games=args.games,
                    seed=args.seed,
                    num_players=players,
                )
                seconds = time.process_time() - start
                setting = {"game": game.name, "players": players, "seed": args.seed}
                sides = {"policy": args.policy, "against": against}
                results.append(setting | sides | score.to_dict() | {"cpu_seconds": seconds})
                if args.json:  # After every score, so that an interrupted run keeps its results.
                    write_atomically(args.json, json.dumps(results, indent=1).encode())
                print(f"{game.name} for {players}, against {against}: {score}", file=sys.stderr)
                row.append(str(score))
            rows.append(row)
    return (
        f"`{args.policy}`, in chips an episode above the table's mean, with 95 % intervals "
        f"({args.games:,} games a score, seed {args.seed}).\n\n"
    ) + table(["Game", "Against", *(f"{players} players" for players in args.players)], rows)


def main() -> None:
    parser = _arguments()
    try:
        print(measure(parser.parse_args()))
    except (KorttiError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
