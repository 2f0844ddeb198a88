"""Playing, saving, watching and reviewing through the API."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kortti import parse_card, records
from kortti_app import saving
from kortti_app.web import limits, reviews, roster, shelf
from web.helpers import Refused, has_choice, is_finished, legal, serving

SAMPLES = Path(__file__).parent.parent / "samples"
THREE = ("human", "random", "random")
CHECKPOINT = "runs/yö <b>/best"

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def moves_saved(client, table):
    deals = records.load_record(client.file(table["id"])).deals
    return [move for deal in deals for move in deal.moves]


def moves_shown(table):
    return [played["move"] for played in table["played"]]


def test_the_record_is_saved_after_every_move(client):
    table = client.start("fan_tan", "human", "tips", CHECKPOINT, ace_low="true")
    while not table["finished"]:
        table = client.step(table)
        assert moves_saved(client, table) == moves_shown(table)
    record = records.load_record(client.file(table["id"]))
    assert record.rules.ace_low and record.players == ("person", "tips", CHECKPOINT)
    assert list(record.chips) == table["scores"][-1]["totals"]
    assert [(game["id"], game["finished"]) for game in client.get("games")] == [(table["id"], True)]


def test_an_illegal_card_says_why_and_changes_nothing(client):
    table = client.until(client.start("fan_tan", *THREE), legal)
    card = next(card for card in table["scene"]["seats"][0]["cards"] if card not in legal(table))
    with pytest.raises(Refused, match=r"422 .*row of"):
        client.change(table, "move", move=card)
    assert client.look(table["id"])["version"] == table["version"]


def test_clicks_at_once_make_one_move(client):
    table = client.until(client.start("fan_tan", *THREE), legal)
    with ThreadPoolExecutor(4) as pool:
        clicks = [pool.submit(client.change, table, "move", move=legal(table)[0]) for _ in range(4)]
    assert sorted(str(click.exception())[:4] for click in clicks) == ["409 "] * 3 + ["None"]
    assert moves_saved(client, table) == [*moves_shown(table), legal(table)[0]]


def test_undo_goes_back_to_the_last_choice_and_is_saved(client):
    before = client.until(client.start("davoserjazz", *THREE), has_choice)
    back = client.change(client.step(before), "undo")
    assert back["scene"] == before["scene"]
    assert moves_saved(client, back) == moves_shown(before)
    with pytest.raises(Refused, match="409"):
        client.step(before)


def test_a_move_that_cannot_be_saved_is_not_made(client, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    table = client.start("fan_tan", *THREE)
    with monkeypatch.context() as patch, pytest.raises(Refused, match=r"507 .*No space"):
        patch.setattr(saving, "write_atomically", full_disk)
        client.step(table)
    assert client.look(table["id"]) == table
    assert len(client.step(table)["played"]) == 1


def test_two_servers_on_one_folder_follow_each_other(client):
    table = client.until(client.start("newmarket", *THREE), legal)
    with serving(client.folder) as other:
        further = other.step(other.look(table["id"]))
    with pytest.raises(Refused, match="409"):
        client.step(table)
    assert client.look(table["id"])["scene"] == further["scene"]


def test_of_two_servers_that_move_at_once_one_is_told_that_it_was_late(client, monkeypatch):
    def save_together(*arguments):
        both.wait(60)
        return saving.save_game(*arguments)

    table, both = client.until(client.start("fan_tan", *THREE), has_choice), threading.Barrier(2)
    monkeypatch.setattr(shelf, "save_game", save_together)
    with serving(client.folder) as other, ThreadPoolExecutor(2) as pool:
        clicks = {
            move: pool.submit(each.change, each.look(table["id"]), "move", move=move)
            for each, move in zip((client, other), legal(table), strict=False)
        }
        outcomes = {str(click.exception())[:4]: move for move, click in clicks.items()}
    assert outcomes.keys() == {"409 ", "None"}
    assert moves_saved(client, table) == [*moves_shown(table), outcomes["None"]]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"payout": "1 1 1"}, "payout must be"),
        ({"ace_lov": "true"}, "did you mean 'ace_low'"),
        ({"games": "61"}, "61 deals, and the limit in the browser is 60"),
    ],
)
def test_bad_house_rules_are_named(client, rules, cause):
    with pytest.raises(Refused, match=f"400 .*{cause}"):
        client.start("fan_tan", *THREE, **rules)
    assert client.get("games") == []


def test_the_form_has_the_house_rules_of_that_table(client):
    setting = client.post("setting", game="fan_tan", players=6, rules={"ace_low": "true"})
    fields = {field["name"]: (field["type"], field["usual"]) for field in setting["fields"]}
    assert fields["payout"] == ("tuple", "3 2 1") and fields["ace_low"] == ("bool", "false")
    assert "from the ace to the king" in setting["rules"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_is_uploaded_as_people_save_it(client, encoding):
    text = (SAMPLES / "record-v1.json").read_text("utf-8")
    name = client.upload(text.replace("\n", "\r\n").encode(encoding))
    assert records.load_record(client.file(name)) == records.record_from_json(text)


@pytest.mark.parametrize("data", [b"", b"\xff\x00\xd8", b"[" * 99, b'{"format": "other"}'])
def test_what_is_no_record_is_not_kept(client, data):
    with pytest.raises(Refused, match="400"):
        client.upload(data)
    assert list(client.folder.iterdir()) == []


def test_a_damaged_file_is_listed_and_never_deleted(client):
    name = client.start("fan_tan", *THREE)["id"]
    client.file("notes").write_text("{}")
    assert {game["id"]: "error" in game for game in client.get("games")} == {
        name: False,
        "notes": True,
    }
    with pytest.raises(Refused, match="not a kortti record"):
        client.post("games/notes/delete")
    client.post(f"games/{name}/delete")
    assert list(client.folder.iterdir()) == [client.file("notes")]


def test_an_opinion_is_that_of_the_seat_on_turn(client):
    table = client.start("fan_tan", *["pretrained"] * 4)
    table = client.until(table, lambda table: len(table["played"]) == 10)
    path = f"games/{table['id']}"
    for move in (1, 7, 8):
        position = client.post(f"{path}/position", deal=1, move=move)
        opinion = client.post(f"{path}/opinion", deal=1, move=move, player="pretrained")
        shares, seat = dict(opinion["probabilities"]), position["scene"]["seats"][position["turn"]]
        assert sorted(shares) == seat["legal"] and sum(shares.values()) == pytest.approx(1)
        assert position["next"] == moves_shown(table)[move - 1] and shares[position["next"]] > 0
        own = opinion["beliefs"][position["turn"]]
        assert [card for card, chance in enumerate(own) if chance] == seat["cards"]
    twin = client.post(f"{path}/opinion", deal=1, move=8, player=CHECKPOINT)
    assert (twin["probabilities"], twin["value"]) == (opinion["probabilities"], opinion["value"])
    assert client.post(f"{path}/opinion", deal=1, move=8, player="random")["value"] is None


def test_trying_again_makes_a_new_game_and_keeps_the_old(client):
    table = client.until(client.start("fan_tan", *["random"] * 3), is_finished)
    old, seat = client.file(table["id"]).read_bytes(), table["played"][6]["seat"]
    again = client.look(client.post(f"games/{table['id']}/retry", deal=1, move=7, seat=seat)["id"])
    assert (again["asked"], moves_shown(again)) == (seat, moves_shown(table)[:6])
    assert client.file(table["id"]).read_bytes() == old


def test_a_downloaded_deal_is_listed_as_over_and_is_tried_from_another_seat(client):
    table = client.start("newmarket", "human", "random", "tips")
    client.until(table, lambda table: table["scores"])
    name = client.upload(json.dumps(client.get(f"games/{table['id']}/record")).encode())
    assert [game["deal"] for game in client.get("games")] == [2, 2]
    again = client.post(f"games/{name}/retry", deal=1, move=1, seat=2)["id"]
    assert client.look(again)["players"] == ["tips", "random", "human"]


def test_the_first_agent_is_offered_once_it_has_been_replaced(client, monkeypatch):
    def offered():
        game = next(game for game in client.get("catalogue") if game["id"] == "fan_tan_v0")
        return dict(game["opponents"])

    monkeypatch.setattr(roster, "pretrained_path", lambda *_: "the same")
    assert "pretrained-0.1" not in offered()
    monkeypatch.setattr(roster, "pretrained_path", lambda _, name="pretrained": name)
    assert "pretrained-0.1" in offered()


def test_long_reviews_leave_the_other_games_free(client, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(reviews, "review", lambda *_, **__: release.wait())
    over = client.until(client.start("fan_tan", *THREE), is_finished)
    path = f"games/{over['id']}/review"
    try:
        for seat in range(limits.REVIEWS):
            assert client.post(path, seat=seat)["review"] is None
        with pytest.raises(Refused, match="429 2 reviews are running"):
            client.post(path, seat=2)
        assert len(client.step(client.start("fan_tan", *THREE))["played"]) == 1
        assert client.change(over, "undo")["finished"] is False
    finally:
        release.set()


def test_a_real_hand_is_followed_and_an_impossible_move_is_named(client):
    hand = "7H 8H 7S 2C 3C 4C 5C 6C 9D TD JD QD KD".split()  # noqa: SIM905
    story = {"game": "fan_tan", "players": 4, "hand": hand, "dealer": 2}
    told = client.post("story", **story, moves="7C")
    assert told["moves"] == [[3, parse_card("7C")]]
    assert told["next_moves"] == [[0, sorted(map(parse_card, ["6C", "7H", "7S"]))]]
    assert [seat["cards"] for seat in told["scene"]["seats"][1:]] == [None] * 3
    typed = story | {"hand": "7.87.KQJT9.65432", "moves": ["1. pelaaja 3: ristiseiska"]}
    assert client.post("story", **typed) == told
    with pytest.raises(Refused, match="400 '7' may be a rank"):
        client.post("story", **story, moves=["7", "C"])
    with pytest.raises(Refused, match=r"400 move 2 \(8♥\) cannot be"):
        client.post("advice", **story, moves="7C 8H")


def test_a_record_without_people_opens_to_be_watched(client):
    data = json.loads((SAMPLES / "record-v1-unfinished.json").read_text("utf-8"))
    assert "players" not in data
    table = client.look(client.upload(json.dumps(data).encode()))
    assert table["people"] == [] and table["stand_ins"] == []
    assert len(moves_saved(client, client.step(table))) == 1 + sum(
        len(deal["moves"]) for deal in data["deals"]
    )


def test_a_file_with_its_ending_in_capitals_is_played_on_in_place(client):
    client.file(client.start("fan_tan", *THREE)["id"]).rename(client.folder / "PELI.JSON")
    [listed] = client.get("games")
    table = client.step(client.look(listed["id"]))
    assert table["played"] and [file.name for file in client.folder.iterdir()] == ["PELI.JSON"]
