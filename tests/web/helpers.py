"""A server in a thread, and a client that uses it as the page does."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from urllib.parse import quote, urlsplit

from kortti import records
from kortti_app.web.addresses import listen, url_of
from kortti_app.web.evening import HOST
from kortti_app.web.links import Visitor
from kortti_app.web.server import Server
from kortti_app.web.site import Site

JSON = {"Content-Type": "application/json"}
THREE = ("human", "random", "random")
FRIENDS = ("human", "friend", "friend")


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status} {message}")


class Client:
    """One device, which has opened `link`."""

    def __init__(self, port, folder, link=None):
        self.port, self.folder, self.link, self.cookie = port, folder, link, {}
        if link:
            page, _ = self.send("GET", f"/?{urlsplit(link).query}")
            self.cookie = {"Cookie": page.headers.get("Set-Cookie", "").partition(";")[0]}

    def other(self, link=None):
        return Client(self.port, self.folder, link)

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=200))

    def send(self, method, path, body=None, headers=JSON):
        with self.connect() as connection:
            connection.request(method, path, body, self.cookie | headers)
            response = connection.getresponse()
            return response, response.read()

    def _answer(self, method, path, body=None):
        response, data = self.send(method, f"/api/{quote(path, '/?=&')}", body)
        if response.status != 200:
            raise Refused(response.status, json.loads(data)["error"])
        return json.loads(data)

    def get(self, path):
        return self._answer("GET", path)

    def post(self, path, **form):
        return self._answer("POST", path, json.dumps(form))

    def upload(self, data):
        return self._answer("POST", "uploads", json.dumps(data) if type(data) is dict else data)[
            "id"
        ]

    def start(self, game, *seats, pace="instant", **rules):
        """Once a person is asked, or all is over."""
        form = {"game": game, "players": len(seats), "seats": seats, "rules": rules, "pace": pace}
        return self.settled(self.post("games", **form)["id"])

    def invite(self, table):
        """The device of each seat: the host's, or a friend's who has opened their link."""
        links = self.get(f"games/{table['id']}/links")["links"]
        return [
            self.other(links[n]) if n in links else self
            for n in map(str, range(len(table["company"])))
        ]

    def look(self, name):
        return self.get(f"games/{name}")

    @contextmanager
    def following(self, name):
        """The states that are pushed."""

        def states():
            for line in response:
                if line.startswith(b"data: {"):
                    yield json.loads(line[6:])

        with self.connect() as connection:
            connection.request("GET", f"/api/games/{quote(name)}/events", None, self.cookie)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise Refused(response.status, json.load(response)["error"])
                yield states()

    def settled(self, name):
        if is_settled(table := self.look(name)):
            return table
        with self.following(name) as states:
            return next(filter(is_settled, states))

    def change(self, table, verb, /, **form):
        self.post(f"games/{table['id']}/{verb}", version=table["version"], **form)
        return self.settled(table["id"])

    def step(self, table, devices=None):
        """The person who is awaited plays their highest move."""
        if table["between"]:
            self.post(f"games/{table['id']}/next")
            return self.settled(table["id"])
        device = devices[table["asked"]] if devices else self
        if device is not self:
            device.post(f"games/{table['id']}/next")
            table = device.look(table["id"])
        if table["viewer"] is None:
            table = device.change(table, "show")
        device.post(f"games/{table['id']}/move", version=table["version"], move=legal(table)[-1])
        return self.settled(table["id"])

    def until(self, table, is_reached, devices=None):
        while not is_reached(table):
            table = self.step(table, devices)
        return table

    def file(self, table):
        return self.folder / f"{table['record'] if type(table) is dict else table}.json"

    def record(self, table):
        return records.load_record(self.file(table))

    def moves_saved(self, table):
        return [move for deal in self.record(table).deals for move in deal.moves]

    def data(self, table):
        return json.loads(self.file(table).read_text("utf-8"))


def legal(table):
    return [] if table["viewer"] is None else table["scene"]["seats"][table["viewer"]]["legal"]


def has_choice(table):
    return len(legal(table)) > 1


def is_finished(table):
    return table["finished"]


def is_settled(table):
    return table["asked"] is not None or table["finished"] or table["between"] or table["trouble"]


def moves_shown(table):
    return [played["move"] for played in table["played"]]


def hands_in(table):
    return [seat for seat, shown in enumerate(table["scene"]["seats"]) if shown["cards"]]


@contextmanager
def serving(folder, runs=(), host="127.0.0.1", public_url=None, new_links=False):
    """It always listens on the loopback address. `host` is only what its guards are told."""
    folder.mkdir(exist_ok=True)
    listener = listen("127.0.0.1", 0)
    port = listener.getsockname()[1]
    site = Site(folder, public_url or url_of("127.0.0.1", port), runs, new_links=new_links)
    server = Server(site, host)
    threading.Thread(target=server.run, args=[[listener]]).start()
    try:
        yield Client(port, folder, site.links.link(Visitor(HOST)))
    finally:
        # It closes its socket within a fifth of a second, which no test need wait for.
        server.should_exit = server.force_exit = True
