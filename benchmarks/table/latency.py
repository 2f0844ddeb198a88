"""From one friend's move to the other devices, while many games and a review are going on."""

import itertools
import random
import threading
import time
from collections import defaultdict
from contextlib import suppress

import numpy as np

from benchmarks.table.devices import NO_ANSWER, Device, ServerProcess, legal_moves, place_of
from kortti_training.evaluation.score import Estimate

TARGET_MILLISECONDS = 100
_SEATS, _SLICES = 4, 10


def measure(server: ServerProcess, games: int, seconds: float, pause: float) -> list[list[str]]:
    host, is_over = Device(server.start()), threading.Event()
    sent: dict[tuple[str, int, int], tuple[float, int]] = {}
    seen: dict[tuple[str, int], list[tuple[tuple[int, int], float]]] = defaultdict(list)
    reviewed, reviewing = host.open_table("davoserjazz", ["pretrained"] * _SEATS)[0], []
    host.post(f"games/{reviewed}/position", deal=7, move=1)  # It waits until they have played.
    host.post(f"games/{reviewed}/review", seat=0, effort=0.05)  # It compiles.

    def review() -> None:
        for number in itertools.count():
            form, answer = {"seat": number % _SEATS, "effort": 1 + number / 100}, {}
            while not answer.get("complete"):
                start, (status, answer) = (
                    time.monotonic(),
                    host.post(f"games/{reviewed}/review", **form),
                )
                reviewing.append((start, time.monotonic(), status))

    def move(device: Device, name: str, state: dict) -> None:
        with suppress(*NO_ANSWER):
            sent[place_of(state)] = time.monotonic(), state["viewer"]
            choice = random.choice(legal_moves(state))
            device.post(f"games/{name}/move", version=state["version"], move=choice)

    def play(device: Device, name: str) -> None:
        answered = None
        for state in device.states(name):
            seen[name, state["viewer"]].append((place_of(state)[1:], time.monotonic()))
            if state["between"]:
                device.post(f"games/{name}/next")
            elif state["asked"] == state["viewer"] and state["version"] != answered:
                answered = state["version"]
                if not is_over.is_set():
                    threading.Timer(
                        random.uniform(0, 2 * pause), move, (device, name, state)
                    ).start()

    def in_a_thread(work, *arguments) -> None:
        def run() -> None:
            with suppress(*NO_ANSWER):
                work(*arguments)

        threading.Thread(target=run, daemon=True).start()

    tables = [
        host.open_table("davoserjazz", ["friend"] * _SEATS, rules={"games": "10"})
        for _ in range(games)
    ]
    for name, devices in tables:
        for device in devices:
            in_a_thread(play, device, name)
    in_a_thread(review)
    time.sleep(1)
    start = time.monotonic()
    time.sleep(seconds)
    is_over.set()
    time.sleep(2 * pause + 1)
    server.kill()

    # A move counts when the last of the three other devices has it.
    moves = sorted(
        (
            at,
            max(
                next((t for place, t in seen[name, other] if place > (deal, made)), np.inf)
                for other in range(_SEATS)
                if other != seat
            )
            - at,
        )
        for (name, deal, made), (at, seat) in sent.items()
        if start <= at < start + seconds
    )
    delays = 1000 * np.array([delay for _, delay in moves])
    slices = np.array_split(delays, _SLICES)
    within = Estimate.of(np.array([100 * np.mean(each <= TARGET_MILLISECONDS) for each in slices]))
    spans = (min(b, start + seconds) - max(a, start) for a, b, status in reviewing if status == 200)
    return [
        [f"Moves, in {games} games of four", f"{len(delays):,} in {seconds:.0f} s"],
        ["Time for which a review was running", f"{sum(max(s, 0) for s in spans) / seconds:.0%}"],
        [
            f"At all three other devices within {TARGET_MILLISECONDS} ms",
            f"{within.mean:.1f} ± {within.margin:.1f} %",
        ],
        [
            "Median, 95th percentile and longest",
            "{:.0f}, {:.0f} and {:.0f} ms".format(*np.percentile(delays, [50, 95, 100])),
        ],
    ]
