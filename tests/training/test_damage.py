"""A damaged file loads as it was meant, or is refused with a KorttiError."""

import itertools
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kortti import KorttiError
from kortti.policies import checkpoint
from kortti.policies.checkpoint import Checkpoint
from kortti_training import load_config, train
from kortti_training.config.explain import all_keys
from kortti_training.config.keys import Config
from kortti_training.runs import state
from training.helpers import CHECKPOINT, SAMPLES, weights

CONFIG = SAMPLES / "config-v1.toml"
STATE = SAMPLES / "run-v1" / "state.safetensors"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
plain_values = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    plain_values,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)
toml_scraps = st.sampled_from([*"[]{}\"'=.,#\n\\-_0e", "inf", "1979-05-27", "[[ppo]]"]).map(
    str.encode
)


@st.composite
def damaged(draw, path):
    data = path.read_bytes()
    header = min(len(data), 8 + int.from_bytes(data[:8], "little"))
    for _ in range(draw(st.integers(1, 2))):
        start = draw(st.integers(0, header) | st.integers(0, len(data)))
        scrap = draw(st.binary(max_size=4) | toml_scraps)
        removed = draw(st.sampled_from([0, 1, len(scrap), len(scrap), 40, len(data)]))
        data = data[:start] + scrap + data[start + removed :]
    return data


def with_one_changed(draw, facts):
    """A copy in which one value, at any depth, is missing or arbitrary."""
    if not isinstance(facts, dict | list) or not facts:
        return draw(values)
    copy = facts.copy()
    key = draw(st.sampled_from(sorted(copy) if isinstance(copy, dict) else range(len(copy))))
    match draw(st.sampled_from(["deeper", "deeper", "replace", "remove"])):
        case "deeper":
            copy[key] = with_one_changed(draw, copy[key])
        case "replace":
            copy[key] = draw(values)
        case _:
            del copy[key]
    return copy


def rewritten(draw, file_format, path):
    """The file with a wrong fact under a right checksum, as a faulty writer would leave it."""
    data = path.read_bytes()
    facts = with_one_changed(draw, file_format.facts(data, path))
    return file_format.to_bytes(file_format.tensors(data, path), facts)


@pytest.fixture(scope="module")
def new_file(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("damage"), itertools.count()

    def write(data):
        path = folder / str(next(numbers))
        path.write_bytes(data)
        return path

    return write


@seeded
@given(damaged(CONFIG))
def test_damaged_configs(new_file, data):
    try:
        config = load_config(path := new_file(data))
    except KorttiError as error:
        assert str(path) in str(error)
    else:
        assert load_config(new_file(config.to_toml().encode())) == config


@seeded
@given(st.sampled_from([key for key, _ in all_keys(Config)] + ["rules.payout", "ppo"]), values)
def test_any_value_for_any_key(new_file, key, value):
    try:
        config = load_config(CONFIG, {key: value})
    except KorttiError:
        return
    assert load_config(new_file(config.to_toml().encode())) == config


@seeded
@given(damaged(CHECKPOINT))
def test_damaged_checkpoints(new_file, data):
    try:
        found = Checkpoint.load(path := new_file(data))
    except KorttiError as error:
        assert str(path) in str(error)
    else:
        intact = Checkpoint.load(CHECKPOINT)
        assert weights(found) == weights(intact)
        assert (found.tables, found.training) == (intact.tables, intact.training)


@seeded
@given(st.data())
def test_checkpoints_with_a_wrong_fact(data):
    with suppress(KorttiError):
        found = Checkpoint.from_bytes(rewritten(data.draw, checkpoint.FORMAT, CHECKPOINT), "file")
        assert weights(found) == weights(CHECKPOINT)


@seeded
@given(damaged(STATE))
def test_damaged_run_states(data):
    with suppress(KorttiError):
        found = state.RunState.from_bytes(data, "file")
        intact = state.RunState.from_bytes(STATE.read_bytes(), STATE)
        assert state.FORMAT.facts(found.to_bytes(), "") == state.FORMAT.facts(intact.to_bytes(), "")
        np.testing.assert_equal(found.latest.weights, intact.latest.weights)
        np.testing.assert_equal(found.tables, intact.tables)


@settings(seeded, max_examples=35)
@given(st.data())
def test_run_states_with_a_wrong_fact(tmp_path_factory, data):
    run = tmp_path_factory.mktemp("state")
    (run / STATE.name).write_bytes(rewritten(data.draw, state.FORMAT, STATE))
    changes = {"decisions": 1200, "threads": 1, "ppo.tables": 8}
    changes |= {"evaluation": {"games": 8, "final_games": 8, "sample_game": False}}
    with suppress(KorttiError):
        assert train(CONFIG, run, settings=changes, resume=True).decisions >= 1200


def without_tensor(run, prefix):
    shutil.copytree(STATE.parent, run)
    tensors = state.FORMAT.tensors(STATE.read_bytes(), STATE)
    del tensors[min(name for name in tensors if name.startswith(prefix))]
    facts = state.FORMAT.facts(STATE.read_bytes(), STATE)
    (run / STATE.name).write_bytes(state.FORMAT.to_bytes(tensors, facts))
    return run


@pytest.mark.parametrize("group", ["snapshot0", "snapshot2", "adam_square"])
def test_a_state_of_another_network_is_refused(run, group):
    with pytest.raises(KorttiError, match="do not fit the network"):
        train(CONFIG, without_tensor(run, group), resume=True)


def test_tables_of_another_engine_are_dealt_anew(run):
    without_tensor(run, "tables/players")
    assert train(CONFIG, run, settings={"decisions": 1500}, resume=True).decisions >= 1500
