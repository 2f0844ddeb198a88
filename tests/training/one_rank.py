"""`kortti` as one rank, which also notes its deals and last weights in rank-N.json."""

import hashlib
import json
import os
import signal
from pathlib import Path

from kortti_app.cli import main
from kortti_training.ppo.learner import Learner
from kortti_training.ppo.rollout import Collector

RANK = os.environ["RANK"]
notes = {"deals": [], "weights": []}
play, record_progress = Collector._play, Learner.record_progress


def watched_play(collector, *args):
    notes["deals"] += map(str, collector.tables["hands"].tolist())
    return play(collector, *args)


def watched_progress(learner, *progress):
    record_progress(learner, *progress)
    notes["weights"].append(hashlib.sha256(learner.model.vector.numpy()).hexdigest())
    Path(f"rank-{RANK}.json").write_text(json.dumps(notes))
    if RANK == "1" and learner.state.iteration == 2 and "SEND" in os.environ:
        signal.raise_signal(signal.Signals[os.environ["SEND"]])


if __name__ == "__main__":
    Collector._play, Learner.record_progress = watched_play, watched_progress
    main()
