"""`kortti serve` as a process, and devices that use it as the page does."""

import http.client
import json
import multiprocessing
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kortti_app.cli import main

NO_ANSWER = (OSError, http.client.HTTPException)
_IDLE_SECONDS = 4  # The server closes a connection after five.


def _serve(folder: Path, port: int) -> None:
    sys.stdout = (folder / "output").open("w")
    sys.argv[1:] = ["serve", "--no-browser", f"--port={port}", f"--games={folder}"]
    main()


class ServerProcess:
    """It is forked from a process that has done the imports, which saves seconds at each start."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._context = folder, multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["kortti_app.web.server", "benchmarks.table.devices"])
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]

    def start(self) -> str:
        """The host's link."""
        (output := self.folder / "output").write_text("")
        self._process = self._context.Process(target=_serve, args=(self.folder, self._port))
        self._process.start()
        while "Ctrl-C" not in (text := output.read_text()):
            if not self._process.is_alive():
                raise RuntimeError("the server did not start")
            time.sleep(0.01)
        return next(word for word in text.split() if word.startswith("http"))

    def close(self) -> None:
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


class Device:
    def __init__(self, link: str) -> None:
        self._address, self._headers = urlsplit(link), {"Content-Type": "application/json"}
        with self._connect() as connection:
            connection.request("GET", f"/?{self._address.query}")
            cookie = connection.getresponse().headers["Set-Cookie"]
        self._headers["Cookie"] = cookie.partition(";")[0]
        self._kept, self._used, self._lock = connection, 0.0, threading.Lock()

    def _connect(self) -> closing[http.client.HTTPConnection]:
        return closing(http.client.HTTPConnection(self._address.netloc, timeout=300))

    def post(self, path: str, **form: Any) -> tuple[int, Any]:
        """On a connection that is kept for as long as it is in use, as a browser's is."""
        with self._lock:
            if time.monotonic() - self._used > _IDLE_SECONDS:
                self._kept.close()
            self._used = 0.0
            self._kept.request("POST", f"/api/{path}", json.dumps(form).encode(), self._headers)
            response = self._kept.getresponse()
            answer, self._used = json.load(response), time.monotonic()
            return response.status, answer

    def states(self, name: str) -> Iterator[dict[str, Any]]:
        with self._connect() as connection:
            connection.request("GET", f"/api/games/{name}/events", None, self._headers)
            for line in connection.getresponse():
                if line.startswith(b"data: {") and line.endswith(b"\n"):
                    yield json.loads(line[6:])

    def open_table(self, game: str, seats: list[str], **more: Any) -> tuple[str, list["Device"]]:
        status, table = self.post("games", game=game, players=len(seats), seats=seats, **more)
        if status != 200:
            raise RuntimeError(table["error"])
        return table["id"], [Device(link) for link in table["links"].values()]


def legal_moves(state: dict[str, Any]) -> list[int]:
    return state["scene"]["seats"][state["viewer"]]["legal"]


def place_of(state: dict[str, Any]) -> tuple[str, int, int]:
    """The record, the deal, and how many of its moves have been made."""
    return state["record"], state["deal"], len(state["played"])
