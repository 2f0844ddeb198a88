"""Playing and saving."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kortti import records
from kortti_app import saving
from kortti_app.room import Room
from kortti_app.web import shelf
from web.helpers import THREE, Refused, has_choice, legal, moves_shown, serving

SAMPLES = Path(__file__).parent.parent / "samples"
CHECKPOINT = "runs/yö <b>/best"

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def test_the_server_moves_for_the_agents_and_saves_before_it_shows(client):
    table = client.start("fan_tan", "human", "tips", CHECKPOINT, ace_low="true")
    while not table["finished"]:
        assert client.moves_saved(table) == moves_shown(table)
        table = client.step(table)
    record = client.record(table)
    assert record.rules.ace_low and record.players == ("person", "tips", CHECKPOINT)
    assert list(record.chips) == table["scores"][-1]["totals"]
    assert [(game["id"], game["finished"]) for game in client.get("games")] == [(table["id"], True)]


def test_a_scene_may_hold_numbers_as_it_reads_them_from_the_table(client, monkeypatch):
    scene = Room.scene

    def with_numpy(*arguments):
        plain = scene(*arguments)
        return replace(plain, middle=replace(plain.middle, pot=np.int64(7)))

    monkeypatch.setattr(Room, "scene", with_numpy)
    table = client.start("fan_tan", *THREE)
    with client.following(table["id"]) as states:
        assert table["scene"]["pot"] == next(states)["scene"]["pot"] == 7


def test_a_low_ace_is_held_below_the_two(client):
    hands = [
        client.start("fan_tan", *THREE, ace_low="true")["scene"]["seats"][0]["cards"]
        for _ in range(3)
    ]
    assert hands == [sorted(hand, key=lambda card: (card // 13, (card + 1) % 13)) for hand in hands]
    assert hands != [sorted(hand) for hand in hands]


def test_an_illegal_card_says_why_and_changes_nothing(client):
    table = client.start("fan_tan", *THREE)
    card = next(card for card in table["scene"]["seats"][0]["cards"] if card not in legal(table))
    with pytest.raises(Refused, match=r"422 .*row of"):
        client.change(table, "move", move=card)
    assert client.look(table["id"])["version"] == table["version"]


def test_clicks_at_once_make_one_move(client):
    table = client.change(client.start("davoserjazz", "human", "human", "human"), "show")
    with ThreadPoolExecutor(4) as pool:
        clicks = [pool.submit(client.change, table, "move", move=legal(table)[0]) for _ in range(4)]
    assert sorted(str(click.exception())[:4] for click in clicks) == ["409 "] * 3 + ["None"]
    assert client.moves_saved(table) == [legal(table)[0]]


def test_undo_takes_back_one_click_asks_before_leaving_a_deal_and_can_be_redone(client):
    def is_forced(table):
        return table["deal"] > 1 and len(legal(table)) == 1 and len(table["played"]) < 9

    before = client.until(client.start("newmarket", "human", *["random"] * 6), is_forced)
    after = client.step(before)
    assert not after["between"]
    whole, back = client.record(after), client.change(after, "undo")
    assert back["scene"] == before["scene"]
    while not back["reopens"]:
        back = client.change(back, "undo")
    with pytest.raises(Refused, match="400 that would reopen a deal"):
        client.change(back, "undo")
    back = client.change(back, "undo", sure=True)
    assert len(client.record(back).deals) == back["deal"] < before["deal"]
    while back["can_redo"]:
        back = client.change(back, "undo", verb="redo")
    assert client.record(back) == whole and back["scene"] == after["scene"]


def test_an_only_move_can_be_left_to_the_server(client):
    table = client.start("fan_tan", *THREE)
    client.post(f"games/{table['id']}/customs", plays_forced=True)
    table = client.settled(table["id"])
    while not table["finished"]:
        assert has_choice(table)
        table = client.step(table)


def test_a_move_that_cannot_be_saved_is_not_made(client, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    table = client.start("fan_tan", *THREE)
    with monkeypatch.context() as patch, pytest.raises(Refused, match=r"507 .*No space"):
        patch.setattr(saving, "write_atomically", full_disk)
        client.step(table)
    assert client.look(table["id"])["scene"] == table["scene"]
    assert len(client.step(table)["played"]) > len(table["played"])


def test_two_servers_on_one_folder_follow_each_other(client):
    table = client.start("newmarket", *THREE)
    with serving(client.folder) as other:
        further = other.step(other.look(table["id"]))
    with pytest.raises(Refused, match="409"):
        client.step(table)
    assert moves_shown(client.look(table["id"])) == moves_shown(further)


def test_of_two_servers_that_move_at_once_one_is_told_that_it_was_late(client, monkeypatch):
    def save_together(*arguments):
        both.wait(60)
        return saving.save_unless_changed(*arguments)

    table, both = client.start("davoserjazz", "human", "human", "human"), threading.Barrier(2)
    with serving(client.folder) as other, ThreadPoolExecutor(2) as pool:
        table, _ = (each.change(table, "show") for each in (client, other))
        monkeypatch.setattr(shelf, "save_unless_changed", save_together)
        clicks = {
            move: pool.submit(each.change, table, "move", move=move)
            for each, move in zip((client, other), legal(table), strict=False)
        }
        outcomes = {str(click.exception())[:22]: move for move, click in clicks.items()}
    assert outcomes.keys() == {"409 the game has moved", "None"}
    assert client.moves_saved(table) == [outcomes["None"]]


def test_what_is_shown_of_a_record_without_a_seed_has_been_saved(client):
    table = client.until(
        client.start("oh_hell", "human", "human", "human", hand_sizes="1 9"), lambda t: t["between"]
    )
    name = client.upload(client.get(f"games/{table['id']}/record"))
    assert (client.record(name).seed, len(client.record(name).deals)) == (None, 1)
    shown = client.change(client.look(name), "show")["scene"]
    with serving(client.folder) as restarted:
        assert restarted.change(restarted.look(name), "show")["scene"] == shown


def test_the_whole_download_holds_the_deal_in_progress(client):
    table = client.step(client.start("fan_tan", *THREE))
    data = client.get(f"games/{table['id']}/record?whole=true")
    client.post(f"games/{table['id']}/delete")
    assert client.look(client.upload(data))["scene"] == table["scene"]


def test_a_save_that_was_killed_is_cleared_away(tmp_path):
    dead = subprocess.Popen([sys.executable, "-S", "-c", ""])
    dead.wait()
    left, live = (tmp_path / f".game.json.{pid}.partial" for pid in (dead.pid, os.getppid()))
    left.touch(), live.touch()
    with serving(tmp_path):
        assert (left.exists(), live.exists()) == (False, True)


@pytest.mark.parametrize(
    ("game", "rules", "cause"),
    [
        ("fan_tan", {"payout": "1 1 1"}, r"payout must be 1 to 2 whole [^\[]*, not “1 1 1”$"),
        ("fan_tan", {"ace_lov": "true"}, "did you mean 'ace_low'"),
        ("fan_tan", {"games": "61"}, "61 deals, and the limit in the browser is 60"),
        ("newmarket", {"boodle": "2 3 4 5"}, "four different cards, such as AH, not “2 3 4 5”$"),
        ("newmarket", {"boodle": "2,3,4,5"}, "four different cards, such as AH, not “2,3,4,5”$"),
    ],
)
def test_bad_house_rules_are_named(client, game, rules, cause):
    with pytest.raises(Refused, match=f"400 .*{cause}"):
        client.start(game, *THREE, **rules)
    assert client.get("games") == []


def test_the_form_has_the_house_rules_of_that_table(client):
    setting = client.post("setting", game="fan_tan", players=6, rules={"ace_low": "true"})
    fields = {field["name"]: (field["type"], field["usual"]) for field in setting["fields"]}
    assert fields["payout"] == ("tuple", "3 2 1") and fields["ace_low"] == ("bool", "false")
    assert "from the ace to the king" in setting["rules"]
    boodle = client.post(
        "setting", game="newmarket", players=3, rules={"boodle": "pata A, 2h, 3h, 10d"}
    )
    assert "A♠ 2♥ 3♥ 10♦" in boodle["rules"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_is_uploaded_as_people_save_it(client, encoding):
    text = (SAMPLES / "record-v1.json").read_text("utf-8")
    name = client.upload(text.replace("\n", "\r\n").encode(encoding))
    assert client.record(name) == records.record_from_json(text)


def test_what_is_no_record_is_not_kept(client):
    for data in (b"", b"\xff\x00\xd8", b"[" * 99, b'{"format": "other"}'):
        with pytest.raises(Refused, match="400"):
            client.upload(data)
    assert client.get("games") == []


def test_a_stored_seating_opens(client):
    name = "fan_tan-20270101-1900-0a1b2c3d"
    client.file(name).write_bytes((SAMPLES / "record-v1-unfinished.json").read_bytes())
    seating = client.folder / ".kortti" / f"{name}.json.table"
    seating.write_bytes((SAMPLES / "seating-v1.table").read_bytes())
    table = client.look(name)
    assert [seat["name"] for seat in table["company"]][:2] == ["Aino", "Bo"] and table["own"] == [0]
    assert table["earlier"] == [[3, -1, -2, 0, 0]] and table["customs"]["pace"] == "slow"


def test_a_broken_file_is_listed_with_its_cause_and_can_be_deleted(client):
    client.file("notes").write_text("{}")
    (listed,) = client.get("games")
    assert listed["id"] == "notes" and "not a kortti record" in listed["error"]
    client.post("games/notes/delete")
    assert not client.file("notes").exists()


def test_of_many_files_the_newest_are_listed_first(client):
    ages = {f"{number * 7919 % 1200}": number for number in range(1200)}
    for name, age in ages.items():
        client.file(name).touch()
        os.utime(client.file(name), (10**9 - age,) * 2)
    listed = client.get("games") + client.get("games?skip=200&count=5")
    assert [game["id"] for game in listed] == list(ages)[:205]
    name = client.start("fan_tan", *THREE)["id"]
    assert [game["id"] for game in client.get("games?count=1")] == [name]


def test_an_earlier_agent_is_offered_once_it_has_been_replaced(client):
    earlier = {
        game["id"]: [name for name, _ in game["opponents"] if name.startswith("pretrained-")]
        for game in client.get("catalogue")
    }
    assert earlier["fan_tan_v0"] == ["pretrained-0.2", "pretrained-0.1"]
    assert earlier["newmarket_v0"] == ["pretrained-0.2"]  # It was that of 0.1 too.
    assert earlier["spades_v0"] == []


def test_a_file_with_its_ending_in_capitals_is_played_on_in_place(client):
    table = client.start("fan_tan", *THREE)
    client.file(table).rename(client.folder / "PELI.JSON")
    [listed] = client.get("games")
    client.post(f"games/{listed['id']}/customs", pace="instant")
    assert len(client.step(client.look(listed["id"]))["played"]) > len(table["played"])
    assert [file.name for file in client.folder.glob("[!.]*")] == ["PELI.JSON"]
