"""Starts `kortti serve` with the given program, fetches the page's files and makes a move."""

import json
import re
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import ProxyHandler, Request, build_opener

opener = build_opener(ProxyHandler({}))


def post(address, **form):
    request = Request(address, json.dumps(form).encode(), {"Content-Type": "application/json"})
    return json.load(opener.open(request))


def fetch_with_parts(address, fetched):
    fetched.add(address)
    text = opener.open(address).read().decode()
    for link in re.findall(r'"([\w./]+\.(?:js|css|svg))"', text):
        if urljoin(address, link) not in fetched:
            fetch_with_parts(urljoin(address, link), fetched)
    return fetched


command = [sys.argv[1], "serve", "--port", "0", "--no-browser", "--games", "games"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        home = re.search(r"http://\S+", server.stdout.readline())[0]
        files = fetch_with_parts(home, set())
        game = post(f"{home}api/games", game="fan_tan", players=3, seats=["pretrained"] * 3)
        path = f"{home}api/games/{game['id']}"
        (played,) = post(f"{path}/advance", version=post(path)["version"])["played"]
        assert len(files) > 10
        print(f"{len(files)} files of the page were served, and the move {played['text']}")
    finally:
        server.terminate()
