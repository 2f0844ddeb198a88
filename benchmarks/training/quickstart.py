"""The quickstart: its score, speed, memory, and time from a cold compile cache."""

import subprocess
import sys

import numpy as np

from benchmarks.training.runs import Bench

SHORT_MINUTES = 0.25
_GAMES = 100_000


def measure(bench: Bench) -> None:
    """Each version at its own default budget, and this one at a short budget too, in turns."""
    budgets = [(side, v.config("quickstart")["minutes"]) for side, v in bench.versions.items()]
    contenders = list(dict.fromkeys([("ours", SHORT_MINUTES), *budgets]))
    # So that the first run is not alone in reading the libraries from the disk.
    subprocess.run([sys.executable, "-c", "import numba, torch._dynamo"], check=True)
    for seed in bench.seeds:
        for side, minutes in contenders:
            one_run(bench, side, minutes, seed, may_compile=True)
        contenders.reverse()


def run_name(side: str, minutes: float, seed: int) -> str:
    return f"{side}-{minutes:g}-minutes-seed-{seed}"


def one_run(bench: Bench, side: str, minutes: float, seed: int, may_compile: bool = False) -> None:
    name, flags = run_name(side, minutes, seed), (bench.budget(minutes), f"--seed={seed}")
    run = bench.train(name, ["quickstart"], *flags, side=side, may_compile=may_compile)
    clock = run.curve("speed/minutes")
    spans = np.diff([0, *clock.values()])
    in_network, waiting = (
        float(np.average(list(run.curve(f"speed/{tag}").values()), weights=spans))
        for tag in ("share_in_network", "share_waiting")
    )
    result = {
        "side": side,
        "minutes": minutes,
        "seed": seed,
        "cold": run.is_cold,
        "score": bench.score("davoserjazz", name, "tips", _GAMES),
        "decisions_per_second": run.decisions_per_second(),
        "outside_network": 1 - in_network,
        "waiting": waiting,
        **run.watched._asdict(),
        "curve": [
            (float(np.interp(step, [0, *clock], [0, *clock.values()])), score)
            for step, score in run.curve("score/vs_tips").items()
        ],
    }
    bench.keep("quickstart", result)
