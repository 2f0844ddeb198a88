"""Measure the shared table.

python -m benchmarks.table --only latency
"""

import argparse
import random
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import hardware
from benchmarks.markdown import table
from benchmarks.table import kills, latency
from benchmarks.table.devices import ServerProcess


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["latency", "kills"])
    parser.add_argument("--games", type=int, default=20, help="going on at once")
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--pause", type=float, default=0.5, help="a friend's mean, in seconds")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    parts = {
        "latency": lambda server: latency.measure(server, args.games, args.seconds, args.pause),
        "kills": lambda server: kills.measure(server, args.kills),
    }
    print(hardware.describe(["starlette", "uvicorn", "sse-starlette"]))
    for name in args.only or parts:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(ServerProcess(Path(folder))) as server,
        ):
            print(f"\n{table([name.capitalize(), 'Result'], parts[name](server))}", flush=True)


if __name__ == "__main__":
    main()
