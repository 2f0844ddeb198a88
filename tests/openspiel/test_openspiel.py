import copy
import dataclasses
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kortti
from engine.helpers import every_game, mover, over, play_randomly, rewards
from engine.strategies import rule_options, seeded, seeds
from kortti import IllegalMoveError, KorttiError
from kortti_training import evaluate
from policies import discards

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import observation, policy, rl_agent, rl_agent_policy  # noqa: E402
from open_spiel.python.algorithms import (  # noqa: E402
    generate_playthrough,
    mcts,
    mcts_agent,
)
from open_spiel.python.bots.uniform_random import UniformRandomBot  # noqa: E402

from kortti.adapters import openspiel  # noqa: E402

EXAMPLES = Path(__file__).parents[2] / "examples"
CHANCE = pyspiel.PlayerId.CHANCE


def states(game, seed):
    """Every state of a random episode."""
    random, found = np.random.default_rng(seed), [game.new_initial_state()]
    while not found[-1].is_terminal():
        found.append(found[-1].child(random.choice(found[-1].legal_actions())))
    return found


def knowledge(state, player):
    return (
        state.information_state_string(player),
        state.information_state_tensor(player),
        state.observation_tensor(player),
    )


def scripted_env(game, state, **rules):
    """An env with the cards of a state, at the start of its episode."""
    dealer, *cards = (step.action for step in state.full_history() if step.player == CHANCE)
    env = kortti.env(game, history=True, **rules)
    hands = np.reshape(cards, (-1, env.rules.num_players, env.rules.hand_size))
    env.reset(options={"dealer": dealer, "hands": hands.tolist()})
    return env


def outside_game(name):
    module = pytest.importorskip(f"games.{name}")
    return pyspiel.load_game(openspiel.register(module.GAME))


@pytest.mark.parametrize(
    "name",
    [
        "kortti_davoserjazz(deals=[3 6],players=5)",
        "kortti_fan_tan",
        "kortti_newmarket(players=3,terminal_rewards=true)",
        "kortti_newmarket(fouls=true,players=3)",
        "old_hearts",
        "bidding",
    ],
)
def test_openspiels_own_checks_pass(name):
    game = pyspiel.load_game(name) if name.startswith("kortti") else outside_game(name)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@every_game
@seeded(3)
@given(st.data(), seeds)
def test_an_episode_is_that_of_the_env_with_the_same_cards(game, data, seed):
    rules = data.draw(rule_options(game))
    spiel_game = pyspiel.load_game(str(openspiel.load_game(kortti.env(game, **rules))))
    episode = states(spiel_game, seed)
    env, last = scripted_env(game, episode[-1], **rules), episode[-1]
    assert spiel_game.rules == env.rules
    assert len(episode) - 1 <= spiel_game.max_history_length()
    moves, total = iter(s.action for s in last.full_history() if s.player != CHANCE), 0
    for state in (state for state in episode if not state.is_chance_node()):
        total += rewards(env)
        assert state.rewards() == rewards(env).tolist() and state.returns() == total.tolist()
        player = len(state.history()) % env.rules.num_players
        seen = env.observe(f"player_{player}")
        assert state.observation_tensor(player) == seen["observation"].tolist()
        assert state.legal_actions(player) == np.flatnonzero(seen["action_mask"]).tolist()
        assert all(np.array_equal(state.observe(player)[key], seen[key]) for key in seen)
        if not state.is_terminal():
            assert state.current_player() == mover(env)
            env.step(next(moves))
    assert over(env)


def test_chance_draws_the_dealer_and_then_each_card_of_the_pack():
    state = pyspiel.load_game("kortti_fan_tan", {"players": 3}).new_initial_state()
    assert state.chance_outcomes() == [(seat, 1 / 3) for seat in range(3)]
    state.apply_action(2)
    state.apply_action(0)
    two_of_diamonds = 13
    assert state.chance_outcomes() == [(c, 1 / 50) for c in range(1, 52) if c != two_of_diamonds]
    for card in (0, two_of_diamonds, 52, 1000, -2):
        with pytest.raises(IllegalMoveError, match="not among the legal actions"):
            state.apply_action(card)
    assert state.history() == [2, 0]


def test_an_illegal_move_changes_nothing():
    episode = states(pyspiel.load_game("kortti_fan_tan"), 0)
    for state in (episode[60], episode[-1]):
        before = state.serialize()
        with pytest.raises(IllegalMoveError):
            state.apply_action(min(set(range(52)) - set(state.legal_actions())))
        assert state.serialize() == before


