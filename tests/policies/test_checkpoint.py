import dataclasses
import json
import os
import pickle
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import kortti
from engine.helpers import GAME_NAMES
from kortti import davoserjazz_v0
from kortti.engine.registry import find_game
from kortti.engine.tables import Tables
from kortti.networks.architecture import MAX_DEPTH, MAX_WIDTH, Shape
from kortti.networks.network import NetworkPolicy
from kortti.policies.checkpoint import FORMAT, Checkpoint
from kortti.support.errors import CheckpointError
from kortti_training import evaluate
from kortti_training.ppo.models import Hardware, Model
from training.helpers import CHECKPOINT, header_of, weights, with_header

DATA = CHECKPOINT.read_bytes()


def with_metadata(**changes):
    header = header_of(DATA)
    header["__metadata__"] |= changes
    return with_header(DATA, header)


def with_network(**changes):
    network = json.loads(header_of(DATA)["__metadata__"]["network"])
    return with_metadata(network=json.dumps(network | changes))


def with_weights(change):
    sample = Checkpoint.load(CHECKPOINT)
    changed = {name: change(tensor) for name, tensor in sample.weights.items()}
    return dataclasses.replace(sample, weights=changed).to_bytes()


@pytest.mark.parametrize("name", GAME_NAMES)
def test_numpy_gives_the_logits_of_pytorch(name):
    game, shape, random = find_game(name), Shape(16, 2), np.random.default_rng(0)
    tensors = {
        key: random.normal(0, size[-1] ** -0.5, size).astype(np.float32)
        for key, size in shape.of_game(game).items()
    }
    rules = game.options(num_players=5)
    stored = Checkpoint(game, (rules,), shape, tensors, {"decisions": 0}).to_bytes()
    in_numpy = NetworkPolicy(Checkpoint.from_bytes(stored, "bytes"), "numpy")
    in_torch = Model(game, shape, tensors, Hardware()).player()
    tables, judged = Tables(game, rules, 16), 0
    tables.reset(seed=0)
    while len(rows := np.flatnonzero(tables.array["legal"])):
        views, legal = tables.look(rows)
        logits = in_numpy.logits(views, legal)
        np.testing.assert_allclose(logits, in_torch.logits(views, legal), rtol=1e-4, atol=1e-5)
        judged += np.count_nonzero(np.isfinite(logits) & (logits != 0))
        tables.move(rows, logits.argmax(axis=1))
    assert judged > 200


def test_a_checkpoint_of_version_1_loads_and_plays():
    sample = Checkpoint.load(CHECKPOINT)
    assert header_of(DATA)["__metadata__"]["format_version"] == "1"
    assert (sample.game.id, [t.num_players for t in sample.tables]) == ("davoserjazz_v0", [4])
    assert weights(Checkpoint.from_bytes(sample.to_bytes(), "bytes")) == weights(sample)
    assert safetensors.numpy.load_file(CHECKPOINT).keys() == sample.weights.keys()
    assert evaluate("davoserjazz", CHECKPOINT, "random", games=1000).ci95[0] > 20


def test_a_run_folder_stands_for_its_best_checkpoint(tmp_path):
    (tmp_path / "best.safetensors").write_bytes(DATA)
    assert weights(kortti.load_policy(tmp_path, "davoserjazz").checkpoint) == weights(CHECKPOINT)


WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import kortti
from kortti import davoserjazz_v0
from kortti_app.cli import main

env = davoserjazz_v0.env()
policy = kortti.load_policy(sys.argv.pop(1), env)
env.reset(seed=0)
moves = 0
while not any(env.terminations.values()):
    env.step(policy(env.last()[0]))
    moves += 1
print(moves)
main()
"""


def test_without_torch_a_checkpoint_plays_and_train_says_what_is_missing(tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, CHECKPOINT, "train", "quickstart"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.startswith("error: Training needs torch") and "[train]" in done.stderr
    assert done.returncode == 2 and not any(tmp_path.iterdir())
    assert int(done.stdout) > 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 5}, "trained with 4 players, not 5: it"),
        ({"ace_low": True}, "trained with the rule ace_low at False, not True: it"),
        ({"num_players": 3, "ace_low": True}, "not 3; the rule ace_low at its default, not True"),
    ],
)
def test_other_rules_warn(options, message):
    with pytest.warns(UserWarning, match=message) as caught:
        kortti.load_policy(CHECKPOINT, davoserjazz_v0.env(**options))
    assert [Path(warning.filename) for warning in caught] == [Path(__file__)]


def test_the_same_rules_do_not_warn():
    with warnings.catch_warnings(action="error"):
        kortti.load_policy(CHECKPOINT, davoserjazz_v0.env(skip_forced=True, payout=[1]))


BAD_FILES = {
    "empty": (b"", "cut short"),
    "cut in the header": (DATA[:200], "cut short"),
    "cut in the weights": (DATA[:-1], "cut short"),
    "flipped bit": (DATA[:-9] + bytes([DATA[-9] ^ 1]) + DATA[-8:], "checksum"),
    "edited fact": (with_metadata(players="[5]"), "checksum"),
    "pickle": (pickle.dumps({"weights": [1.0]}), "not a kortti checkpoint"),
    "text": (b"version of a large file, stored elsewhere\n", "not a kortti checkpoint"),
    "foreign": (safetensors.numpy.save({"w": np.zeros(3)}), "safetensors file, but not a kortti"),
    "newer": (with_metadata(format_version="3"), "newer format version 3.*upgrade"),
    "newer env": (with_metadata(env='"davoserjazz_v9"'), "newer kortti.*davoserjazz_v9"),
    "newer network": (with_network(architecture="other-9"), "unknown architecture 'other-9'"),
    "huge header": (b"\xff" * 8 + DATA[8:], "no readable safetensors header"),
    "huge width": (with_network(width=10**9), "width must be a whole number from 1 to"),
    "huge depth": (with_network(depth=10**9), "depth must be a whole number from 0 to"),
    "large width": (with_network(width=1024), "damaged"),
    "other shapes": (with_weights(lambda w: w[:1]), "do not fit the network"),
    "not finite": (with_weights(lambda w: w + np.float32("nan")), "not all finite"),
    "doubles": (with_weights(lambda w: w.astype(float)), "32-bit"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_allocates_little(tmp_path, kind):
    data, message = BAD_FILES[kind]
    (tmp_path / "bad.safetensors").write_bytes(data)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"bad.safetensors .*{message}"):
            kortti.load_policy(tmp_path / "bad.safetensors", "davoserjazz")
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_another_games_checkpoint_is_refused():
    with pytest.raises(ValueError, match="another game: davoserjazz_v0, not fan_tan_v0"):
        kortti.load_policy(CHECKPOINT, "fan_tan")


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(FORMAT.most_bytes + 1)
    with pytest.raises(CheckpointError, match="limit of 256 MiB"):
        Checkpoint.load(tmp_path / "huge")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CheckpointError, match="is not a file"):
        Checkpoint.load(tmp_path / "pipe")


def test_the_largest_network_fits_in_a_checkpoint():
    for game in map(find_game, GAME_NAMES):
        shapes = Shape(MAX_WIDTH, MAX_DEPTH).of_game(game).values()
        assert 4 * sum(map(np.prod, shapes)) + (1 << 20) < FORMAT.most_bytes
