"""What a game gets for its rules, options and observation alone."""

import dataclasses
import pickle
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import kortti
from games import bidding
from games.bidding import GAME
from kortti import KorttiError, kit, records
from kortti.render import render_table
from kortti_training import evaluate

HANDS = [list(range(11)), list(range(13, 24))]


def after(*moves, **options):
    env = kortti.env("bidding", **options)
    env.reset(seed=0, options={"dealer": 1, "hands": [HANDS]})
    for move in moves:
        env.step(move)
    return env


def test_its_seats_and_actions_are_its_own():
    env = after()
    assert env.agents == ["player_0", "player_1"]
    assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == list(range(52, 64))
    assert GAME.layout.decode(after(63).last()[0])["bid"] == [None, 11]
    with pytest.raises(kortti.IllegalMoveError, match=r"cannot play 0 .* 63 \(bid 11\)"):
        env.step(0)
    with pytest.raises(KorttiError, match="num_players must be 2, not 4"):
        kortti.env("bidding", num_players=4)


def test_a_batch_plays_the_last_action():
    batch = kortti.batch_env("bidding", num_envs=3)
    assert batch.reset(seed=0).action_mask.shape == (3, 64)
    turn = batch.step(np.array([63, 52, 62]))
    assert [GAME.layout.decode(row)["bid"][1] for row in turn.observation] == [11, 0, 10]


def test_gymnasium_makes_it_single_and_vector():
    env = gymnasium.make("kortti/Bidding-v0")
    _, info = env.reset(seed=0)
    steps, done = 0, False
    while not done:
        _, _, done, _, info = env.step(np.flatnonzero(info["action_mask"])[-1])
        steps += 1
    assert 2 < steps <= 24
    vector = gymnasium.make_vec("kortti/Bidding-v0", 2)
    vector.reset(seed=0)
    assert vector.step(np.array([63, 63]))[0].shape == (2, GAME.layout.size)


def test_a_new_process_unpickles_it():
    code = "import pickle, sys; print(ascii(pickle.load(sys.stdin.buffer).render()))"
    env = after(63, 52, 4, render_mode="ansi")
    tests = Path(__file__).parent.parent
    shown = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps(env), cwd=tests
    )
    assert shown.decode().strip() == ascii(env.render())


def test_its_text_shows_enough_to_play():
    env = after(63, 54, 4, render_mode="ansi", render_seat=1)
    trumps = kit.SUIT_NAMES[env.tables.array["trumps"][0]]
    assert env.render() == (
        "Bidding, deal 1 of 2.\n"
        "            Chips  Hand\n"
        "  player_0      0  10 cards  (bid 11, tricks 0)\n"
        "> player_1      0  2♦ 3♦ 4♦ 5♦ 6♦ 7♦ 8♦ 9♦ 10♦ J♦ Q♦  (dealer, bid 2, tricks 0)\n"
        f"Trumps: {trumps}\n"
        "Trick: player_0 6♣\n"
        "player_1 to play\n"
    )


def test_a_flag_by_seat_is_shown_only_where_it_is_set():
    class observation:
        LAYOUT = kit.layout_with(kit.by_seat(kit.flag("has_bid", ""), 2))

        @kit.compiled
        def observe(table, observer, view):
            kit.observe_common(table, observer, view)
            for places in range(2):
                seat = kit.seat_at(table, observer, places)
                view.has_bid[places] = table.bids[seat] != bidding.NO_BID

    game, env = dataclasses.replace(GAME, observation=observation), after(63)
    text = render_table(game, env.rules, env.tables.array[0], "ansi", 1)
    assert re.findall(r"\(.*\)", text) == ["(has bid)", "(dealer)"]


@pytest.mark.parametrize("field", ["trumps", "bids"])
def test_its_picture_shows_its_own_fields(field):
    env = after(55, 54)
    table, other = env.tables.array[0], env.tables.array[0].copy()
    other[field] ^= 1
    pictures = [render_table(GAME, env.rules, each, "rgb_array", 0) for each in (table, other)]
    assert not np.array_equal(*pictures)


def test_its_record_names_the_bids():
    env = after(63, 52, 4, bonus=9)
    text = records.record_to_json(records.record_of(env))
    assert '"bid 11", "bid 0", "6C"' in text
    restored = records.restore_env(records.record_from_json(text))
    assert restored.rules.bonus == 9
    assert np.array_equal(restored.state(), env.state())


def test_it_is_evaluated():
    def bids(action):
        return lambda seen: action if seen["action_mask"][action] else seen["action_mask"].argmax()

    score = evaluate("bidding", bids(57), bids(63), games=400)
    assert score.ci95[0] > 0


@pytest.mark.parametrize(("spec", "missing"), [("tips", "tips part"), ("pretrained", "train")])
def test_what_it_lacks_is_named(spec, missing):
    with pytest.raises(KorttiError, match=missing) as raised:
        kortti.load_policy(spec, "bidding")
    assert "bidding" in str(raised.value).lower()


def test_the_guide_names_all_of_the_kit():
    guide = (Path(__file__).parents[2] / "docs" / "your_own_game.md").read_text("utf-8")
    assert [n for n in kortti.kit.__all__ if not re.search(rf"(`|kit\.|@){n}\b", guide)] == []
