"""Play games beside OpenSpiel, and count the rare endings. Any disagreement is an error."""

import argparse

from benchmarks.referee import REFEREES, refereed

parser = argparse.ArgumentParser(prog="python -m benchmarks.referee", description=__doc__)
parser.add_argument("--game", nargs="+", choices=REFEREES, default=[*REFEREES])
parser.add_argument("--games", type=int, default=10_000)
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()
for name in given.game:
    seen = refereed(REFEREES[name], given.games, given.seed)
    print(f"{name}: {', '.join(f'{count:,} {what}' for what, count in sorted(seen.items()))}")
