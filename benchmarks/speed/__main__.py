"""Print the speed report as Markdown. It takes about ten minutes, and wants a quiet machine."""

import argparse
import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

# NumPy reads these when it loads, and its idle threads could take a core from a measurement.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

from benchmarks import GAME_NAMES
from benchmarks.hardware import describe
from benchmarks.speed import (
    arithmetic,
    batched_peers,
    beside,
    learner,
    peers,
    scaling,
    start_up,
    throughput,
)
from benchmarks.speed.timing import Effort
from benchmarks.versions import CHECKOUT, add_beside, laid_out

FULL, QUICK = Effort(turns=7, seconds=0.3), Effort(turns=3, seconds=0.05)
SECTIONS = {
    "peers": ("Moves a second", throughput.beside_peers),
    "batched": ("Beside pgx, EnvPool, RLCard and PettingZoo", batched_peers.on_one_core),
    "arithmetic": ("The network's arithmetic", arithmetic.share_of_peak),
    "learner": ("The learner's arithmetic", learner.share_of_peak),
    "memory": ("The batch's output and the speed of memory", throughput.beside_memory),
    "scaling": ("Large batches", scaling.growth),
    "start": ("From a new process to the first step", start_up.first_step),
    "options": ("`history=True` and `packed=True`", beside.options),
}
BESIDE = {
    "envs": ("Beside the other version", beside.other_version),
    "first": ("A first start beside the other version", beside.first_start),
    "pretrained": ("`pretrained` beside the other version", beside.pretrained),
}
PEERS = {
    "peers": (peers.PACKAGES, ["open-spiel"]),
    "batched": (batched_peers.PACKAGES, ["pgx", "jax", "envpool"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer and shorter turns")
    parser.add_argument("--game", nargs="+", choices=GAME_NAMES, default=list(GAME_NAMES))
    parser.add_argument("--only", nargs="+", choices=SECTIONS | BESIDE, help="sections to run")
    add_beside(parser)
    args = parser.parse_args()
    args.only = args.only or ([*BESIDE, "arithmetic"] if args.beside else list(SECTIONS))
    if not args.beside and (needy := [name for name in args.only if name in BESIDE]):
        parser.error(f"the section {needy[0]} needs --beside")

    packages = ["kortti", "numpy", "numba", "pettingzoo", "gymnasium"]
    for needed, named in (PEERS[name] for name in args.only if name in PEERS):
        packages += named
        if missing := [name for module, name in needed.items() if not find_spec(module)]:
            parser.error(f"the peers need {' and '.join(missing)}, which `make bench` installs")
    effort, sections = QUICK if args.quick else FULL, dict(SECTIONS)
    with TemporaryDirectory() as scratch:
        if args.beside:
            sources = {"ours": CHECKOUT, "theirs": args.beside}
            try:
                versions = [laid_out(path, Path(scratch, side)) for side, path in sources.items()]
            except OSError as error:
                parser.error(str(error))
            for name, (title, measure) in BESIDE.items():
                sections[name] = title, partial(measure, versions)
        print(describe(packages))
        print(
            f"One thread unless stated. Figures are medians of {effort.turns} interleaved turns of "
            f"{effort.seconds} s, with the range in brackets."
        )
        for title, measure in (sections[name] for name in args.only):
            print(f"\n### {title}\n\n{measure(args.game, effort)}", flush=True)


if __name__ == "__main__":
    main()
