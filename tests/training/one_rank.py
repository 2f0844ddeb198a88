"""`kortti` as one rank, which also notes its deals and last weights in rank-N.json."""

import hashlib
import json
import os
import signal
from pathlib import Path

from kortti_app.cli import main
from kortti_training.ppo.rollout import Collector
from kortti_training.runs.training import Training

RANK = os.environ["RANK"]
notes = {"deals": [], "weights": []}
play, record = Collector._play, Training.record


def watched_play(collector, *args):
    notes["deals"] += map(str, collector.tables["hands"].tolist())
    return play(collector, *args)


def watched_progress(training, *progress):
    record(training, *progress)
    notes["weights"].append(hashlib.sha256(training.learner.model.vector.numpy()).hexdigest())
    Path(f"rank-{RANK}.json").write_text(json.dumps(notes))
    if RANK == "1" and training.state.iteration == 2 and "SEND" in os.environ:
        signal.raise_signal(signal.Signals[os.environ["SEND"]])


def run():
    Collector._play, Training.record = watched_play, watched_progress
    main()


if __name__ == "__main__":
    run()
