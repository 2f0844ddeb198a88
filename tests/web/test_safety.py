"""What the server keeps to itself, whom it answers, and how much it takes on."""

import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kortti_app.web
from kortti import records
from kortti_app.web import limits, real_hands
from web.helpers import JSON, Refused, legal, serving

THREE = ("human", "random", "random")
NEW_GAME = json.dumps({"game": "fan_tan", "players": 3, "seats": THREE})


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


def with_other_hidden_cards(client, table):
    """The same game, in which the two opponents have swapped a card that is not yet played."""
    data = json.loads(client.file(table["id"]).read_text("utf-8"))
    deal = data["deals"][-1]
    _, left, right = deal["hands"]
    for one in (card for card in left if card not in deal["moves"]):
        for other in (card for card in right if card not in deal["moves"]):
            swap = {one: other, other: one}
            hands = [[swap.get(card, card) for card in hand] for hand in deal["hands"]]
            twin = data | {"seed": 1, "deals": [*data["deals"][:-1], deal | {"hands": hands}]}
            try:
                yield client.look(client.upload(json.dumps(twin).encode()))
            except Refused:  # The moves so far rule that deal out.
                continue


@pytest.mark.parametrize("game", ["davoserjazz", "fan_tan", "newmarket"])
def test_what_a_player_is_sent_does_not_depend_on_hidden_cards(client, game):
    table = client.until(client.start(game, *THREE), lambda table: len(table["played"]) == 5)
    twin = next(with_other_hidden_cards(client, table))
    own = {"id": None, "version": None}
    assert twin | own == table | own


def test_the_turn_does_not_tell_who_holds_the_next_card_of_a_run(client):
    def run_in_which(holder):
        low = [f"{rank}{suit}" for suit in "CDHS" for rank in "23456789TJQKA"][:45]
        hands = [[low[0], *low[3:17]], [low[holder], *low[17:31]], [low[3 - holder], *low[31:]]]
        record = {"format": "kortti-record", "version": 1, "game": "newmarket", "dealer": 2}
        record |= {"rules": {"num_players": 3}, "players": THREE}
        record |= {"deals": [{"hands": hands, "moves": ["2C"]}]}
        return client.look(client.upload(json.dumps(record).encode()))

    first, second = run_in_which(1), run_in_which(2)
    assert first["scene"] == second["scene"] and first["asked"] is second["asked"] is None
    assert [client.step(table)["played"][-1]["seat"] for table in (first, second)] == [1, 2]


def test_only_the_deals_that_are_over_can_be_looked_into(client):
    table = client.start("newmarket", *THREE)
    path, moment = f"games/{table['id']}", {"deal": 1, "move": 1}
    looks = {"position": {}, "opinion": {"player": "random"}, "retry": {"seat": 1}}
    for verb, form in [*((v, moment | f) for v, f in looks.items()), ("review", {"seat": 1})]:
        with pytest.raises(Refused, match="hidden until the first deal is over"):
            client.post(f"{path}/{verb}", **form)
    with pytest.raises(Refused, match="hidden"):
        client.get(f"{path}/record")

    client.until(table, lambda table: table["scores"])
    given = records.record_from_json(json.dumps(client.get(f"{path}/record")))
    kept = records.load_record(client.file(table["id"]))
    assert (given.deals, given.seed, given.later_hands) == (kept.deals[:1], None, ())
    for verb, form in looks.items():
        with pytest.raises(Refused, match="deal must be"):
            client.post(f"{path}/{verb}", deal=2, move=1, **form)
    branch = client.post(f"{path}/retry", **moment, seat=1)["id"]
    branch = records.load_record(client.file(branch))
    assert branch.seed != kept.seed and kept.deals[1].hands not in branch.later_hands


def test_among_people_a_hand_goes_only_to_the_one_on_turn_who_asks(client):
    table = client.start("davoserjazz", "human", "human", "human")
    turn, other = table["asked"], (table["asked"] + 1) % 3

    def hands(table):
        return [seat for seat, shown in enumerate(table["scene"]["seats"]) if shown["cards"]]

    assert hands(table) == hands(client.look(table["id"], other)) == []
    with pytest.raises(Refused, match="422 It is not your turn"):
        client.change(table, "move", seat=other, move=0)
    with pytest.raises(Refused, match="no hint"):
        client.change(table, "hint", seat=other)
    table = client.look(table["id"], turn)
    assert hands(table) == [turn]
    table = client.change(table, "move", move=legal(table)[0])
    assert hands(table) == hands(client.change(table, "undo", seat=turn)) == []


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
    data = json.loads(client.file(client.start("fan_tan", *THREE)["id"]).read_text("utf-8"))
    for spec in outside:
        labels = ["person", spec, "search:2000"]
        table = client.look(client.upload(json.dumps(data | {"players": labels}).encode()))
        assert (table["players"], table["stand_ins"]) == (["human", "pretrained", "search"], [1])


def test_no_file_outside_the_folders_is_reached(client, tmp_path):
    shutil.copy(client.file(client.start("fan_tan", *["random"] * 3)["id"]), tmp_path / "out.json")
    client.file("link").symlink_to(tmp_path / "out.json")
    assert len(client.get("games")) == 1
    for name in ("link", "../out", "..%2Fout", "..%5Cout", "%00", str(tmp_path / "out")):
        assert client.send("GET", f"/api/games/{name}/record")[0].status == 404
        assert client.send("POST", f"/api/games/{name}/delete", "{}")[0].status == 404
    for path in ("../api.py", "%2e%2e/api.py", str(tmp_path / "out.json")):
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
    response, text = client.send("POST", "/api/games/any", body)
    assert response.status == 400 and json.loads(text)["error"]


def test_open_and_saved_games_are_limited_and_none_is_lost(client, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_GAMES", 2)
    monkeypatch.setattr(limits, "SAVED_GAMES", 3)
    first = client.step(client.start("fan_tan", *THREE))
    client.start("fan_tan", *THREE)
    with pytest.raises(Refused, match="429 2 games are in use"):
        client.start("fan_tan", *THREE)
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
    client.start("fan_tan", *THREE)
    assert client.look(first["id"])["scene"] == first["scene"]
    with pytest.raises(Refused, match="429 the limit of 3 saved games"):
        client.start("fan_tan", *THREE)


def test_thinking_is_limited(client, monkeypatch):
    begun, release = threading.Barrier(limits.THINKERS + 1, timeout=60), threading.Event()
    monkeypatch.setattr(real_hands, "advice_json", lambda _: [begun.wait(), release.wait()])
    form = {"game": "fan_tan", "players": 4, "hand": []}
    with ThreadPoolExecutor(limits.THINKERS) as pool:
        for _ in range(limits.THINKERS):
            pool.submit(client.post, "advice", **form)
        try:
            begun.wait()
            with pytest.raises(Refused, match="429 4 positions are being worked out"):
                client.post("advice", **form)
        finally:
            release.set()
    with pytest.raises(Refused, match="400 effort"):
        client.post("games/any/review", seat=0, effort=limits.EFFORT + 1)
