"""A run that takes a fraction of a second, and ways to look at what it leaves."""

import json
from collections import defaultdict
from pathlib import Path

import tomli_w
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from kortti.policies.checkpoint import Checkpoint

SAMPLES = Path(__file__).parents[1] / "samples"
CHECKPOINT = SAMPLES / "checkpoint-v1.safetensors"

SMALL = {
    "game": "davoserjazz",
    "players": 4,
    "decisions": 2500,
    "seed": 3,
    "threads": 1,
    "device": "cpu",
    "precision": "float32",
    "save_seconds": 1000,
    "network": {"width": 8, "depth": 0},
    "ppo": {"tables": 16, "epochs": 1, "minibatches": 2},
    "opponents": {"share": 0.5, "pool_share": 0.5, "pool_size": 2, "snapshot_every": 500},
    "evaluation": {"times": 2, "games": 8, "final_games": 8, "sample_game": False},
}

# A match of one deal takes a sixth of the time.
ONE_DEAL = {"rules": {"deals": [3]}}


def write_config(path, **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps(SMALL | changes), encoding="utf-8")
    return path


def weights(checkpoint):
    """A checkpoint's weights, in a form that compares bit by bit."""
    if not isinstance(checkpoint, Checkpoint):
        checkpoint = Checkpoint.load(checkpoint)
    return {name: tensor.tobytes() for name, tensor in checkpoint.weights.items()}


def all_weights(folder):
    files = [folder / "latest.safetensors", folder / "best.safetensors"]
    return {file.name: weights(file) for file in (*files, *(folder / "snapshots").iterdir())}


def contents(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def curves(folder):
    """Every (step, value) by tag, as written: with none of TensorBoard's tidying up."""
    points = defaultdict(list)
    for file in sorted(folder.glob("events.out.tfevents.*")):
        for event in LegacyEventFileLoader(str(file)).Load():
            for value in event.summary.value:
                points[value.tag].append((event.step, value.simple_value))
    return dict(points)


def seeded_curves(folder):
    return {tag: points for tag, points in curves(folder).items() if not tag.startswith("speed/")}


def header_of(data):
    return json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])


def with_header(data, header):
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[8 + int.from_bytes(data[:8], "little") :]
