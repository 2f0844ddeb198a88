"""The session, without any view."""

import dataclasses

import numpy as np
import pytest

import kortti
from kortti import PASS, IllegalMoveError, KorttiError, records
from kortti_app.session import ONLOOKER, Session, seats_in
from records.games import SAMPLES

CHANCY = ["human", "random", "tips", "random"]


def session_of(name, seats, seed=5, ask_always=False, **house_rules):
    env = kortti.env(name, num_players=len(seats), **house_rules)
    return Session(env.game, env.rules, seats, seed, ask_always=ask_always)


def play_on(session, until=(99, 1), pick=0):
    while not session.finished and session.position < until:
        move = session.automatic_move()
        session.play(session.legal[pick] if move is None else move)
    return session


def stored(record):
    return records.record_from_json(records.record_to_json(record))


@pytest.mark.parametrize("name", ["davoserjazz", "fan_tan", "newmarket"])
def test_a_session_observes_and_records_what_an_env_does(name, capsys):
    session = session_of(name, ["tips", "tips", " Human", "tips"], ask_always=True)
    env = kortti.env(name, history=True)
    env.reset(seed=5)
    tips = kortti.load_policy("tips", env)
    while not session.finished:
        np.testing.assert_equal(session.observation(), env.last()[0])
        if (move := session.automatic_move()) is None:
            with pytest.raises(IllegalMoveError, match=r"do not hold|played already"):
                session.play(min(set(range(52)) - set(session.scene(2).seats[2].cards)))
            move = next(iter(session.hint().ratings))
        assert move == tips(env.last()[0])
        session.play(move)
        env.step(move)
    expected = records.record_of(env, ["tips", "tips", "person", "tips"])
    assert session.record() == dataclasses.replace(expected, seed=5)
    sheet = session.score_sheet()
    assert len(sheet) == env.rules.deals_total
    assert np.sum([row.chips for row in sheet], axis=0).tolist() == sheet[-1].totals == env.chips
    for number, deal in enumerate(expected.deals, 1):
        assert tuple(each.move for each in session.played(0, number)) == deal.moves
    assert capsys.readouterr() == ("", "")


def test_a_game_that_is_saved_and_resumed_again_and_again_is_the_same_game():
    whole = play_on(session_of("davoserjazz", CHANCY)).record()
    session = session_of("davoserjazz", CHANCY)
    for stop in [(1, 1), (1, 30), (2, 1), (5, 52), (99, 1)]:
        session = Session.resume(stored(play_on(session, stop).record()))
    assert session.record() == whole


def test_undo_takes_back_each_real_choice_and_is_no_reshuffle():
    session, choices = session_of("newmarket", CHANCY), []
    while not session.finished:
        if (move := session.automatic_move()) is None:
            choices.append((move := session.legal[0], session.record()))
        session.play(move)
    whole = session.record()
    for move, before in reversed(choices):
        assert (session.undo_seat, session.undo()) == (0, move)
        assert session.record() == before
    with pytest.raises(KorttiError, match="no move to take back"):
        session.undo()
    assert play_on(session).record() == whole
    session.go_back(1, 1)
    other = play_on(session, pick=-1).record()
    assert other != whole
    assert [deal.hands for deal in other.deals] == [deal.hands for deal in whole.deals]


def test_agents_are_watched_step_by_step():
    session = play_on(session_of("davoserjazz", ["random"] * 3), (2, 1))
    assert (session.people, session.legal) == ([], [])
    last = session.steps(1)[-1]
    assert session.scene(None, last).status == "The deal is over"
    assert session.scene(None, last).middle.cards.complete
    assert session.undo() == last.move == session.automatic_move()
    assert session.position == (1, 51)
    with pytest.raises(KorttiError, match="not your turn"):
        session.hint()


def test_trying_again_keeps_the_cards_of_a_record_without_a_seed():
    record = records.load_record(SAMPLES / "record-v1.json")
    seats = ["human", "random", "random", "random"]
    again = Session.resume(record, seats, at=(1, 10))
    assert again.record().deals == (record.deals[0]._replace(moves=record.deals[0].moves[:9]),)
    finished = play_on(Session.resume(stored(again.record()))).record()
    assert [deal.hands for deal in finished.deals] == [deal.hands for deal in record.deals]


def test_the_same_opponents_repeat_their_recorded_answers():
    record = dataclasses.replace(play_on(session_of("newmarket", CHANCY)).record(), seed=None)
    assert play_on(Session.resume(record, at=(1, 1))).record().deals == record.deals
    others = [None, "tips", "tips", "tips"]
    assert play_on(Session.resume(record, others, at=(1, 1))).record().deals != record.deals


@pytest.mark.parametrize("at", [(0, 1), (3, 1), (1, 0), (1, 53), ("1", 1)])
def test_a_position_must_be_in_the_game(at):
    with pytest.raises(KorttiError, match=r"(deal|move) must be a whole number from 1 to (2|52),"):
        Session.resume(records.load_record(SAMPLES / "record-v1.json"), CHANCY, at=at)


def test_views_and_public_records_hold_no_hidden_card():
    session = play_on(session_of("newmarket", CHANCY, seed=None), (1, 9))
    assert session.seed > 2**32
    assert session.public_record() is None
    for viewer, shown in [(None, 4), (1, 1), (ONLOOKER, 0)]:
        scene = session.scene(viewer)
        assert sum(seat.cards is not None for seat in scene.seats) == shown
        assert bool(scene.set_aside) == (viewer is None)
    assert not any(seat.legal for seat in session.scene(ONLOOKER).seats)
    session = Session.resume(play_on(session).record(), at=(2, 9))
    public = stored(session.public_record())
    assert (public.deals, public.seed, public.later_hands) == (session.record().deals[:1], None, ())


@pytest.mark.parametrize("name", ["davoserjazz", "fan_tan", "newmarket"])
def test_among_people_a_move_is_automatic_only_if_all_can_tell_why(name):
    session, asked_though_forced, automatic = session_of(name, ["human"] * 4), 0, 0
    while not session.finished:
        scene, legal = session.scene(None), session.legal
        hand, task = scene.seats[session.turn].cards, scene.middle.task
        unplayed = [card for seat in scene.seats for card in seat.cards]
        last_of_suit = [card // 13 for card in unplayed].count(legal[0] // 13) == 1
        is_plain = len(hand) == 1 or legal == [PASS] or "continue the run" in task
        if session.automatic_move() is None:
            assert not is_plain
            asked_though_forced += len(legal) == 1
        else:
            assert is_plain or (last_of_suit and len(legal) == 1)
            automatic += 1
        session.play(legal[0])
    assert asked_though_forced and automatic


def test_only_built_in_labels_choose_a_policy():
    record = records.load_record(SAMPLES / "record-v1.json")

    def spec(label):
        return seats_in(dataclasses.replace(record, players=(label,) * 4))[0]

    for label in ["tips", "search:64", "think", "pretrained:sample", "pretrained-0.1", "human"]:
        assert spec(f" {label.upper()}") == label
    assert spec("person") == "human"
    for label in [
        "os:getcwd",
        "a.py:b",
        "runs/a",
        "search:2001",
        "think:0",
        "think:8:a",
        "",
        "Åsa",
    ]:
        assert spec(label) is None
    with pytest.raises(KorttiError, match="player_0 was 'os:getcwd'"):
        Session.resume(dataclasses.replace(record, players=("os:getcwd",) * 4))
