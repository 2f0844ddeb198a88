"""Evaluation, training, OpenSpiel, play, review and advice, in games with events and teams."""

import dataclasses
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import kortti
from games import board, euchre, medley
from games.test_events import HANDS, played, scripted_euchre
from kortti import KorttiError, parse_card, records
from kortti_app.analysis import advise, read_story, review
from kortti_app.cli import app
from kortti_app.session import Session
from kortti_training import evaluate, train


def cautious(observation):
    """It passes when it may, and plays its highest card."""
    legal = np.flatnonzero(observation["action_mask"])
    return legal[0] if legal[0] >= 52 else legal[-1]


def test_a_team_is_scored_together():
    seats = []

    def bold(observation):
        seats.append(euchre.LAYOUT.decode(observation)["dealer"])
        return np.flatnonzero(observation["action_mask"])[-1]

    assert evaluate(euchre.GAME, cautious, cautious, games=40).samples.tolist() == [0] * 20
    assert evaluate(euchre.GAME, cautious, cautious, partner=cautious, games=40).mean == 0
    team = evaluate(euchre.GAME, cautious, "random", games=2000)
    alone = evaluate(euchre.GAME, cautious, "random", partner="random", games=2000)
    assert team.ci95[0] > alone.ci95[1] > alone.ci95[0] > 0
    assert [seat.mean for seat in team.by_seat] == [team.mean, -team.mean] * 2
    assert evaluate(euchre.GAME, cautious, ["random", bold], games=8).games == 8 and seats
    with pytest.raises(KorttiError, match="a partner needs a game with teams"):
        evaluate("fan_tan", "tips", partner="tips")


def test_the_command_seats_a_partner():
    arguments = [
        "eval",
        "small_euchre",
        "random",
        "--partner",
        "search:2",
        "--games",
        "8",
        "--json",
    ]
    assert json.loads(CliRunner().invoke(app, arguments).stdout)["partner"] == "search:2"


@pytest.mark.parametrize("teams", [((0, 1), (1, 2)), ((0, 4),), (0, 2)])
def test_wrong_teams_are_refused(teams):
    options = type("Wrong", (euchre.EuchreRules,), {"teams": teams})
    with pytest.raises(KorttiError, match="teams must be lists of different seats"):
        kortti.env(dataclasses.replace(euchre.GAME, options=options))


def test_search_needs_no_restore():
    assert evaluate(euchre.GAME, "search:16", "random", games=60).ci95[0] > 0


@pytest.mark.parametrize("game", [euchre.GAME, medley.GAME], ids=str)
def test_a_control_is_unbiased(game):
    plain = evaluate(game, cautious, "random", games=3000)
    steady = evaluate(game, cautious, "random", control="random", repeats=8, games=200)
    assert abs(steady.mean - plain.mean) < 1.5 * np.hypot(plain.margin, steady.margin)
    assert steady.over_control.samples.any()


def trained(tmp_path, game, decisions, **rules):
    settings = {"decisions": decisions, "threads": 1, "rules": rules, "network.width": 8}
    settings |= {"ppo": {"tables": 64, "minibatches": 2, "learning_rate": 0.01, "entropy": 0.3}}
    settings |= {"evaluation": {"times": 1, "games": 40, "final_games": 400}}
    return train(game.name, tmp_path / game.name, settings=settings)


def test_credit_reaches_into_the_next_deal(tmp_path):
    trained(tmp_path, board.GAME, 50_000, deals=2)
    env = kortti.env(board.GAME, deals=2)
    policy, moves = kortti.load_policy(tmp_path / "board" / "latest.safetensors", env), []
    env.reset(seed=0)
    for _ in range(4):
        moves.append(policy(env.last()[0]))
        env.step(moves[-1])
    assert moves == [board.SAVE] * 2 + [board.STAY] * 2


