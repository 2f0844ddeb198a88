import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kortti
from engine.helpers import every_game, legal, mover, over, play_randomly, rewards, view
from engine.strategies import rule_options, seeded, seeds
from games import old_hearts
from kortti import IllegalMoveError, KorttiError, determinize, load_policy
from policies import discards
from policies.positions import played_turns, rows_of

KEYS = ("observation", "action_mask", "history")


def position(game, moves=0, seed=0, options=None, history=True, **rules):
    env = kortti.env(game, history=history, **rules)
    env.reset(seed=seed, options=options)
    return env, [move for _, move, _ in play_randomly(env, seed, moves)]


def shows(turn, row, seen):
    return all(np.array_equal(getattr(turn, key)[row], seen[key]) for key in seen)


def check_against_scripted_envs(game, rules, seed, infer):
    length = len(position(game, 10**9, seed, **rules)[1])
    env, past = position(game, seed % length, seed, **rules)
    seen, observer, players = env.last()[0], mover(env), env.rules.num_players
    left, played = (view(env, observer)[name] for name in ("deals_left", "played"))
    tables, turn = determinize(seen, game, n=2, seed=seed, infer=infer)
    assert shows(turn, 0, seen) and shows(turn, 1, seen)
    assert not turn.rewards.any() and not turn.done.any() and not turn.player.any()

    twins = []
    for hands in tables.hands():
        dealt = [[*np.flatnonzero(hand), *played[seat]] for seat, hand in enumerate(hands)]
        deals = [None] * (env.rules.deals_total - left - 1)
        deals.append(dealt[-observer:] + dealt[:-observer])
        twins.append(position(game, 0, seed, {"hands": deals}, **rules)[0])
        for move in past:
            twins[-1].step(move)

    random, is_first = load_policy("random", game, seed), not past
    while not turn.done.all():
        actions, live = random(turn), np.flatnonzero(~turn.done)
        for row in live:
            assert shows(turn, row, twins[row].last()[0])
            assert mover(twins[row]) == (observer + turn.player[row]) % players
        turn = tables.step(actions)
        for row, twin in ((row, twins[row]) for row in live):
            twin.step(actions[row])
            dealt_again = view(twin, 0)["deals_left"] < left
            assert turn.done[row] == (over(twin) or dealt_again)
            antes = 4 * (game == "newmarket") * (is_first + dealt_again)
            assert turn.rewards[row].tolist() == np.roll(rewards(twin) + antes, -observer).tolist()
        is_first = False


@every_game
@pytest.mark.parametrize("infer", [None, "pretrained"])
@seeded(14)
@given(st.data(), seeds)
def test_tables_play_like_envs_with_the_sampled_hands(game, infer, data, seed):
    check_against_scripted_envs(game, data.draw(rule_options(game)), seed, infer)


def test_so_do_those_of_a_game_from_outside():
    for seed in range(0, 52, 3):
        check_against_scripted_envs(old_hearts.GAME.name, {}, seed, "tips" if seed % 2 else None)


def test_the_seed_decides_the_hands_and_the_env_only_names_the_game():
    env, _ = position("fan_tan", 9, history=False, num_players=5, ace_low=True)
    seen = env.last()[0]
    tables, turn = determinize(seen, kortti.env("fan_tan", num_players=3), seed=1)
    observation, mask, _, chips, done = turn
    assert (observation == seen["observation"]).all() and (mask == seen["action_mask"]).all()
    assert chips.shape == (64, 5) and done.shape == (64,)
    assert (tables.game, tables.num_envs, tables.num_players) == (env.game, 64, 5)

    hands = tables.hands()
    assert hands.dtype == bool and hands.shape == (64, 5, 52)
    assert np.flatnonzero(hands[:, 0].any(axis=0)).tolist() == view(env, mover(env))["hand"]
    assert len(np.unique(hands, axis=0)) == 64
    assert np.array_equal(hands, determinize(seen, env, seed=1)[0].hands())
    assert not np.array_equal(hands, determinize(seen, env, seed=2)[0].hands())


def test_a_finished_table_waits_and_ignores_its_action():
    env, _ = position("fan_tan", 30)
    tables, turn = determinize(env.last()[0], env, n=16)
    tips, waited = load_policy("tips", tables), 0
    while not turn.done.all():
        before, hands = turn, tables.hands()
        turn = tables.step(np.where(turn.done, -1, tips(turn)))
        for row in np.flatnonzero(turn.done):
            assert shows(turn, row, {key: getattr(before, key)[row] for key in KEYS})
        assert turn.action_mask.any(axis=1).all() and turn.done[before.done].all()
        assert not turn.rewards[before.done].any()
        assert np.array_equal(hands[before.done], tables.hands()[before.done])
        waited += before.done.sum()
    assert waited and tables.step([None] * 16).done.all()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_alike_and_apart(clone):
    env, _ = position("fan_tan", 30)
    tables, turn = determinize(env.last()[0], env, n=8)
    while not turn.done.all():
        twin, actions = clone(tables), turn.action_mask.argmax(axis=1)
        theirs, turn = twin.step(actions), tables.step(actions)
        assert all(map(np.array_equal, (*turn, turn.history), (*theirs, theirs.history)))


