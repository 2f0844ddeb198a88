"""Who gets in, and what each link opens."""

import json
import re
from urllib.parse import urlsplit

import pytest
import segno

from kortti_app.web.site import Site
from web.helpers import FRIENDS, JSON, Refused, hands_in, is_finished, serving

PUBLIC = "https://cards.example/user/aino/"


@pytest.fixture
def offers(tmp_path):
    site = Site(tmp_path, "http://127.0.0.1/")
    return site.for_friends, site.for_the_host


def status_of(device, offer, name):
    body = "{}" if offer.method == "POST" else None
    return device.send(offer.method, f"/api/{offer.path.format(name=name)}", body)[0].status


def test_without_a_link_nothing_is_answered(client, offers):
    name = client.start("fan_tan", *FRIENDS)["id"]
    forged = client.other()
    forged.cookie = {"Cookie": client.cookie["Cookie"][:-4] + "0000"}
    for stranger in (
        client.other(),
        forged,
        client.other(f"{client.link}0"),
        client.other("?token=%C3%A4.1.x"),
    ):
        assert {status_of(stranger, offer, name) for kind in offers for offer in kind} == {401}
    assert client.other().send("GET", "/?token=wrong")[0].status == 403
    assert client.file(name).exists()


def test_a_link_sets_a_cookie_that_no_script_reads(client):
    page, _ = client.other().send("GET", f"/?{urlsplit(client.link).query}")
    assert page.status == 200 and re.search("HttpOnly.*SameSite=lax", page.headers["Set-Cookie"])


def test_a_friends_link_opens_one_seat_of_one_game(client, offers):
    started = client.post("games", game="fan_tan", players=3, seats=FRIENDS)
    name, other = started["id"], client.start("fan_tan", *FRIENDS)["id"]
    assert started["links"].keys() == {"1", "2"}
    friend = client.other(started["links"]["2"])
    assert (hands_in(friend.look(name)), hands_in(client.look(name))) == ([2], [0])
    for_friends, for_the_host = offers
    assert {status_of(friend, offer, name) for offer in for_the_host} == {403}
    for elsewhere in (other, "none", f"{name}~2", f"{name}.json"):
        assert {status_of(friend, offer, elsewhere) for offer in for_friends} == {403}
    for swapped in (
        started["links"]["2"].replace(".2.", ".1."),
        started["links"]["2"].replace(name, other),
    ):
        with pytest.raises(Refused, match="401"):
            client.other(swapped).get("me")
    with pytest.raises(Refused, match="403 that seat is not yours"):
        friend.post(f"games/{name}/name", name="Bo", seat=1)


def test_the_host_sees_no_friends_hand_until_the_game_is_over(client):
    table = client.start("newmarket", *FRIENDS)
    devices, path = client.invite(table), f"games/{table['id']}"
    table = client.until(table, lambda table: table["between"], devices)
    assert set(hands_in(table)) <= {0} and table["scene"]["set_aside"] == []
    both = client.other(devices[1].link)
    both.cookie["Cookie"] += f"; {client.cookie['Cookie']}"
    assert both.look(table["id"])["own"] == [0]

    moment = {"deal": 1, "move": 1}
    for seat, device in enumerate(devices):
        assert hands_in(device.post(f"{path}/position", **moment, seat=seat)) == [seat]
        for other in (None, (seat + 1) % 3):
            with pytest.raises(Refused, match="403 you may look only at your own hand"):
                device.post(f"{path}/position", **moment, seat=other)
        with pytest.raises(Refused, match="403"):
            device.post(f"{path}/review", seat=(seat + 1) % 3)
    for verb, form in (("opinion", {"player": "random"}), ("retry", {"seat": 0})):
        with pytest.raises(Refused, match="403"):
            client.post(f"{path}/{verb}", **moment, **form)
    for whole in ("true", "false"):
        with pytest.raises(Refused, match="403 the cards of a game with friends stay hidden"):
            client.get(f"{path}/record?whole={whole}")