def test_a_wide_game_with_a_target_trains_resumes_and_thinks(tmp_path):
    assert trained(tmp_path, medley.GAME, 20_000).scores[3].ci95[0] > 0
    assert train(
        tmp_path / "medley", tmp_path / "medley", settings={"decisions": 21_000}, resume=True
    )
    for moves in (1, 8):
        env = played(medley.GAME, 0, moves)
        move = kortti.load_policy(f"think:8:{tmp_path / 'medley'}", env, seed=0)(env.last()[0])
        assert env.last()[0]["action_mask"][move]


@pytest.mark.parametrize("game", [euchre.GAME, medley.GAME], ids=str)
def test_openspiel_has_a_chance_node_for_each_draw(game):
    pyspiel = pytest.importorskip("pyspiel")
    from kortti.adapters import openspiel

    spiel = openspiel.load_game(kortti.env(game, **({"target": 3} if game is medley.GAME else {})))
    pyspiel.random_sim_test(spiel, num_sims=2, serialize=True, verbose=False)
    state, random, others = spiel.new_initial_state(), np.random.default_rng(0), set()
    while not state.is_terminal():
        if not state.is_chance_node():
            seat = state.current_player()
            sampled = state.resample_from_infostate(seat, random.random)
            assert sampled.information_state_string(seat) == state.information_state_string(seat)
            others.add(str(sampled) != str(state))
        state.apply_action(random.choice(state.legal_actions()))
    assert True in others


def test_openspiel_draws_evenly_from_the_stock_and_goes_on_from_an_observation():
    pytest.importorskip("pyspiel")
    from kortti.adapters import openspiel

    state = openspiel.load_game(euchre.GAME).new_initial_state()
    for action in (3, *map(parse_card, " ".join(HANDS).split())):
        state.apply_action(action)
    assert state.chance_outcomes() == [(parse_card(f"A{suit}"), 0.25) for suit in "CDHS"]
    env = scripted_euchre("order", "9S", "9C")
    state = openspiel.state_from(env.last()[0], env, player=2)
    assert state.current_player() == 2 and state.legal_actions() == [20, 21, 22, 23, 24]
    state.apply_action(20)
    sampled = state.resample_from_infostate(3, np.random.default_rng(0).random)
    assert sampled.information_state_string(3) == state.information_state_string(3)


def test_a_session_tells_each_seat_its_own_events_and_is_reviewed():
    session = Session(medley.GAME, medley.MedleyRules(3, 1), ["human", "random", "random"], seed=0)
    while not session.finished:
        move = session.automatic_move()
        session.play(next(iter(session.hint().ratings)) if move is None else move)
    told = {
        viewer: [line for each in session.played(viewer) for line in each.events]
        for viewer in (0, 1)
    }
    assert "player_1 drew a card" in told[0] and "player_1 drew a card" not in told[1]
    assert "you drew a card" in told[1] and "you drew a card" not in told[0]
    record = records.record_from_json(records.record_to_json(session.record()))
    assert Session.resume(record).record() == session.record()
    assert review(record, 0, effort=0.05).complete


def test_advice_takes_a_turned_card_and_a_hidden_discard():
    rules = euchre.EuchreRules()
    story = read_story(euchre.GAME, rules, "JH JD AH KH TH", dealer=3)
    with pytest.raises(KorttiError, match="must go on with the card turned up"):
        advise(story)
    assert euchre.GAME.move_name(advise(story.then("QH"), effort=0.2).moves[0].move) == "alone"
    with pytest.raises(
        KorttiError, match=r"move 3 \(10♥\) cannot be. Seat 3 makes a move that you do not see"
    ):
        story.then("QH order TH")
    with pytest.raises(
        KorttiError, match=r"move 1 \(J♥\) cannot be. Next comes the card turned up"
    ):
        story.then("JH")
    story = story.then("QH order ? JH 9H 9C QH")
    assert story.moves[2] == (3, -1) and story.is_my_turn
    assert len(advise(story, effort=0.1).to_dict()["moves"]) == 4
