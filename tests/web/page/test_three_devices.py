"""A whole game on three devices, with all that each was sent held against the hidden cards."""

import json
import re
import socket
import threading
from contextlib import suppress
from pathlib import Path

import kortti_app.web
from kortti import parse_card
from web.page.using import (
    LEGAL,
    PLAYING_ON,
    game_on,
    press,
    set_up,
    texts,
    totals_at_the_end,
    wait_for,
)

CARD = r"(?:10|[2-9JQKA])[♣♦♥♠]"
STATIC = Path(kortti_app.web.__file__).parent / "static"
# Every number that a device is sent stands under one of these keys.
OF_CARDS = {"cards", "legal", "move", "played", "latest", "set_aside"}
OF_THE_PACK = {"pack", "ranks", "openings"}
OTHER_NUMBERS = {
    "number",
    "own",
    "viewer",
    "asked",
    "deal",
    "seat",
    "chips",
    "totals",
    "cards_held",
    "devices",
}


class Relay:
    """Between one device and the server. It keeps all that the server sends, and can be cut."""

    def __init__(self, port):
        self._target, self._open, self.sent, self.is_cut = port, [], [], False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self.is_cut:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._open += [near, far]
                self.sent.append(bytearray())
                for ends in ((near, far, bytearray()), (far, near, self.sent[-1])):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, kept):
        with suppress(OSError):
            while data := source.recv(65536):
                kept += data
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.is_cut = True
        for each in self._open:
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._listener.close()

    def messages(self):
        """All JSON. Whatever else was sent must be a QR code or a file of the page."""
        files = {file.read_bytes() for file in STATIC.rglob("*.*")}
        for response in (r for sent in self.sent for r in bytes(sent).split(b"HTTP/1.1 ")[1:]):
            head, _, body = response.partition(b"\r\n\r\n")
            if b"text/event-stream" in head:
                events = re.findall(rb"id: (\d+)\r\ndata: (.*)\r\n\r\n", body)
                numbers = [int(number) for number, _ in events]
                assert numbers == sorted(set(numbers)) and len(events) >= body.count(b"data: {") - 1
                yield from (json.loads(data) for _, data in events)
            elif b"application/json" in head:
                yield json.loads(body) if body else {}
            elif b'class="segno"' in body:
                yield {"qr": True}
            else:
                assert any(file.startswith(body) for file in files), head


def leaves(value, key=""):
    if isinstance(value, dict):
        return [
            leaf
            for name, each in value.items()
            for leaf in leaves(each, key if name.isdigit() else name)
        ]
    return (
        [leaf for each in value for leaf in leaves(each, key)]
        if isinstance(value, list)
        else [(key, value)]
    )


def cards_in(message):
    found = set()
    for key, value in leaves(message):
        if isinstance(value, str) and key != "rules":
            found |= set(map(parse_card, re.findall(CARD, value)))
        elif type(value) in (int, float):
            assert key in OF_CARDS | OF_THE_PACK | OTHER_NUMBERS, key
            found |= {value} if key in OF_CARDS else set()
    return found


def test_a_game_on_three_devices_of_which_one_drops_out_and_returns(client, browser, visit):
    form = visit("new/play")
    set_up(form, "Newmarket", 3)
    for seat in (1, 2):
        form.get_by_label(f"Player {seat}").select_option("friend")
    press(form, "Deal")
    name = game_on(form)
    form.fill("dialog input", "Aino")
    form.keyboard.press("Enter")
    wait_for(form, "dialog img")
    links = [
        client.link + f"#/play/{name}",
        *(each.input_value() for each in form.locator("dialog input").all()),
    ]
    assert form.evaluate("document.querySelector('dialog img').decode().then(() => true)")
    visit("play/none")

    relays = [Relay(client.port) for _ in links]
    pages = [
        browser.open(device, link.replace(f":{client.port}/", f":{relay.port}/"))
        for device, link, relay in zip(("desktop", "phone", "sideways"), links, relays, strict=True)
    ]
    host, stayer, leaver = pages
    try:
        for page, own in ((stayer, "Bo"), (leaver, "Cai")):
            page.fill("dialog input", own)
            page.keyboard.press("Enter")
            assert "token" not in page.url and not page.is_visible("nav")
        wait_for(host, ".company", "Cai")
        host.keyboard.press("Escape")  # The links, if nobody had come yet.

        for page in (host, stayer):
            page.evaluate(PLAYING_ON)
        wait_for(leaver, f":is({LEGAL}, .prompt button)")
        relays[2].cut()
        wait_for(leaver, "#notice", "connection is lost")
        wait_for(stayer, '[data-seat="2"]', "away")
        leaver.evaluate(PLAYING_ON)  # Its move waits to be sent again.
        relays[2].is_cut = False

        totals = [totals_at_the_end(page) for page in pages]
        assert texts(leaver, "#notice p") == []
    finally:
        for page, relay in zip(pages, relays, strict=True):
            page.context.close()
            relay.close()

    record = client.record(name)
    assert record.finished and record.players == ("Aino", "Bo", "Cai")
    assert totals == [record.chips] * 3
    for seat, relay in enumerate(relays):
        messages, seen = list(relay.messages()), set()
        assert str(record.seed) not in json.dumps(messages)
        for message in messages:
            if "scene" not in message:
                assert not cards_in(message) and not (seat and message.keys() & {"qr", "links"})
                continue
            hands, moves = record.deals[message["deal"] - 1]
            made = moves[: len(message["played"])]
            hidden = {
                card for other, hand in enumerate(hands) if other != seat for card in hand
            } - {*made}
            assert not cards_in(message) & hidden
            assert message["scene"]["seats"][seat]["cards"] == sorted({*hands[seat]} - {*made})
            on_turn = [n for n, each in enumerate(message["scene"]["seats"]) if each["on_turn"]]
            assert on_turn == [message["asked"]] * (message["asked"] is not None)
            seen.add(message["deal"])
        assert seen == {1, 2, 3} and len(messages) > 20
