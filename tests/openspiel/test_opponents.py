"""OpenSpiel's own bots in kortti's seats."""

import numpy as np
import pytest

import kortti
from kortti import KorttiError, card_name
from kortti.engine.cards import members
from kortti.engine.log import draws_at, moves_at
from kortti_training import evaluate

pyspiel = pytest.importorskip("pyspiel")

from kortti.adapters.openspiel import SpielOpponent, opponents  # noqa: E402
from kortti.adapters.openspiel.twins import TWINS, Twin  # noqa: E402

RULES = {"hearts": {"passing": "hold"}, "spades": {}, "oh_hell": {}, "gin_rummy": {}}


def choice_after(name, moves, seed):
    """An env at the first real choice after so many random moves."""
    env = kortti.env(name, **RULES[name])
    env.reset(seed=seed)
    random = kortti.load_policy("random", env, seed=seed)
    while moves > 0 or env.last()[0]["action_mask"].sum() < 2:
        env.step(random(env.last()[0]))
        moves -= 1
    return env


def with_other_hidden_cards(env, name):
    """The same game so far, but for every card that the seat on turn has not seen."""
    table = kortti.determinize(env.last()[0], env, 1, seed=99)[0].tables.array[0]
    hands = [[*map(card_name, members(int(h)))] for h in table["_opening"]["hands"]]
    script = {"hands": [hands[: env.rules.num_players]], "dealer": int(table["dealer"])}
    if draws := draws_at(table):
        script["draws"] = [[*map(card_name, draws)]]
    other = kortti.env(name, **RULES[name])
    other.reset(seed=12345, options=script)
    for move in moves_at(table):
        other.step(move)
    assert other.agent_selection == env.agent_selection
    assert (other.tables.array["hands"] != env.tables.array["hands"]).any()
    return other


@pytest.mark.parametrize("name", RULES)
def test_hidden_cards_change_nothing_that_a_bot_is_given_or_does(name, monkeypatch):
    given, make = [], Twin.state_after

    def noted(*arguments):
        given.append((state := make(*arguments)).history())
        return state

    def asked(env):
        given.clear()
        (bot := SpielOpponent(env, 12, cores=1)).reseed(0)
        move = bot.choose_at(env.tables, np.arange(1))  # As in a match, with the true table.
        return [*given], None if name == "hearts" else move.tolist()  # No seed repeats that bot.

    monkeypatch.setattr(Twin, "state_after", noted)
    for seed, moves in enumerate((0, 5, 22)):
        env = choice_after(name, moves, seed)
        states, move = asked(env)
        assert (states, move) == asked(with_other_hidden_cards(env, name))
        assert states and TWINS[env.game.id].state_at(env.tables.array[0]).history() not in states


def test_the_sampler_in_oh_hell_does_not_know_the_undealt_cards_as_openspiels_own_does(monkeypatch):
    env, worlds = choice_after("oh_hell", 0, 0), []
    true = TWINS[env.game.id].state_at(env.tables.array[0])
    dealt, sampler = slice(2, 42), pyspiel.UniformProbabilitySampler(0, 1)
    own = true.resample_from_infostate(true.current_player(), sampler)
    assert {*own.history()[dealt]} == {*true.history()[dealt]}

    def noted(self, state):
        worlds.append(state.history()[dealt])
        return [0.0] * 4

    monkeypatch.setattr(opponents._Playouts, "evaluate", noted)
    SpielOpponent(env, 30, cores=1)(env.last()[0])
    assert len(worlds) == 30 and len({card for world in worlds for card in world}) == 51


@pytest.mark.parametrize("against", ["random", "tips"])
def test_the_gin_bot_moves_as_it_does_in_openspiels_true_game(against):
    env, twin, knocks = kortti.env("gin_rummy"), TWINS["gin_rummy_v0"], 0
    bot, other = SpielOpponent(env), kortti.load_policy(against, env, seed=0)
    for seed in range(5):
        env.reset(seed=seed)
        table, own = env.tables.array[0], None
        while not env.terminations[env.agent_selection]:
            move = (other if table["turn"] else bot)(env.last()[0])
            if not table["turn"]:
                true = twin.state_at(table)
                own = own or pyspiel.make_simple_gin_rummy_bot(
                    true.get_game().get_parameters(), true.current_player()
                )
                assert twin.moves[move] == own.step(true)
                knocks += env.game.move_name(move) == "knock"
            env.step(move)
    assert knocks


@pytest.mark.parametrize("name", ["hearts", "spades", "oh_hell"])
def test_ismcts_plays_whole_deals(name):
    rules = {"hand_sizes": [3], "num_players": 3} if name == "oh_hell" else RULES[name]
    score = evaluate(name, "tips", SpielOpponent(name, 3, cores=1), games=1, **rules)
    assert score.games >= 4 and score.samples.any()


def test_ismcts_bids_its_sure_trick():
    env = kortti.env("oh_hell", num_players=3, hand_sizes=[2])
    hands = [["2C", "AD"], ["3C", "KD"], ["4C", "AS"]]
    env.reset(seed=0, options={"hands": [hands], "draws": [["2S"]], "dealer": 2})
    for _ in range(2):
        env.step(env.game.parse_move("bid 0"))
    (bot := SpielOpponent(env, 200, cores=1)).reseed(0)
    assert env.game.move_name(bot(env.last()[0])) == "bid 1"  # It has the ace of trumps.


def test_neither_the_batch_nor_the_cores_change_a_move():
    turn, moves = kortti.batch_env("spades", num_envs=6).reset(seed=0), []
    for cores in (1, 2):
        (bot := SpielOpponent("spades", 16, cores)).reseed(0)
        moves.append(bot(turn).tolist())
    assert moves[0] == moves[1] and len({*moves[0]}) > 1


def test_games_that_it_cannot_play_are_refused():
    with pytest.raises(KorttiError, match="only for the built-in"):
        SpielOpponent("fan_tan")
    with pytest.raises(KorttiError, match="passing=hold"):
        evaluate("hearts", "tips", SpielOpponent("hearts", 2, cores=1), games=1)
