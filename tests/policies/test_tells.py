"""The `tells` network, which reads the order of the moves where there is one."""

import hashlib

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import kortti
from kortti import KorttiError, load_policy
from kortti.engine.tables import Tables
from kortti.networks.encoding import READERS
from kortti.support.files import shipped_file
from kortti_training import load_config, train
from policies.positions import played_turns, rows_of
from scripts import fit_readers
from training.helpers import write_config

GAMES = ["davoserjazz", "fan_tan"]


def without_history(batch):
    return {key: batch[key] for key in ("observation", "action_mask")}


def test_the_readers_are_those_that_stored_checkpoints_were_trained_on():
    assert (
        hashlib.sha256(shipped_file(READERS).read_bytes())
        .hexdigest()
        .startswith("30f82cba3219a3a6")
    )


@pytest.mark.parametrize(("expert", "deals", "most"), [(0, (1, 3, 5), 0.9), (1, (6,), 0.96)])
def test_a_reader_tells_where_the_cards_lie(expert, deals, most, monkeypatch):
    monkeypatch.setattr(fit_readers, "DEALS_A_TABLE_SIZE", 300)
    features, players = fit_readers.GAME.features, [load_policy("pretrained-0.1", "davoserjazz")]
    seen = fit_readers.positions(
        features.TELLS[expert], deals, 4, players, np.random.default_rng(1)
    )
    reader = torch.from_numpy(load_file(shipped_file(READERS))[features.EXPERTS[expert].NAME])
    told, even = (1 - fit_readers.true_chances(own, *seen) for own in (reader, 0 * reader))
    assert told.square().sum() < most * even.square().sum()


@pytest.mark.parametrize("spec", ["pretrained", "pretrained:sample"])
@pytest.mark.parametrize("game", GAMES)
def test_a_history_changes_its_mind_and_none_is_an_empty_one(game, spec):
    policy, batch = load_policy(spec, game), played_turns(game, 8, 120, history=True)
    blind = policy.probabilities(without_history(batch))
    empty = batch | {"history": np.full_like(batch["history"], -1)}
    assert np.array_equal(blind, policy.probabilities(empty))
    changes = np.abs(policy.probabilities(batch) - blind).max(axis=1)
    assert (changes > 0.1).sum() > 20
    assert not changes[batch["history"][:, 0, 0] < 0].any()


@pytest.mark.parametrize("game", GAMES)
def test_it_takes_views_with_and_without_a_history(game):
    policy = load_policy("pretrained", game)
    tables = Tables(policy.game, policy.game.options(), 16)
    envs, rows = kortti.batch_env(game, 16), np.arange(16)
    tables.reset(seed=0)
    turn = envs.reset(seed=0)
    for _ in range(12):
        moves = policy(turn.observation, turn.action_mask)
        assert np.array_equal(policy.choose_at(tables, rows), policy(turn))
        assert np.array_equal(policy.choose(*tables.look(rows)), moves)
        tables.move(rows, moves)
        turn = envs.step(moves)


def test_a_history_that_is_given_is_checked():
    seen = rows_of(played_turns("fan_tan", 1, 9, history=True), 8)
    with pytest.raises(KorttiError, match="the history must be numbers of shape"):
        load_policy("pretrained", "fan_tan")(seen | {"history": seen["history"][:8]})


@pytest.mark.parametrize("game", GAMES)
def test_a_network_that_grows_tells_plays_as_before_until_it_learns(game, tmp_path):
    config, old = write_config(tmp_path / "my.toml", game=game), load_policy("pretrained-0.1", game)
    grow = {"start_from": "pretrained-0.1", "network.kind": "tells", "decisions": 300}
    batch = played_turns(game, 4, 120, history=True)

    still = train(config, tmp_path / "still", settings=grow | {"ppo.learning_rate": 1e-30})
    new = load_policy(still.folder / "latest.safetensors", game)
    assert new.checkpoint.shape.kind == "tells" and new.history
    np.testing.assert_allclose(new.probabilities(batch), old.probabilities(batch), atol=1e-4)

    train(config, tmp_path / "run", settings=grow)
    result = train(config, tmp_path / "run", settings=grow | {"decisions": 900}, resume=True)
    new = load_policy(result.folder / "latest.safetensors", game)
    assert not np.allclose(new.value(batch), new.value(without_history(batch)))


def test_a_function_may_do_without_a_history_too():
    def highest(seen):
        assert (seen["history"] == -1).all()
        return np.flatnonzero(seen["action_mask"])[-1]

    highest.history = highest.history_is_optional = True
    batch = played_turns("fan_tan")
    moves = load_policy(highest, "fan_tan")(batch)
    assert np.array_equal(moves, 52 - batch["action_mask"][:, ::-1].argmax(axis=1))


def test_a_game_without_tells_is_pointed_to_the_history_network():
    with pytest.raises(KorttiError, match=r'newmarket_v0 has no tells.*"history"'):
        load_config("newmarket", {"network.kind": "tells"})
