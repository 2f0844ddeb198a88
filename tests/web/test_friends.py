"""An evening with friends."""

import pytest

from kortti import records
from kortti_training.imitation.examples import records_in
from web.helpers import FRIENDS, THREE, Refused, is_finished, legal, moves_shown, serving


def test_each_device_is_pushed_numbered_states_and_knows_who_is_there(client):
    name = (table := client.start("davoserjazz", *FRIENDS))["id"]
    devices = client.invite(table)
    with devices[1].following(name) as states:
        first = next(states)
        assert [seat["devices"] for seat in first["company"]][1:] == [1, 0]
        with devices[2].following(name):
            second = next(state for state in states if state["company"][2]["devices"])
        third = next(state for state in states if not state["company"][2]["devices"])
        table = client.step(table, devices)
        fourth = next(state for state in states if state["played"])
    assert first["number"] < second["number"] < third["number"] < fourth["number"]
    assert (fourth["asked"], moves_shown(fourth)) == (table["asked"], moves_shown(table))
    with devices[2].following(name) as states:  # It has missed the move.
        assert moves_shown(next(states)) == moves_shown(table)


def test_names_are_shown_to_all_and_label_the_record(client):
    table = client.start("fan_tan", *FRIENDS)
    devices, path = client.invite(table), f"games/{table['id']}/name"
    for device, name in zip(devices, ["Aino", " A\u030asa  <b> ", "Bo"], strict=True):
        device.post(path, name=name)
    assert client.record(table).players == ("Aino", "Åsa <b>", "Bo")
    assert [seat["name"] for seat in devices[2].look(table["id"])["scene"]["seats"]] == [
        "Aino",
        "Åsa <b>",
        "you",
    ]
    for name in ("", " ", "x" * 25, "a\x1b[2J", "r/a", "K♠", "AINO", "Pretrained", "human", "You"):
        with pytest.raises(Refused, match=r"400 .*name"):
            devices[2].post(path, name=name)
    skipped = []
    assert list(records_in([client.folder], client.record(table).game, skipped)) == [
        client.record(table)
    ]
    assert skipped == []


def test_an_agent_keeps_an_empty_seat_until_it_is_taken_back(client):
    table = client.start("davoserjazz", *FRIENDS)
    (_, friend, other), path = client.invite(table), f"games/{table['id']}/stand-in"
    friend.post(f"games/{table['id']}/name", name="Bo")
    with friend.following(table["id"]), pytest.raises(Refused, match="400 that seat is not empty"):
        client.post(path, seat=1, agent="tips")
    for seat, agent in ((1, "tips"), (1, None)):
        with pytest.raises(Refused, match="403 only the host"):
            other.post(path, seat=seat, agent=agent)
    with pytest.raises(Refused, match="400 no friend has that seat"):
        client.post(path, seat=0, agent="tips")
    with client.following(table["id"]) as states:
        next(state for state in states if not state["company"][1]["devices"])
    client.post(path, seat=1, agent="tips")
    table = client.until(
        client.settled(table["id"]), lambda t: len(t["played"]) > 5, [client, None, other]
    )
    assert client.record(table).players == ("person", "Bo + tips", "friend")
    with serving(client.folder) as restarted:
        assert restarted.look(table["id"])["company"][1]["agent"] == "tips"
    friend.post(path, seat=1, agent=None)
    client.until(client.settled(table["id"]), lambda t: t["asked"] == 1, [client, None, other])
    assert legal(friend.look(table["id"]))


def test_undo_needs_everyones_consent(client):
    table = client.start("davoserjazz", *FRIENDS)
    devices = client.invite(table)
    before = client.until(table, lambda table: table["asked"] == 1, devices)
    after = client.step(client.step(before, devices), devices)
    asked = devices[1].change(after, "undo")
    assert sorted(asked["proposal"]["awaited"]) == [0, 2] and asked["version"] == after["version"]
    client.change(after, "answer", agrees=True)
    assert devices[1].change(after, "answer", agrees=True)["proposal"]["awaited"] == [2]
    assert devices[2].change(after, "answer", agrees=False)["proposal"] is None
    assert client.moves_saved(after) == moves_shown(after)

    devices[1].change(after, "undo")
    devices[2].change(after, "answer", agrees=True)
    back = client.change(after, "answer", agrees=True)
    assert back["scene"] == before["scene"] and client.moves_saved(back) == moves_shown(before)
    with pytest.raises(Refused, match="409"):  # The move that was taken back is sent again.
        devices[1].change(before, "move", move=moves_shown(after)[-2])
    assert devices[1].change(back, "undo", verb="redo")["proposal"]["verb"] == "redo"
    assert client.step(back, devices)["proposal"] is None


