"""`batch_env(packed=True)`."""

import pickle

import numpy as np
import pytest
import torch

import kortti
from kortti import KorttiError
from training import stand_in


@pytest.mark.parametrize("game", ["davoserjazz", "spades"])
def test_it_is_the_flat_batch_in_an_eighth_of_the_bytes(game):
    flat = kortti.batch_env(game, 9, history=True)
    tables = kortti.batch_env(game, 9, threads=2, history=True, packed=True)
    usual, turn = flat.reset(seed=3), tables.reset(seed=3)
    policy = kortti.load_policy("tips", tables)
    assert 8 * turn.observation.nbytes == usual.observation.nbytes
    assert turn.observation[0] in tables.single_observation_space
    for step in range(330):
        unpacked = tables.unpack(turn.observation)
        assert unpacked.dtype == np.int8
        assert all(
            map(np.array_equal, (unpacked, *turn[1:], turn.history), (*usual, usual.history))
        )
        moves = policy(turn)
        assert np.array_equal(moves, policy(usual))
        assert policy(turn.observation[4], turn.action_mask[4]) == moves[4]
        tables = pickle.loads(pickle.dumps(tables)) if step == 100 else tables
        usual, turn = flat.step(moves), tables.step(moves)


def test_every_kind_of_policy_takes_it():
    flat, tables = (kortti.batch_env("davoserjazz", 5, packed=each) for each in (False, True))
    usual, turn = flat.reset(seed=0), tables.reset(seed=0)
    for spec in ("pretrained", "search:4", lambda seen: seen["observation"][:52].argmax()):
        first, second = (kortti.load_policy(spec, tables, seed=0) for _ in range(2))
        assert np.array_equal(first(turn), second(usual))


def test_a_tensor_is_unpacked_on_its_device():
    tables = kortti.batch_env("davoserjazz", 6, packed=True)
    packed = tables.reset(seed=0).observation.reshape(2, 3, -1)
    with stand_in.StandIn() as device:
        there = tables.unpack(torch.from_numpy(packed).to(stand_in.DEVICE))
        assert (there.device, there.dtype, device.downloads) == (stand_in.DEVICE, torch.int8, 0)
        here = there.cpu()
    assert np.array_equal(here, tables.unpack(packed))


def test_what_is_not_packed_is_refused():
    tables = kortti.batch_env("davoserjazz", 2, packed=True)
    turn = tables.reset(seed=0)
    packed = turn.observation
    for wrong in (packed.astype(np.float32), torch.from_numpy(packed).float(), packed[:, 1:], None):
        with pytest.raises(KorttiError, match="a packed observation of davoserjazz_v0 is 144"):
            tables.unpack(wrong)
    with pytest.raises(KorttiError, match="not an observation of davoserjazz_v0"):
        kortti.load_policy("tips", tables)(~packed, turn.action_mask)
    with pytest.raises(KorttiError, match="packed"):
        kortti.batch_env("davoserjazz", packed="yes")
