"""Starts `kortti serve` with the given program, fetches its files, and has a friend play."""

import json
import re
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener


def device_with(link):
    device = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    device.open(link).close()
    return device


def post(device, address, **form):
    request = Request(address, json.dumps(form).encode(), {"Content-Type": "application/json"})
    return json.load(device.open(request))


def fetch_with_parts(device, address, fetched):
    fetched.add(address)
    text = device.open(address).read().decode()
    for link in re.findall(r'"([\w./]+\.(?:js|css|svg))"', text):
        if urljoin(address, link) not in fetched:
            fetch_with_parts(device, urljoin(address, link), fetched)
    return fetched


command = [sys.argv[1], "serve", "--port", "0", "--no-browser", "--games", "games"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        link = re.search(r"http://\S+", server.stdout.readline())[0]
        host, home = device_with(link), urljoin(link, "/")
        files = fetch_with_parts(host, home, set())
        seats = ["friend", "pretrained", "pretrained"]
        game = post(
            host, f"{home}api/games", game="fan_tan", players=3, seats=seats, pace="instant"
        )
        friend, path = device_with(game["links"]["0"]), f"{home}api/games/{game['id']}"
        assert len(files) > 20 and b"<svg" in host.open(f"{path}/qr?seat=0").read()
        lines = (line for line in friend.open(f"{path}/events") if line.startswith(b"data: {"))
        for state in (json.loads(line[6:]) for line in lines):
            if state["finished"]:
                break
            if state["asked"] == 0:
                move = state["scene"]["seats"][0]["legal"][0]
                post(friend, f"{path}/move", version=state["version"], move=move)
        while not (review := post(friend, f"{path}/review", seat=0, effort=0.05))["complete"]:
            pass
        assert review["finished"] and review["deals"]
        print(f"{len(files)} files were served, and a friend saw {len(state['played'])} moves")
    finally:
        server.terminate()