def test_when_it_is_over_the_host_has_the_record_and_a_friend_a_review(client):
    table = client.start("leduc_poker", "friend", "friend")
    devices, path = client.invite(table), f"games/{table['id']}"
    table = client.until(table, is_finished, devices)
    assert client.get(f"{path}/record?whole=true") == client.data(table)
    assert devices[1].post(f"{path}/review", seat=1, effort=0.05)["complete"]
    with pytest.raises(Refused, match="403"):
        devices[1].post(f"{path}/position", deal=1, move=1)


def test_links_outlive_the_server_are_stored_nowhere_and_can_be_withdrawn(client, capfd):
    name = (table := client.start("fan_tan", *FRIENDS))["id"]
    _, first, second = client.invite(table)
    with serving(client.folder) as restarted:
        assert restarted.other(client.link).get("me")["is_host"]
        assert restarted.other(first.link).look(name)["own"] == [1]

    with first.following(name) as states:
        links = client.post(f"games/{name}/withdraw", seat=1)["links"]
        assert len(list(states)) <= 1  # It ends.
    with pytest.raises(Refused, match="401"):
        first.look(name)
    assert links["2"] == second.link and client.other(links["1"]).look(name)["own"] == [1]

    files = [file for file in client.folder.rglob("*") if file.is_file()]
    written = b"".join(file.read_bytes() for file in files) + "".join(capfd.readouterr()).encode()
    for link in (client.link, first.link, *links.values()):
        assert link[-20:].encode() not in written
    with serving(client.folder, new_links=True) as renewed:
        for link in (client.link, second.link):
            with pytest.raises(Refused, match="401"):
                renewed.other(link).get("me")


def test_a_damaged_seating_opens_no_hand_and_its_game_can_be_deleted(client):
    name = client.start("fan_tan", *FRIENDS)["id"]
    (seating,) = client.folder.glob(".kortti/*.table")
    seating.write_text("{")
    for path in (f"games/{name}", f"games/{name}/record?whole=true"):
        with pytest.raises(Refused, match="400 the seating of this game is damaged"):
            client.get(path)
    client.post(f"games/{name}/delete")
    assert client.get("games") == [] and not seating.exists()


def test_the_qr_code_is_of_the_link(client):
    friend = client.invite(table := client.start("fan_tan", *FRIENDS))[2]
    response, picture = client.send("GET", f"/api/games/{table['id']}/qr?seat=2")
    strokes = re.findall(r' d="[^"]+"', segno.make_qr(friend.link).svg_inline())
    assert response.headers["Content-Type"] == "image/svg+xml" and strokes[-1] in picture.decode()


@pytest.mark.parametrize("prefix", ["/user/aino", ""], ids=["path kept", "path taken off"])
def test_it_is_reached_through_a_proxy(tmp_path, prefix):
    proxied = JSON | {"Host": "cards.example", "Origin": "https://cards.example"}
    with serving(tmp_path, public_url=PUBLIC) as client:
        page, _ = client.other().send(
            "GET", f"{prefix}/?{urlsplit(client.link).query}", headers=proxied
        )
        assert re.search("Path=/user/aino/;.*Secure", page.headers["Set-Cookie"])
        assert client.send("GET", f"{prefix}/static/js/main.js", headers=proxied)[0].status == 200
        form = json.dumps({"game": "fan_tan", "players": 3, "seats": FRIENDS})
        _, answer = client.send("POST", f"{prefix}/api/games", form, proxied)
        assert json.loads(answer)["links"]["1"].startswith(f"{PUBLIC}?token=")
        moved, _ = client.send("GET", "/user/aino?token=x", headers=proxied)
        assert moved.headers["Location"] == "/user/aino/?token=x"
        foreign = proxied | {"Origin": "https://other.example"}
        assert client.send("POST", f"{prefix}/api/games", form, foreign)[0].status == 403
