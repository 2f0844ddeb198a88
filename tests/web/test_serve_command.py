"""`kortti serve` as a process."""

import re
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from kortti import KorttiError
from kortti_app.cli.serve import serve
from web.helpers import Client, has_choice


@contextmanager
def process_serving(folder):
    command = [sys.executable, "-c", "from kortti_app.cli import main; main()", "serve"]
    command += ["--port", "0", "--no-browser", "--games", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder.parent) as process:
        try:
            yield process, Client(int(re.search(r":(\d+)/", process.stdout.readline())[1]), folder)
        finally:
            process.kill()


def test_it_listens_on_loopback_and_loses_nothing_when_killed(client):
    with process_serving(client.folder) as (process, killed):
        sockets = psutil.Process(process.pid).net_connections("inet")
        assert [each.laddr.ip for each in sockets] == ["127.0.0.1"]
        table = killed.start("davoserjazz", "human", "random", "random")
        table = killed.until(killed.step(killed.until(table, has_choice)), has_choice)
    assert client.look(table["id"]) | {"version": None} == table | {"version": None}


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
