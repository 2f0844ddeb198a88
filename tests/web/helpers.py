"""A server in a thread, and a client that uses it as the page does."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from urllib.parse import quote

from kortti_app.web.api import Api
from kortti_app.web.server import listen, web_server

JSON = {"Content-Type": "application/json"}


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status} {message}")


class Client:
    def __init__(self, port, folder):
        self.port, self.folder, self.address = port, folder, f"http://127.0.0.1:{port}/"

    def send(self, method, path, body=None, headers=JSON):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=200)) as link:
            link.request(method, path, body, headers)
            response = link.getresponse()
            return response, response.read()

    def _answer(self, method, path, body=None):
        response, data = self.send(method, f"/api/{quote(path)}", body)
        if response.status != 200:
            raise Refused(response.status, json.loads(data)["error"])
        return json.loads(data)

    def get(self, path):
        return self._answer("GET", path)

    def post(self, path, **form):
        return self._answer("POST", path, json.dumps(form))

    def upload(self, data):
        return self._answer("POST", "uploads", data)["id"]

    def start(self, game, *seats, **rules):
        name = self.post("games", game=game, players=len(seats), seats=seats, rules=rules)["id"]
        return self.look(name)

    def look(self, name, seat=None):
        return self.post(f"games/{name}", seat=seat)

    def change(self, table, verb, **form):
        form = {"version": table["version"], "seat": table["viewer"]} | form
        return self.post(f"games/{table['id']}/{verb}", **form)

    def step(self, table):
        """One move by whoever is due. A person plays their highest card."""
        if table["asked"] is None:
            return self.change(table, "advance")
        if table["viewer"] is None:
            table = self.look(table["id"], table["asked"])
        return self.change(table, "move", move=legal(table)[-1])

    def until(self, table, is_reached):
        while not is_reached(table):
            table = self.step(table)
        return table

    def file(self, name):
        return self.folder / f"{name}.json"


def legal(table):
    return [] if table["viewer"] is None else table["scene"]["seats"][table["viewer"]]["legal"]


def has_choice(table):
    return len(legal(table)) > 1


def is_finished(table):
    return table["finished"]


@contextmanager
def serving(folder, runs=(), host="127.0.0.1"):
    """It always listens on the loopback address. `host` is only what its guards are told."""
    folder.mkdir(exist_ok=True)
    server = web_server(Api(folder, runs), host)
    listener = listen("127.0.0.1", 0)
    threading.Thread(target=server.run, args=[[listener]]).start()
    try:
        yield Client(listener.getsockname()[1], folder)
    finally:
        # It closes its socket within a fifth of a second, which no test need wait for.
        server.should_exit = server.force_exit = True