def test_an_illegal_action_moves_no_table():
    env, _ = position("davoserjazz")
    tables, _ = determinize(env.last()[0], env, n=3)
    hands, move = tables.hands(), legal(env)[0]
    for actions, cause in [
        ([move, move, 52], r"at table 2 cannot play 52 \(pass\)"),
        ([move, True, move], "not an integer"),
        (np.full(3, float(move)), "not an integer"),
        ([move, [move], move], "not an integer"),
        ([move, move], r"shape \(3,\)"),
        (move, r"shape \(3,\)"),
    ]:
        with pytest.raises(IllegalMoveError, match=cause):
            tables.step(actions)
    assert np.array_equal(tables.hands(), hands)


def test_what_is_no_turn_is_refused():
    env, _ = position("davoserjazz", 8)
    seen = env.last()[0]
    fewer = seen["action_mask"] * (np.arange(53) != legal(env)[0])
    for observation, options, cause in [
        (seen, {"n": 0}, "n must be a whole number from 1 to 100000"),
        (seen, {"n": 100_001}, "n must be"),
        (seen, {"n": 2.0}, "n must be"),
        (seen, {"seed": -1}, "seed must be"),
        (seen["observation"], {}, "takes a dict"),
        (played_turns("davoserjazz", 2, 1), {}, "not a batch of 2"),
        (env.observe(f"player_{(mover(env) + 1) % 4}"), {}, "off turn"),
        (seen | {"action_mask": fewer}, {}, "not a turn"),
        (seen | {"action_mask": np.ones(53)}, {}, "not a turn"),
        (seen | {"history": position("davoserjazz", 8, 1)[0].last()[0]["history"]}, {}, "history"),
        (seen | {"history": np.roll(seen["history"], 1, axis=0)}, {}, "history"),
    ]:
        with pytest.raises(KorttiError, match=cause):
            determinize(observation, env, **options)


def test_a_made_up_deal_that_nobody_can_finish_is_not_played_for_ever():
    game = kortti.find_game("fan_tan")
    seen = rows_of(played_turns("fan_tan", 1, 1), 0)
    fields = {name: seen["observation"][span] for name, span in game.layout.slices.items()}
    for name in ("hand", "unseen"):  # A pack of four sevens fewer, so that no row can begin.
        fields[name][5::13] = 0
    sizes = [fields["hand"].sum(), 1, 1, 1, 0, 0, 0]
    fields["hand_sizes"][:] = (np.array(sizes)[:, None] >> np.arange(5) & 1).ravel()
    tables, turn = determinize(seen | {"action_mask": np.arange(53) == 52}, game, n=1)
    with pytest.raises(KorttiError, match="never ends"):
        while not turn.done.all():
            turn = tables.step([52])


def test_rollouts_with_tips_rate_the_moves_as_the_built_in_search_does():
    env, _ = position("davoserjazz", 32, history=False, deals=[2])
    seen, tips = env.last()[0], load_policy("tips", env)
    ranked = load_policy("search:4000", env, seed=0).ranked_moves(seen)
    assert ranked[0][1] - ranked[-1][1] > 0.4
    for move, rating in ranked:
        tables, _ = determinize(seen, env, n=4000)
        turn = tables.step(np.full(tables.num_envs, move))
        chips = turn.rewards
        while not turn.done.all():
            turn = tables.step(tips(turn))
            chips = chips + turn.rewards
        assert chips[:, 0].mean() - chips.mean() == pytest.approx(rating, abs=0.1)


def test_a_card_laid_face_down_is_sampled_too_and_only_its_player_sees_it():
    env, _ = position(discards.GAME, 1)
    seen = env.last()[0]
    assert seen["history"][0].tolist() == [1, -1]
    tables, turn = determinize(seen, env, n=200)
    mine, hands = legal(env)[0], tables.hands()
    turn = tables.step(np.full(200, mine))
    assert (turn.history[:, 1] == [1, -1]).all() and not turn.history[:, 0, 0].any()
    theirs = turn.history[:, 0, 1]
    assert set(theirs) == set(range(8)) - set(legal(env))
    assert not hands[np.arange(200), :, theirs].any()
    turn = tables.step(turn.action_mask.argmax(axis=1))
    assert (turn.history[:, :2] == [[1, -1], [0, mine]]).all()
