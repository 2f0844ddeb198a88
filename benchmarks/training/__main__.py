"""Measures the quickstart, MaskablePPO for ten times as long, and two ranks against one."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import hardware
from benchmarks.training import maskable, quickstart, ranks, report

PARTS = ("quickstart", "ranks", "maskable")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--minutes", type=float, default=2, help="the quickstart's budget")
    parser.add_argument("--out", type=Path, default=Path("runs/bench"), help="keeps the results")
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        measure = {
            "quickstart": lambda: quickstart.measure(Path(scratch), arguments.minutes),
            "ranks": lambda: ranks.measure(Path(scratch), arguments.minutes / 8),
            "maskable": lambda: maskable.measure(10 * arguments.minutes),
        }
        for part in arguments.only:
            (arguments.out / f"{part}.json").write_text(json.dumps(measure[part]()))

    results = {path.stem: json.loads(path.read_text()) for path in arguments.out.glob("*.json")}
    print(f"{hardware.describe(('torch', 'numba', 'sb3-contrib'))}\n\n{report.table(results)}")
    if {"quickstart", "maskable"} <= results.keys():
        report.plot(results, arguments.out / "training.png")
        print(f"\nThe plot: {arguments.out / 'training.png'}")


if __name__ == "__main__":
    main()
