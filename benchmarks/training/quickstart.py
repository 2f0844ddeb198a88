"""The quickstart: its score, speed, memory and time outside the network."""

import numpy as np

from benchmarks.training.runs import Bench


def measure(bench: Bench) -> None:
    """With another version, the two take turns to go first."""
    for seed in bench.seeds:
        for side in sorted(bench.versions, reverse=seed % 2 == 1):
            one_seed(bench, side, seed)


def one_seed(bench: Bench, side: str, seed: int) -> None:
    name, flags = f"{side}-{seed}", (f"--minutes={bench.minutes}", f"--seed={seed}")
    run = bench.train(name, ["quickstart"], *flags, side=side)
    clock = run.curve("speed/minutes")
    spans = np.diff([0, *clock.values()])
    in_network, waiting = (
        float(np.average(list(run.curve(f"speed/{tag}").values()), weights=spans))
        for tag in ("share_in_network", "share_waiting")
    )
    result = {
        "seed": seed,
        "score": bench.score("davoserjazz", name, "tips", seed),
        "decisions_per_second": max(clock) / (60 * max(clock.values())),
        "outside_network": 1 - in_network,
        "waiting": waiting,
        "wall_seconds": run.wall_seconds,
        "peak_megabytes": run.peak_megabytes,
        "curve": [
            (float(np.interp(step, [0, *clock], [0, *clock.values()])), score)
            for step, score in run.curve("score/vs_tips").items()
        ],
    }
    bench.keep(side, result)
