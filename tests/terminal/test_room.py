"""The room, without any view."""

import dataclasses

import numpy as np
import pytest

import kortti
from kortti import PASS, IllegalMoveError, KorttiError, records
from kortti_app.room import ONLOOKER, Room, seats_in
from records.games import SAMPLES

CHANCY = ["human", "random", "tips", "random"]


def room_of(name, seats, seed=5, ask_always=False, **house_rules):
    env = kortti.env(name, num_players=len(seats), **house_rules)
    return Room(env.game, env.rules, seats, seed, ask_always=ask_always)


def play_on(room, until=(99, 1), pick=0):
    while not room.finished and room.position < until:
        move = room.automatic_move()
        room.play(room.legal[pick] if move is None else move)
    return room


def stored(record):
    return records.record_from_json(records.record_to_json(record))


@pytest.mark.parametrize("name", ["davoserjazz", "fan_tan", "newmarket"])
def test_a_room_observes_and_records_what_an_env_does(name, capsys):
    room = room_of(name, ["tips", "tips", " Human", "tips"], ask_always=True)
    env = kortti.env(name, history=True)
    env.reset(seed=5)
    tips = kortti.load_policy("tips", env)
    while not room.finished:
        np.testing.assert_equal(room.observation(), env.last()[0])
        if (move := room.automatic_move()) is None:
            with pytest.raises(IllegalMoveError, match=r"do not hold|played already"):
                room.play(min(set(range(52)) - set(room.scene(2).seats[2].cards)))
            move = next(iter(room.hint().ratings))
        assert move == tips(env.last()[0])
        room.play(move)
        env.step(move)
    expected = records.record_of(env, ["tips", "tips", "person", "tips"])
    assert room.record() == dataclasses.replace(expected, seed=5)
    sheet = room.score_sheet()
    assert len(sheet) == env.rules.deals_total
    assert np.sum([row.chips for row in sheet], axis=0).tolist() == sheet[-1].totals == env.chips
    for number, deal in enumerate(expected.deals, 1):
        assert tuple(each.move for each in room.played(0, number)) == deal.moves
    assert capsys.readouterr() == ("", "")


def test_a_game_that_is_saved_and_resumed_again_and_again_is_the_same_game():
    whole = play_on(room_of("davoserjazz", CHANCY)).record()
    room = room_of("davoserjazz", CHANCY)
    for stop in [(1, 1), (1, 30), (2, 1), (5, 52), (99, 1)]:
        room = Room.resume(stored(play_on(room, stop).record()))
    assert room.record() == whole


def test_undo_takes_back_each_real_choice_and_is_no_reshuffle():
    room, choices = room_of("newmarket", CHANCY), []
    while not room.finished:
        if (move := room.automatic_move()) is None:
            choices.append((move := room.legal[0], room.record()))
        room.play(move)
    whole = room.record()
    for move, before in reversed(choices):
        assert (room.last_turn().seat, room.undo()) == (0, move)
        assert room.record() == before
    with pytest.raises(KorttiError, match="no move to take back"):
        room.undo()
    assert play_on(room).record() == whole
    room.go_back(1, 1)
    other = play_on(room, pick=-1).record()
    assert other != whole
    assert [deal.hands for deal in other.deals] == [deal.hands for deal in whole.deals]


def test_agents_are_watched_step_by_step():
    room = play_on(room_of("davoserjazz", ["random"] * 3), (2, 1))
    assert (room.people, room.legal) == ([], [])
    last = room.steps(1)[-1]
    assert room.scene(None, last).status == "The deal is over"
    assert room.scene(None, last).middle.cards.complete
    assert room.undo() == last.move == room.automatic_move()
    assert room.position == (1, 51)
    with pytest.raises(KorttiError, match="not your turn"):
        room.hint()


def test_trying_again_keeps_the_cards_of_a_record_without_a_seed():
    record = records.load_record(SAMPLES / "record-v1.json")
    seats = ["human", "random", "random", "random"]
    again = Room.resume(record, seats, at=(1, 10))
    assert again.record().deals == (record.deals[0]._replace(moves=record.deals[0].moves[:9]),)
    finished = play_on(Room.resume(stored(again.record()))).record()
    assert [deal.hands for deal in finished.deals] == [deal.hands for deal in record.deals]


def test_the_same_opponents_repeat_their_recorded_answers():
    record = dataclasses.replace(play_on(room_of("newmarket", CHANCY)).record(), seed=None)
    assert play_on(Room.resume(record, at=(1, 1))).record().deals == record.deals
    others = [None, "tips", "tips", "tips"]
    assert play_on(Room.resume(record, others, at=(1, 1))).record().deals != record.deals


@pytest.mark.parametrize("at", [(0, 1), (3, 1), (1, 0), (1, 53), ("1", 1)])
def test_a_position_must_be_in_the_game(at):
    with pytest.raises(KorttiError, match=r"(deal|move) must be a whole number from 1 to (2|52),"):
        Room.resume(records.load_record(SAMPLES / "record-v1.json"), CHANCY, at=at)


def test_views_and_public_records_hold_no_hidden_card():
    room = play_on(room_of("newmarket", CHANCY, seed=None), (1, 9))
    assert room.seed > 2**32
    assert room.public_record() is None
    for viewer, shown in [(None, 4), (1, 1), (ONLOOKER, 0)]:
        scene = room.scene(viewer)
        assert sum(seat.cards is not None for seat in scene.seats) == shown
        assert bool(scene.set_aside) == (viewer is None)
    assert not any(seat.legal for seat in room.scene(ONLOOKER).seats)
    room = Room.resume(play_on(room).record(), at=(2, 9))
    public = stored(room.public_record())
    assert (public.deals, public.seed, public.later_hands) == (room.record().deals[:1], None, ())


@pytest.mark.parametrize("name", ["davoserjazz", "fan_tan", "newmarket"])
def test_among_people_a_move_is_automatic_only_if_all_can_tell_why(name):
    room, asked_though_forced, automatic = room_of(name, ["human"] * 4), 0, 0
    while not room.finished:
        scene, legal = room.scene(None), room.legal
        hand, task = scene.seats[room.turn].cards, scene.middle.task
        unplayed = [card for seat in scene.seats for card in seat.cards]
        last_of_suit = [card // 13 for card in unplayed].count(legal[0] // 13) == 1
        is_plain = len(hand) == 1 or legal == [PASS] or "continue the run" in task
        if room.automatic_move() is None:
            assert not is_plain
            asked_though_forced += len(legal) == 1
        else:
            assert is_plain or (last_of_suit and len(legal) == 1)
            automatic += 1
        room.play(legal[0])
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
        Room.resume(dataclasses.replace(record, players=("os:getcwd",) * 4))
