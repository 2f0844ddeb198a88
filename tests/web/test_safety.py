"""Whom the server answers, what a request can reach, and how much it takes on."""

import json
import re
import shutil
import socket
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import kortti_app.web
from kortti_app.web import limits, real_hands
from web.helpers import FRIENDS, JSON, THREE, Refused, serving

NEW_GAME = json.dumps({"game": "fan_tan", "players": 3, "seats": THREE})
REAL_HAND = {"game": "fan_tan", "players": 4, "hand": [], "dealer": 0}


@pytest.mark.parametrize(
    "headers",
    [
        JSON | {"Host": "cards.example"},
        JSON | {"Host": "127.0.0.1.cards.example"},
        JSON | {"Host": "cards.example", "Origin": "http://cards.example"},
        JSON | {"Host": "192.0.2.1"},
        JSON | {"Origin": "http://cards.example"},
        JSON | {"Origin": "http://127.0.0.1:1"},
        JSON | {"Origin": "null"},
        JSON | {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain; application/json"},
        {},
    ],
)
def test_other_pages_and_names_cannot_drive_it(client, headers):
    assert client.send("POST", "/api/games", NEW_GAME, headers)[0].status == 403
    assert client.get("games") == []


def test_its_own_page_can_and_a_link_only_opens_the_page(client):
    own = {"Host": f"localhost:{client.port}", "Origin": f"http://localhost:{client.port}"}
    assert client.send("POST", "/api/games", NEW_GAME, JSON | own)[0].status == 200
    foreign = {"Sec-Fetch-Site": "cross-site"}
    page, _ = client.send("GET", "/", headers=foreign)
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert client.send("GET", "/api/games", headers=foreign)[0].status == 403
    assert client.send("GET", "/", headers={"Host": "cards.example"})[0].status == 403


def test_a_server_for_the_network_answers_to_addresses_but_not_to_names(tmp_path):
    with serving(tmp_path, host="0.0.0.0") as client:
        hosts = {"192.0.2.1:80": 200, "[2001:db8::1]": 200, "cards.example": 403}
        assert {h: client.send("GET", "/", headers={"Host": h})[0].status for h in hosts} == hosts


def test_the_page_writes_no_markup_and_loads_nothing_from_elsewhere():
    files = list(Path(kortti_app.web.__file__).parent.glob("static/**/*.*"))
    assert len(files) > 10
    for file in files:
        text = file.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|https?:|eval\(", text), file


@pytest.fixture
def outside(tmp_path, runs):
    """Specs that the command line takes. The code among them leaves a file when it is imported."""
    code, ran = tmp_path / "own.py", tmp_path / "ran"
    code.write_text(f"open({str(ran)!r}, 'w').close()\nplay = print\n")
    checkpoint = shutil.copy(next(runs.rglob("best.*")), tmp_path / "private.safetensors")
    (runs / "file.safetensors").symlink_to(checkpoint)
    (runs / "folder").symlink_to(tmp_path)
    paths = ["runs/../private", "runs/file", "runs/folder/private", str(checkpoint)]
    yield [f"{code}:play", "os:getcwd", f"think:8:{checkpoint}", *paths]
    assert not ran.exists()


def test_a_request_names_only_the_players_on_offer(client, outside):
    offered = next(game for game in client.get("catalogue") if game["id"] == "fan_tan_v0")
    assert offered["checkpoints"] == ["runs/yö <b>/best"]
    watched = client.start("fan_tan", *["random"] * 3)["id"]
    for spec in [*outside, "search:100000"]:
        with pytest.raises(Refused, match="400 a player must be one of those that are offered"):
            client.start("fan_tan", "human", spec, spec)
        with pytest.raises(Refused, match="400 a player must be"):
            client.post(f"games/{watched}/opinion", deal=1, move=1, player=spec)
    with pytest.raises(Refused, match="400 a player must be"):  # A file may have that name.
        client.post(f"games/{watched}/opinion", deal=1, move=1, player="human")


def test_the_labels_of_a_record_choose_no_file_no_code_and_no_long_search(client, outside):
    data = client.data(client.start("fan_tan", *THREE))
    for spec in outside:
        labels = ["person", spec, "search:2000"]
        table = client.look(client.upload(data | {"players": labels}))
        assert [seat["agent"] for seat in table["company"]] == [None, "pretrained", "search"]


def test_no_file_outside_the_folders_is_reached(client, tmp_path):
    shutil.copy(client.file(client.start("fan_tan", *["random"] * 3)["id"]), tmp_path / "out.json")
    client.file("link").symlink_to(tmp_path / "out.json")
    assert len(client.get("games")) == 1
    for name in ("link", ".kortti", "../out", "..%2Fout", "..%5Cout", "%00", str(tmp_path / "out")):
        assert client.send("GET", f"/api/games/{name}/record")[0].status == 404
        assert client.send("POST", f"/api/games/{name}/delete", "{}")[0].status == 404
    for path in ("../site.py", "%2e%2e/site.py", str(tmp_path / "out.json")):
        assert client.send("GET", f"/static/{path}")[0].status == 404


def test_too_much_is_refused_unread(client):
    for path, most in (("uploads", limits.RECORD_BYTES), ("games", limits.REQUEST_BYTES)):
        promised = JSON | {"Content-Length": str(most + 1)}
        response, text = client.send("POST", f"/api/{path}", headers=promised)
        assert response.status == 413 and f"{most:,} bytes" in text.decode()
    unannounced = iter([b" " * (limits.REQUEST_BYTES + 1)])
    assert client.send("POST", "/api/games", unannounced)[0].status == 413


@pytest.mark.parametrize("body", ["", "[]", "{", '{"seat": true}', '{"seat": 7}', '{"seed": 1}'])
def test_a_malformed_request_gets_a_message(client, body):
    response, text = client.send("POST", "/api/games/any/withdraw", body)
    assert response.status == 400 and json.loads(text)["error"]


def test_open_games_are_limited_and_none_is_lost(client, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_GAMES", 2)
    first, second = (client.start("fan_tan", "human", "human", "human") for _ in range(2))
    with client.following(first["id"]) as one, client.following(second["id"]) as other:
        assert next(one) and next(other)
        with pytest.raises(Refused, match="429 2 games are going on"):
            client.start("fan_tan", *THREE)
    while client.look(first["id"])["company"][0]["devices"]:
        time.sleep(0.01)
    client.start("fan_tan", *THREE)
    assert [client.look(each["id"])["scene"] for each in (first, second)] == [
        first["scene"],
        second["scene"],
    ]


def test_the_devices_of_a_link_are_limited(client, monkeypatch):
    monkeypatch.setattr(limits, "DEVICES", 1)
    _, friend, other = client.invite(table := client.start("fan_tan", *FRIENDS))
    with ExitStack() as held:
        for device in (friend, other):
            held.enter_context(device.following(table["id"]))
        with pytest.raises(Refused, match="429 this link is open 1 times"):
            held.enter_context(friend.following(table["id"]))


def test_connections_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 8)
    with serving(tmp_path) as client, ExitStack() as held:
        for _ in range(8):
            held.enter_context(socket.create_connection(("127.0.0.1", client.port)))
        assert client.send("GET", "/api/me")[0].status == 503


def test_a_flood_of_requests_is_refused_and_leaves_the_others_free(client, monkeypatch):
    friend = client.invite(client.start("fan_tan", *FRIENDS))[1]
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 9)
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 0.1)
    for device, usual in ((friend, 200), (client.other(), 401)):
        statuses = [device.send("GET", "/api/me")[0].status for _ in range(11)]
        assert statuses[:8] == [usual] * 8 and statuses[-1] == 429
    assert client.get("me")["is_host"]


def test_thinking_is_limited_and_stops_when_nobody_waits_for_it(client, monkeypatch):
    begun = threading.Barrier(limits.THINKERS + 1, timeout=60)

    def think(_form, should_stop):
        begun.wait()
        while not should_stop():
            time.sleep(0.01)
        begun.wait()

    monkeypatch.setattr(real_hands, "advice_json", think)
    with ExitStack() as held:
        for _ in range(limits.THINKERS):
            connection = held.enter_context(client.connect())
            connection.request("POST", "/api/advice", json.dumps(REAL_HAND), client.cookie | JSON)
        begun.wait()
        with pytest.raises(Refused, match="429 4 positions are being worked out"):
            client.post("advice", **REAL_HAND)
        assert client.step(client.start("fan_tan", *THREE))["played"]
    begun.wait()
    with pytest.raises(Refused, match="400 effort"):
        client.post("games/any/review", seat=0, effort=limits.EFFORT + 1)
