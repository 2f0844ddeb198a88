"""What a device is sent, and when, does not depend on the cards that it may not see."""

import json
import time

import pytest

from kortti import records
from kortti_app.room import Room
from kortti_app.web import pacing, roster
from kortti_app.web import table as running
from web.helpers import FRIENDS, THREE, Refused, hands_in, legal

VARYING = dict.fromkeys(("id", "record", "version", "number"))


def twins_of(data, first, second):
    """The same game, in which two seats have swapped a card that is not yet played."""
    deal = data["deals"][-1]
    for one in (card for card in deal["hands"][first] if card not in deal["moves"]):
        for other in (card for card in deal["hands"][second] if card not in deal["moves"]):
            swap = {one: other, other: one}
            hands = [[swap.get(card, card) for card in hand] for hand in deal["hands"]]
            twin = data | {"seed": 1, "deals": [*data["deals"][:-1], deal | {"hands": hands}]}
            try:
                yield records.record_from_json(json.dumps(twin))
            except ValueError:  # The moves so far rule that deal out.
                continue


@pytest.mark.parametrize(
    ("game", "seats"),
    [("davoserjazz", 3), ("fan_tan", 3), ("newmarket", 3), ("hearts", 4), ("oh_hell", 3)],
)
def test_what_a_party_is_sent_does_not_depend_on_the_other_hands(client, game, seats):
    table = client.start(game, "human", *["friend"] * (seats - 1))
    devices = client.invite(table)
    data = client.data(client.until(table, lambda table: len(table["played"]) >= 5, devices))
    for seat, device in enumerate(devices[:2]):
        views = []
        twin = next(twins_of(data, (seat + 1) % seats, (seat + 2) % seats))
        for record in (records.record_from_json(json.dumps(data)), twin):
            records.save_record(record, client.file(table), overwrite=True)
            views.append(
                [device.get(f"games/{table['id']}{path}") | VARYING for path in ("", "/about")]
            )
            for each in views[-1][0]["company"]:
                each["devices"] = None
        assert views[0] == views[1] and hands_in(views[0][0]) == [seat]


def test_no_answer_tells_who_holds_the_next_card_of_a_run(client, monkeypatch):
    monkeypatch.setattr(pacing, "LEAST_BEAT", 600)
    name = client.post("games", game="newmarket", players=3, seats=FRIENDS, hints=True)["id"]
    devices, low = (
        client.invite(client.look(name)),
        [r + s for s in "CDHS" for r in "23456789TJQKA"],
    )

    def answers_when_it_is_held_by(holder):
        hands = [[low[0], *low[3:17]], [low[holder], *low[17:31]], [low[3 - holder], *low[31:45]]]
        data = client.data(name) | {"dealer": 2, "deals": [{"hands": hands, "moves": ["2C"]}]}
        client.file(name).write_text(json.dumps(data | {"result": None}))
        for device in devices:
            table = device.look(name)
            assert table["asked"] is None and not legal(table)
            assert not any(seat["on_turn"] for seat in table["scene"]["seats"])
            for verb, form in (("hint", {}), ("move", {"move": 1}), ("move", {"move": 40})):
                with pytest.raises(Refused, match="not your turn") as refusal:
                    device.post(f"games/{name}/{verb}", version=table["version"], **form)
                yield str(refusal.value)
        yield client.look(name) | VARYING

    assert list(answers_when_it_is_held_by(1)) == list(answers_when_it_is_held_by(2))


def test_a_forced_move_of_a_thinker_is_due_no_sooner_than_a_choice(client, monkeypatch):
    def think(observation):
        legal = observation["action_mask"].nonzero()[0]
        start = time.thread_time()
        while len(legal) > 1 and time.thread_time() < start + 0.004:
            pass
        return int(legal[0])

    async def note(due):
        delays.append(due - began[0])

    def now():
        began[0] = time.monotonic()
        return began[0]

    delays, began = [], [0]
    monkeypatch.setattr(roster.Roster, "spec", lambda *_: think)
    monkeypatch.setattr(pacing, "_beats", {})
    monkeypatch.setattr(running.anyio, "sleep_until", note)
    monkeypatch.setattr(running.anyio, "current_time", now)
    table = client.until(
        client.start("fan_tan", "human", "slow", "slow"), lambda t: len(t["played"]) > 14
    )
    steps = [step for step in records.steps_of(client.record(table)) if step.seat]
    assert {int(step.before["legal"]).bit_count() > 1 for step in steps} == {True, False}
    assert len(delays) == len(steps) and min(delays) == pytest.approx(max(delays), abs=1e-6)
    assert min(delays) > 3 * 0.004


def test_only_the_deals_that_are_over_can_be_looked_into(client):
    table = client.start("newmarket", *THREE)
    path, moment = f"games/{table['id']}", {"deal": 1, "move": 1}
    looks = {"position": {}, "opinion": {"player": "random"}, "retry": {"seat": 1}}
    for verb, form in [*((v, moment | f) for v, f in looks.items()), ("review", {"seat": 1})]:
        with pytest.raises(Refused, match="hidden until the first deal is over"):
            client.post(f"{path}/{verb}", **form)

    client.until(table, lambda table: table["scores"])
    given, kept = (
        records.record_from_json(json.dumps(client.get(f"{path}/record"))),
        client.record(table),
    )
    assert (given.deals, given.seed, given.later_hands) == (kept.deals[:1], None, ())
    for verb, form in looks.items():
        with pytest.raises(Refused, match="deal must be"):
            client.post(f"{path}/{verb}", deal=2, move=1, **form)
    branch = client.record(client.post(f"{path}/retry", **moment, seat=1)["id"])
    assert branch.seed != kept.seed and kept.deals[1].hands not in branch.later_hands


def test_at_one_screen_a_hand_is_shown_only_after_the_hand_over(client):
    table = client.start("davoserjazz", "human", "human", "human")
    assert hands_in(table) == []
    for verb, form in (("move", {"move": 0}), ("hint", {})):
        with pytest.raises(Refused, match="not your turn"):
            client.change(table, verb, **form)
    table = client.change(table, "show")
    assert hands_in(table) == [table["asked"]]
    with client.following(table["id"]) as states:  # The page is opened again, by anyone.
        assert hands_in(next(states)) == []
    table = client.change(client.change(table, "show"), "move", move=legal(table)[0])
    assert hands_in(table) == hands_in(client.change(table, "undo")) == []


def test_an_agents_error_does_not_name_its_cards(client, monkeypatch, caplog):
    def fail(room):
        return (lambda: int("the legal moves are 7H")) if room.turn in room.policies else None

    table = client.until(client.start("fan_tan", *THREE), legal)
    monkeypatch.setattr(Room, "mover", fail)
    table = client.step(table)
    assert (
        "cannot go on" in table["trouble"] and "7H" not in json.dumps(table) and "7H" in caplog.text
    )
