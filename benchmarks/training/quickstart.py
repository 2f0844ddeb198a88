"""The quickstart: its score, speed, memory and time outside the network."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.training.runs import train
from kortti_training import evaluate

SEEDS = (0, 1, 2)
GAMES = 20_000


def measure(scratch: Path, minutes: float) -> list[dict[str, Any]]:
    return [_one_seed(scratch / f"quickstart-{seed}", minutes, seed) for seed in SEEDS]


def _one_seed(folder: Path, minutes: float, seed: int) -> dict[str, Any]:
    run = train(folder, "quickstart", f"--minutes={minutes}", f"--seed={seed}")
    clock = run.curve("speed/minutes")
    spans = np.diff([0, *clock.values()])
    in_network, waiting = (
        float(np.average(list(run.curve(f"speed/{tag}").values()), weights=spans))
        for tag in ("share_in_network", "share_waiting")
    )
    return {
        "seed": seed,
        "score": evaluate("davoserjazz", folder, games=GAMES, seed=seed).to_dict(),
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