def test_parameters_are_the_house_rules():
    assert pyspiel.load_game("kortti_fan_tan", {"players": 6}).rules.payout == (3, 2, 1)
    game = pyspiel.load_game("kortti_davoserjazz", {"deals": "6", "payout": "[3, 1]"})
    assert game.rules == kortti.env("davoserjazz", deals=[6], payout=[3, 1]).rules
    assert pyspiel.load_game(str(game)).rules == game.rules
    for parameters, cause in [({"players": 8}, "from 3 to 7"), ({"payout": "x"}, "payout must")]:
        with pytest.raises(KorttiError, match=cause):
            pyspiel.load_game("kortti_fan_tan", parameters)


def test_an_observer_that_the_games_lack_is_none():
    game = openspiel.load_game(discards.GAME)
    public = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.NONE)
    assert observation.make_observation(game, public) is None
    assert "IsTerminal() = True" in generate_playthrough.playthrough("kortti_discards", [])
    with pytest.raises(KorttiError, match="no parameters"):
        observation.make_observation(game, params={"x": 1})


@pytest.mark.parametrize(
    ("name", "is_zero_sum"),
    [
        ("fan_tan", True),
        ("fan_tan(players=5)", False),
        ("fan_tan(players=5,payout=[3])", True),
        ("davoserjazz(deals=[5 6])", True),
        ("davoserjazz(deals=[5])", False),
        ("newmarket(fouls=true,players=3)", True),
    ],
)
def test_the_utility_is_that_of_the_house_rules(name, is_zero_sum):
    game = pyspiel.load_game(f"kortti_{name}")
    assert game.get_type().utility.name == ("ZERO_SUM" if is_zero_sum else "GENERAL_SUM")
    assert game.utility_sum() == (0 if is_zero_sum else None)
    assert all(sum(states(game, seed)[-1].returns()) == 0 for seed in range(3)) == is_zero_sum


def test_a_game_that_is_registered_again_is_the_one_that_plays():
    for size in (3, 2):
        options = type("Rules", (discards.DiscardRules,), {"hand_size": size})
        game = kortti.register(dataclasses.replace(discards.GAME, name="twice", options=options))
        loaded = pyspiel.load_game("kortti_twice")
        assert loaded.game is game and loaded.max_chance_nodes_in_history() == 1 + 2 * size


def test_terminal_rewards_are_the_same_chips_at_the_end():
    game = pickle.loads(pickle.dumps(pyspiel.load_game("kortti_fan_tan(terminal_rewards=true)")))
    *before, last = states(game, 0)
    assert not any(any(state.returns()) for state in before)
    assert last.rewards() == states(pyspiel.load_game("kortti_fan_tan"), 0)[-1].returns()
    assert search_bot(game).step(before[-9]) in before[-9].legal_actions()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_go_on_alike(clone):
    game = clone(pyspiel.load_game("kortti_newmarket(players=3)"))
    episode = states(game, 0)
    state = clone(episode[100])
    for action in episode[-1].history()[100:]:
        state.apply_action(action)
    assert state.is_terminal() and state.returns() == episode[-1].returns()
    assert len(episode[100].history()) == 100


def test_a_player_forgets_nothing():
    """Two episodes that differ only in the order of two early moves stay apart."""
    game = pyspiel.load_game("kortti_fan_tan(games=2)")
    sevens = [5, 18, 31, 44]
    rest = [card for card in range(52) if card not in sevens]
    cards = [*sevens[:2], *rest[:11], *sevens[2:], *rest[11:]]
    one, other = game.new_initial_state(), game.new_initial_state()
    for state, first, second in ((one, 5, 18), (other, 18, 5)):
        for action in (3, *cards):
            state.apply_action(action)
        for lead in (first, second):
            state.apply_action(lead)
            for _ in range(3):
                state.apply_action(state.legal_actions()[-1])
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[0])
    for player in range(4):
        ours, theirs = knowledge(one, player), knowledge(other, player)
        assert ours[0] != theirs[0] and ours[1] != theirs[1] and ours[2] == theirs[2]


