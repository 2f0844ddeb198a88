"""The envs and records on a game with two seats, 64 actions and no optional parts."""

import io

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from PIL import Image

import kortti
from engine.duel import FOLD, GAME, HIGHEST_BID
from gym.helpers import assert_same, highest, lowest, random_actions
from kortti import IllegalMoveError, KorttiError, records
from kortti.adapters.masked import MaskInObservation
from kortti.adapters.single import SingleSeatEnv
from kortti.adapters.vector import SingleSeatVectorEnv
from kortti.engine import registry


def test_the_last_action_is_played_and_a_card_put_away_is_seen_only_by_its_player():
    env = kortti.env(GAME, history=True, skip_forced=True)
    env.reset(seed=0, options={"dealer": 1})
    assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == list(range(52, 64))
    env.step(HIGHEST_BID)
    env.step(card := lowest(env.last()[0]))
    own, other = (env.observe(agent)["history"].tolist() for agent in env.agents)
    assert own == [[0, 63], [1, 63], [0, card]] + [[-1, -1]] * 3
    assert other == [[1, 63], [0, 63], [1, -1]] + [[-1, -1]] * 3


def test_the_vector_env_equals_single_envs_and_substitutes():
    options = {"opponents": highest, "on_illegal": "substitute", "history": True, "deals": 2}
    ours = SingleSeatVectorEnv(GAME, 3, **options)
    theirs = SyncVectorEnv(
        [lambda: SingleSeatEnv(GAME, **options)] * 3, autoreset_mode=AutoresetMode.SAME_STEP
    )
    result = ours.reset(seed=0)
    assert_same(result, theirs.reset(seed=0))
    for actions in np.random.default_rng(0).choice([-1, 3, 60, 63, 64, 127], (30, 3)):
        replaced = [
            a not in np.flatnonzero(m) for a, m in zip(actions, ours.action_masks(), strict=True)
        ]
        *_, over, _, infos = result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        assert np.array_equal(infos["illegal_action"], replaced & ~over)


def test_no_number_past_the_last_action_stands_for_it():
    env = MaskInObservation(SingleSeatEnv(GAME, history=True))
    seen, _ = env.reset(seed=0, options={"dealer": 1})
    assert env.unwrapped.opponents == "random" and seen["action_mask"][HIGHEST_BID]
    for action in (-1, 64, 127):
        with pytest.raises(IllegalMoveError, match="not an action from 0 to 63"):
            env.step(action)


def test_an_episode_that_ends_before_the_learner_moves_is_dealt_anew():
    envs = SingleSeatVectorEnv(GAME, 16, opponents=lowest, history=True)
    infos = envs.reset(seed=0)[1]
    for _ in range(3):
        assert infos["action_mask"][:, FOLD].all()
        *_, terminated, _, infos = envs.step(np.full(16, FOLD))
        assert terminated.all()
    ended = [records.record_of(envs, table=table, previous=True) for table in range(16)]
    assert {(record.dealer, record.chips) for record in ended} == {(1, (-1, 1))}
    with pytest.raises(KorttiError, match="player_0 had no move"):
        envs.reset(options={"dealer": 0})


def test_records_are_saved_loaded_and_restored(monkeypatch):
    monkeypatch.setitem(registry._games, GAME.id, GAME)
    tables, rng = kortti.batch_env(GAME, 1, history=True, deals=9), np.random.default_rng(0)
    turn = tables.reset(seed=0)
    for _ in range(32):
        turn = tables.step(random_actions(turn.action_mask, rng))
    record = records.record_of(tables)
    text = records.record_to_json(record)
    assert '"bid 12"' in text and records.record_from_json(text) == record
    restored = records.restore_env(record, history=True)
    assert records.record_of(restored) == record
    seen = {key: getattr(turn, key)[0] for key in ("observation", "action_mask", "history")}
    assert_same(restored.last()[0], seen)


def test_a_sample_gif_is_played_by_a_policy_with_history():
    lengths = []

    def player(seen):
        lengths.append(int((seen["history"][:, 0] >= 0).sum()))
        return highest(seen)

    player.history = True
    gif = records.sample_gif(GAME, GAME.options(2), kortti.load_policy(player, GAME), seed=0)
    assert lengths == [0, 2, 3, 4, 5] and Image.open(io.BytesIO(gif)).n_frames == 7