def test_cards_that_an_agent_played_for_a_friend_come_back_only_with_their_consent(client):
    table = client.start("davoserjazz", "human", "friend", "random")
    friend = client.invite(table)[1]
    client.post(f"games/{table['id']}/stand-in", seat=1, agent="random")
    before = client.settled(table["id"])
    after = client.step(before)
    assert client.change(after, "undo")["proposal"]["awaited"] == [1]
    assert client.moves_saved(after) == moves_shown(after)
    friend.post(f"games/{table['id']}/answer", version=after["version"], agrees=True)
    assert client.moves_saved(after) == moves_shown(before)


def test_hints_are_off_until_the_host_allows_them(client):
    table = client.start("leduc_poker", "friend", "friend")
    devices, path = client.invite(table), f"games/{table['id']}"
    on_turn, other = devices[table["asked"]], devices[1 - table["asked"]]
    with pytest.raises(Refused, match="403 this table plays without hints"):
        on_turn.post(f"{path}/hint", version=table["version"])
    client.post(f"{path}/customs", hints=True)
    hint = on_turn.post(f"{path}/hint", version=table["version"])
    assert sorted(move for move, _ in hint["ratings"]) == legal(on_turn.look(table["id"]))
    for device in (other, client):
        with pytest.raises(Refused, match="not your turn"):
            device.post(f"{path}/hint", version=table["version"])


def test_the_next_deal_waits_for_those_who_are_there(client):
    table = client.start("oh_hell", "human", "friend", "random", hand_sizes="1 1 1")
    devices, path = client.invite(table), f"games/{table['id']}/next"
    with devices[1].following(table["id"]) as states:
        while (table := client.until(table, lambda t: t["between"], devices)) and (
            client.record(table).dealer + table["deal"] + 1
        ) % 3 != 2:
            table = client.step(table)
        client.post(path)
        waiting = client.look(table["id"])
        assert waiting["company"][1]["is_reading"] and waiting["played"] == []
        devices[1].post(path)
        assert next(state for state in states if state["deal"] > table["deal"] and state["played"])


def test_again_keeps_the_links_and_the_score_and_moves_the_deal_on(client):
    table = client.start("leduc_poker", "human", "friend")
    devices, totals = client.invite(table), []
    with pytest.raises(Refused, match="not over yet"):
        client.change(table, "again")
    for _ in range(3):
        over = client.until(table, is_finished, devices)
        totals.append(list(client.record(over).chips))
        table = client.change(over, "again")
        assert client.record(table).dealer == 1 - client.record(over).dealer
        with pytest.raises(Refused, match="409"):
            client.change(over, "again")
    for alias in (table["record"], f"{table['record']}.json"):
        with pytest.raises(Refused, match=r"40[34]"):
            client.get(f"games/{alias}/record?whole=true")
    with serving(client.folder) as restarted:
        assert restarted.other(devices[1].link).look(table["id"])["earlier"] == totals
    assert devices[1].get(f"games/{over['record']}/about")["finished"]
    for name in (table["id"], table["record"]):
        client.post(f"games/{name}/delete")
    assert devices[1].look(table["id"])["record"] == over["record"]


def test_again_carries_the_pot_over(client):
    table = client.start("davoserjazz", "human", *["random"] * 6, deals="1")
    over = client.until(table, is_finished)
    before, table = client.record(over), client.change(over, "again")
    assert over["scene"]["pot"] == table["scene"]["pot"] == 7 and not table["finished"]
    assert client.record(table).seed != before.seed
    over = client.until(table, is_finished)
    assert over["scene"]["pot"] == 14 == -sum(records.load_record(client.file(over)).chips)
    assert client.record(over).deals[0] == before.deals[0]


def test_once_the_pot_is_won_again_starts_a_game_as_long_as_the_first(client):
    table, has_carried = client.start("fan_tan", *THREE, payout="1 1"), False
    while True:
        over = client.until(table, is_finished)
        table = client.change(over, "again")
        if has_carried and not over["scene"]["pot"]:
            break
        has_carried = bool(over["scene"]["pot"])
    assert client.record(over).rules.games > client.record(table).rules.games == 1
