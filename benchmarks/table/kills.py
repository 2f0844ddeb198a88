"""The server is killed at random moments, while devices move, resend and reconnect."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from benchmarks.table.devices import NO_ANSWER, Device, ServerProcess, legal_moves, place_of
from kortti.records import GameRecord, load_record
from kortti_app.room import Room

SEATS = ["friend", "friend", "friend", "random"]
_LONGEST_LIFE = 0.4
Place = tuple[str, int, int]


@dataclass
class Ledger:
    chosen: dict[Place, int] = field(default_factory=dict)
    accepted: list[Place] = field(default_factory=list)
    shown: dict[Place, int] = field(default_factory=dict)
    resent: list[int] = field(default_factory=list)
    """The answers to the moves that were sent again after a kill."""

    def faults_in(self, name: str, record: GameRecord) -> Counter[str]:
        room = Room(
            record.game, record.rules, ["human"] * 3 + ["random"], 0, script=record.reset_options
        )
        saved, faults = {}, Counter[str]()
        for number, deal in enumerate(record.deals, 1):
            for made, move in enumerate(deal.moves):
                saved[name, number, made] = move
                # A move that was made twice would stand where its player never chose it.
                faults["twice"] += (
                    room.asked is not None and self.chosen.get((name, number, made)) != move
                )
                room.play(move)
        accepted = Counter(place for place in self.accepted if place[0] == name)
        known = {place: self.chosen[place] for place in accepted}
        known |= {place: move for place, move in self.shown.items() if place[0] == name}
        faults["lost"] = sum(saved.get(place) != move for place, move in known.items())
        faults["twice"] += accepted.total() - len(accepted)
        return faults


def _play(device: Device, name: str, ledger: Ledger, is_over: threading.Event) -> None:
    def send(state: dict) -> int:
        move = ledger.chosen.setdefault(place_of(state), random.choice(legal_moves(state)))
        status, _ = device.post(f"games/{name}/move", version=state["version"], move=move)
        ledger.accepted.extend([place_of(state)] * (status == 200))
        return status

    last = None
    while not is_over.wait(0.03):
        with suppress(*NO_ANSWER, ValueError):
            if last:  # Whether it was answered or not.
                ledger.resent.append(send(last))
            for state in device.states(name):
                for made, played in enumerate(state["played"]):
                    ledger.shown[state["record"], state["deal"], made] = played["move"]
                if state["between"]:
                    device.post(f"games/{name}/next")
                elif state["asked"] == state["viewer"]:
                    send(last := state)


def measure(server: ServerProcess, kills: int, games: int = 3) -> list[list[str]]:
    host, ledger, is_over = Device(server.start()), Ledger(), threading.Event()
    form = {"rules": {"games": "10"}, "pace": "instant"}
    tables = [host.open_table("davoserjazz", SEATS, **form) for _ in range(games)]
    players = [
        threading.Thread(target=_play, args=(device, name, ledger, is_over), daemon=True)
        for name, devices in tables
        for device in devices
    ]
    for player in players:
        player.start()
    in_a_save = 0
    for _ in range(kills):
        before, deadline = len(ledger.accepted), time.monotonic() + 120
        while (
            len(ledger.accepted) < before + games
        ):  # So that each kill comes in the midst of play.
            if time.monotonic() > deadline:
                raise RuntimeError("the games have come to a stop")
            time.sleep(0.005)
        time.sleep(random.uniform(0, _LONGEST_LIFE))
        server.kill()
        in_a_save += any(server.folder.rglob("*.partial"))
        server.start()
    is_over.set()
    server.kill()
    for player in players:
        player.join()

    faults = Counter[str]()
    for name, _ in tables:
        faults += ledger.faults_in(name, load_record(server.folder / f"{name}.json"))
    resent = Counter(ledger.resent)
    return [
        ["Kills, and those in the midst of a save", f"{kills} and {in_a_save}"],
        ["Moves accepted", f"{len(ledger.accepted):,}"],
        ["Sent again: accepted, and refused as made", f"{resent[200]} and {resent[409]}"],
        ["Accepted or shown, and then lost", str(faults["lost"])],
        ["Made twice", str(faults["twice"])],
    ]
