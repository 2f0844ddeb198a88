"""Measures the quickstart, two ranks, other networks, and MaskablePPO."""

import argparse
import json
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import hardware
from benchmarks.training import networks, quickstart, ranks, report
from benchmarks.training.runs import Bench
from benchmarks.versions import CHECKOUT, add_beside, laid_out


def _maskable(bench: Bench) -> None:
    # Late, since a child's peak memory is never reported as less than this process's.
    from benchmarks.training import maskable

    maskable.measure(bench)


# They run in this order: the quickstart needs the caches empty.
PARTS = {
    "quickstart": [quickstart.measure],
    "ranks": [ranks.measure],
    "networks": [networks.cards, networks.hearts],
    "history": [networks.history],
    "maskable": [_maskable],
}


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument(
        "--quick", action="store_true", help="one seed, few games, a hundredth of each budget"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder for runs and results")
    parser.add_argument("--report", type=Path, metavar="DIR", help="only report on DIR's results")
    add_beside(parser)
    return parser


def _measure(args: argparse.Namespace, out: Path, scratch: Path) -> None:
    sources = {"ours": CHECKOUT} | ({"theirs": args.beside} if args.beside else {})
    versions = {side: laid_out(path, scratch / f"{side}-code") for side, path in sources.items()}
    out.mkdir(parents=True)
    bench = Bench(out, scratch, versions, args.quick)
    setting = {
        "machine": hardware.describe(("torch", "numba", "sb3-contrib")),
        "versions": {side: version.number for side, version in versions.items()},
        "quick": args.quick,
    }
    bench.keep("setting", setting)
    for step in (step for part in PARTS if part in args.only for step in PARTS[part]):
        try:
            step(bench)
        except Exception as error:  # The other steps take long, and do not depend on this one.
            traceback.print_exc()
            bench.keep(
                "failures", {"step": f"{step.__module__}.{step.__name__}", "why": str(error)}
            )


def main() -> None:
    parser = _arguments()
    args = parser.parse_args()
    out = args.report or args.out or Path("runs", time.strftime("bench-%Y%m%d-%H%M%S"))
    try:
        if not args.report:
            with TemporaryDirectory() as scratch:
                _measure(args, out, Path(scratch))
        results = json.loads((out / "results.json").read_text())
    except OSError as error:
        parser.error(str(error))
    print(report.text(results))
    if "quickstart" in results:
        report.plot(results, out / "training.png")
        print(f"\nThe plot: {out / 'training.png'}")
    sys.exit("\n".join(f"{f['step']} failed: {f['why']}" for f in results.get("failures", ())) or 0)


if __name__ == "__main__":
    main()
