"""`kortti serve` as a process."""

import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest

from forks import KORTTI, Fork
from kortti import KorttiError
from kortti_app.cli.serve import serve
from kortti_app.web import addresses, server
from web.helpers import JSON, THREE, Client, is_finished

SLOW = """
import time
from kortti_app.web import site
def slow(*_):
    open("begun", "w").close()
    time.sleep(600)
site.usual_opponent = slow
"""
SLOW_GAMES = """
import time
from importlib.metadata import EntryPoint
def slowly(entry, load=EntryPoint.load):
    time.sleep(0.3 * entry.name.startswith("spades"))
    return load(entry)
EntryPoint.load = slowly
"""


def wait_for(condition):
    for _ in range(20_000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise TimeoutError


@contextmanager
def process_serving(folder, before=""):
    code = f"import sys; sys.stdout = open('out', 'w')\n{before}\n{KORTTI}"
    (out := folder.parent / "out").touch()
    fork = Fork(code, "serve", "--port=0", "--no-browser", "--games", folder, cwd=folder.parent)
    try:
        link = wait_for(lambda: re.search(r"http://\S+:(\d+)/\S+", out.read_text()))
        yield fork, Client(int(link[1]), folder, link[0])
    finally:
        fork.process.kill()


def test_it_listens_on_loopback_and_loses_nothing_when_killed(client):
    with process_serving(client.folder) as (fork, killed):
        sockets = psutil.Process(fork.process.pid).net_connections("inet")
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        table = killed.step(killed.start("davoserjazz", *THREE))
    after = client.other(killed.link).look(table["id"])
    assert (after["scene"], after["version"]) == (table["scene"], table["version"])


def test_a_review_is_made_in_another_process_which_ends_with_the_server(client):
    over = client.until(client.start("kuhn_poker", "human", "random"), is_finished)
    path = f"games/{over['id']}/review"
    with process_serving(client.folder) as (fork, served):
        assert served.post(path, seat=0, effort=0.05) == client.post(path, seat=0, effort=0.05)
        (worker,) = psutil.Process(fork.process.pid).children()
    with suppress(psutil.NoSuchProcess):
        wait_for(lambda: worker.status() == psutil.STATUS_ZOMBIE)


def test_first_requests_that_come_at_once_all_find_their_game(tmp_path):
    with process_serving(tmp_path / "games", SLOW_GAMES) as (_, served), ThreadPoolExecutor() as at:
        asked = [at.submit(served.post, "setting", game="spades", players=4) for _ in range(3)]
        assert all("Spades" in each.result()["rules"] for each in asked)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
def test_ctrl_c_during_a_slow_request_stops_it_quietly(client):
    name = client.start("fan_tan", *THREE)["id"]
    with (
        process_serving(client.folder, SLOW) as (fork, own),
        own.following(name),
        own.connect() as slow,
    ):
        slow.request("GET", "/api/catalogue", None, own.cookie | JSON)
        wait_for((client.folder.parent / "begun").exists)
        psutil.Process(fork.process.pid).send_signal(signal.SIGINT)
        assert slow.getresponse().status == 503
        assert fork.wait() == (130, "", "")


def test_a_connection_sends_without_delay():
    with (
        addresses.listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.fixture
def start(monkeypatch, capsys, tmp_path):
    """Runs the command up to where it would serve. Whatever it asks for, it gets the loopback."""

    def run(**flags):
        def listen(host, port):
            asked.append(host)
            return socket.create_server(("127.0.0.1", 0))

        def stop(self, _sockets):
            raise SystemExit(self)

        asked = []
        monkeypatch.setattr(addresses, "listen", listen)
        monkeypatch.setattr(server.Server, "run", stop)
        monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
        monkeypatch.setattr("gc.freeze", lambda: None)
        with pytest.raises(SystemExit) as stopped:
            serve(games=tmp_path, **{"no_browser": True} | flags)
        return asked[0], capsys.readouterr().out, stopped.value.code._site.links

    return run


def test_share_listens_on_the_network_and_gives_friends_that_address(start, monkeypatch):
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.2", "wlan0": "192.168.1.7"}
    cards = {
        name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in found.items()
    }
    states = {name: SimpleNamespace(isup=name != "eth0") for name in found}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: cards)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    host, out, links = start(share=True)
    assert (
        host == "0.0.0.0"
        and links.base.startswith("http://192.168.1.7:")
        and "not encrypted" in out
    )
    assert re.search(r"http://\S+", out)[0].startswith("http://127.0.0.1:")
    assert start(share=True, host="10.0.0.2")[0] == "10.0.0.2"
    assert "encrypted" not in start()[1]


def test_the_first_address_is_the_public_one(start):
    assert start(public_url="https://cards.example/a")[1].startswith(
        "The table is at https://cards.example/a/?token="
    )
    for url in ("", "cards.example", "ftp://a", "http://a/?b", "http://a:x/"):
        with pytest.raises(KorttiError, match="--public-url takes an address"):
            start(public_url=url)


def test_the_browser_is_opened_with_a_link_that_works_once(start, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    links = start(no_browser=False)[2]
    token = wait_for(lambda: opened)[0].partition("?token=")[2]
    assert links.admit(token).party == -1 and links.admit(token) is None


def test_a_busy_port_is_named(client):
    with pytest.raises(KorttiError, match=f"port {client.port} is in use.*--port"):
        serve(port=client.port, no_browser=True, games=client.folder)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(KorttiError, match=r"needs uvicorn.*\[web\]"):
        serve()


def test_a_network_that_cannot_be_loaded_is_named_at_the_start(tmp_path):
    with pytest.raises(KorttiError, match=r"cannot read .*none\.py"):
        serve(port=0, no_browser=True, games=tmp_path, network=[f"{tmp_path}/none.py:Net"])


def test_folders_that_cannot_be_used_are_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KorttiError, match=r"cannot save games in .*file.*--games"):
        serve(port=0, no_browser=True, games=tmp_path / "file")
    with pytest.raises(KorttiError, match="--runs: there is no folder"):
        serve(port=0, no_browser=True, games=tmp_path, runs=[tmp_path / "none"])