@pytest.mark.parametrize(
    "name",
    [
        "kortti_davoserjazz(deals=[2 6],players=5)",
        "kortti_fan_tan(games=2,ace_low=true)",
        "kortti_newmarket(fouls=true,players=3)",
        "kortti_newmarket(lead_passes=around,players=5)",
        "old_hearts",
        "bidding",
    ],
)
def test_a_resampled_state_looks_the_same_to_the_player_at_every_step(name):
    game = pyspiel.load_game(name) if name.startswith("kortti") else outside_game(name)
    episode, random, changed = states(game, 1), np.random.default_rng(0), 0
    for state in [*episode[:: len(episode) // 6], episode[-1]]:
        player = random.integers(game.num_players())
        twin = state.resample_from_infostate(player, random.random)
        assert knowledge(twin, player) == knowledge(state, player)
        assert (twin.returns(), twin.rewards()) == (state.returns(), state.rewards())
        changed += str(twin) != str(state)

        replay = game.new_initial_state()
        for real, action in zip(episode, twin.history(), strict=False):
            assert replay.observation_tensor(player) == real.observation_tensor(player)
            assert (replay.current_player() == player) == (real.current_player() == player)
            replay.apply_action_with_legality_check(action)
        assert str(replay) == str(twin) and len(twin.history()) == len(state.history())
    assert changed >= 4


def holders(state):
    """Who was dealt each card of a deal for four."""
    return np.argsort(state.history()[1:53]) // 13


@pytest.mark.parametrize("proposals", [50, 0])
def test_resampling_does_not_favour_the_real_cards(proposals, monkeypatch):
    monkeypatch.setattr(openspiel.state, "_PROPOSALS", proposals)  # Without any, it walks by swaps.
    state, random = states(pyspiel.load_game("kortti_fan_tan"), 0)[53], np.random.default_rng(0)
    real = holders(state)
    twins = [state.resample_from_infostate(2, random.random) for _ in range(proposals + 3)]
    same = np.array([holders(twin) == real for twin in twins])
    assert same[:, real == 2].all() and len(set(map(str, twins))) == len(twins)
    assert same[:, real != 2].mean() == pytest.approx(1 / 3, abs=0.25 / len(twins) ** 0.5)


@every_game
def test_a_state_from_an_observation_plays_to_the_end_of_the_deal(game):
    env, random = kortti.env(game, history=True), np.random.default_rng(0)
    env.reset(seed=0)
    play_randomly(env, moves={"davoserjazz": 65, "fan_tan": 20, "newmarket": 50}[game])
    seen = env.last()[0]
    state = openspiel.state_from(seen, env)
    assert all(np.array_equal(state.observe(0)[key], seen[key]) for key in seen)
    assert str(state) != str(openspiel.state_from(seen, env, seed=1))
    while not state.is_terminal():
        for player in (0, 1):
            twin = state.resample_from_infostate(player, random.random)
            assert knowledge(twin, player) == knowledge(state, player)
            if twin.legal_actions() != [kortti.PASS]:
                hand = env.game.layout.decode(twin.observe())["hand"]
                assert set(twin.legal_actions()) <= set(hand)
        state.apply_action(random.choice(state.legal_actions()))
    assert any(state.returns())
    with pytest.raises(KorttiError, match="history=True"):
        openspiel.state_from({key: seen[key] for key in ("observation", "action_mask")}, env)
    with pytest.raises(KorttiError, match="has 4 players"):
        openspiel.state_from(seen, kortti.env(game, num_players=5))


def test_in_a_game_of_one_deal_such_a_state_has_the_real_information_state():
    game = pyspiel.load_game("kortti_fan_tan")
    for real in states(game, 0)[53:-1:7]:
        made = openspiel.state_from(real.observe(), game)
        assert made.information_state_tensor() == real.information_state_tensor()


def test_an_openspiel_policy_is_scored_like_the_same_function():
    game = pyspiel.load_game("kortti_newmarket(players=3)")
    first = openspiel.SpielPolicy(policy.FirstActionPolicy(game), game)
    lowest = evaluate(game, lambda seen: seen["action_mask"].argmax(), games=6)
    assert np.array_equal(evaluate(game, first, games=6).samples, lowest.samples)
    assert lowest.samples.any()
    with pytest.raises(KorttiError, match="no OpenSpiel bot"):
        openspiel.SpielPolicy("tips", game)


def search_bot(game):
    return mcts.MCTSBot(game, 2.0, 3, mcts.RandomRolloutEvaluator())


class Lowest(rl_agent.AbstractAgent):
    def __init__(self, player_id):
        self.player_id = player_id

    def step(self, time_step, is_evaluation=False):
        action = time_step.observations["legal_actions"][self.player_id][0]
        return rl_agent.StepOutput(action, np.eye(53)[action])


@pytest.mark.parametrize(
    "make",
    [
        lambda game: pyspiel.make_uniform_random_bot(2, 0),
        lambda game: pyspiel.make_stateful_random_bot(game, 1, 0),
        lambda game: UniformRandomBot(3, np.random.default_rng(0)),
        lambda game: pyspiel.MCTSBot(
            game, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, 3, 10, True, 0, False
        ),
        lambda game: mcts_agent.MCTSAgent(2, 53, search_bot(game)),
        lambda game: rl_agent_policy.RLAgentPolicy(game, Lowest(2), 2, True),
    ],
)
def test_a_player_of_any_kind_and_id_plays_any_seat(make):
    game = pyspiel.load_game("kortti_fan_tan(terminal_rewards=true)")
    assert evaluate(game, openspiel.SpielPolicy(make(game), game), games=4).samples.any()


def test_a_bot_for_a_player_that_the_game_lacks_is_refused():
    for bot in (pyspiel.make_uniform_random_bot(4, 0), UniformRandomBot(4, None), Lowest(4)):
        with pytest.raises(KorttiError, match=r"no move as any player|player id .* 0 to 3"):
            openspiel.SpielPolicy(bot, "fan_tan")


def test_a_state_from_an_observation_is_the_same_for_any_player():
    game = pyspiel.load_game("kortti_fan_tan")
    seen, random = states(game, 0)[70].observe(), np.random.default_rng(0)
    first, second = (openspiel.state_from(seen, game, player=player) for player in (0, 1))
    while not first.is_terminal():
        assert second.current_player() == (first.current_player() + 1) % 4
        assert knowledge(second, 1)[1:] == knowledge(first, 0)[1:]
        assert knowledge(second.resample_from_infostate(2, random.random), 2) == knowledge(
            second, 2
        )
        for state in (first, second):
            state.apply_action(state.legal_actions()[0])
    assert any(first.returns()) and second.returns() == np.roll(first.returns(), 1).tolist()


def test_an_nfsp_agent_plays_its_average_policy():
    nfsp = pytest.importorskip("open_spiel.python.pytorch.nfsp")
    game = pyspiel.load_game("kortti_fan_tan")
    agent = nfsp.NFSP(1, game.information_state_tensor_size(), 53, [4], 1, anticipatory_param=1.0)
    player = openspiel.SpielPolicy(agent, game)
    seen = next(s for s in states(game, 0)[53:] if len(s.legal_actions()) > 1).observe()
    assert len({player(seen) for _ in range(40)}) > 1  # Its best response would never vary.
    assert agent.mode == nfsp.MODE.BEST_RESPONSE


def test_the_ismcts_example():
    play = runpy.run_path(EXAMPLES / "openspiel_ismcts.py")["play"]
    one, other = (play("kortti_davoserjazz(deals=[5],players=7)", 3, 21, "random") for _ in "12")
    assert one.samples.any() and np.array_equal(one.samples, other.samples)


def test_the_ppo_example(capsys):
    pytest.importorskip("torch")
    train = runpy.run_path(EXAMPLES / "openspiel_ppo.py")["train"]
    score = train("kortti_davoserjazz(deals=[1])", 1, 16, "random")
    assert score.samples.any() and "PPO after 256 moves" in capsys.readouterr().out


def test_without_openspiel_the_import_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[openspiel\]"'):
        runpy.run_path(openspiel.__file__)


def test_the_import_registers_every_game_and_python_ends_cleanly():
    code = (
        "import kortti, pyspiel, kortti.adapters.openspiel\n"
        "for game in kortti.all_games(): pyspiel.load_game(f'kortti_{game.name}')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_resampling_renames_the_others_hidden_moves_and_keeps_ones_own():
    state, random = states(openspiel.load_game(discards.GAME), 0)[9], np.random.default_rng(0)
    first, second = state.full_history()[-2:]
    twins = [state.resample_from_infostate(first.player, random.random) for _ in range(40)]
    assert all(knowledge(twin, first.player) == knowledge(state, first.player) for twin in twins)
    assert {twin.history()[-2] for twin in twins} == {first.action}
    assert {second.action} < {twin.history()[-1] for twin in twins}
