"""Reviews, which are made in other processes: in a thread, one would hold up every table.

Each request rates a little more, so a review that nobody asks for stops.
"""

import asyncio
import os
import signal
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from anyio import BrokenWorkerProcess, to_process

from kortti.records import GameRecord
from kortti_app.analysis import review
from kortti_app.analysis.clock import working_time
from kortti_app.web import limits
from kortti_app.web.scenes import Json

PIECE_SECONDS = 1.0
_NICENESS = 10
Findings = dict[tuple[int, int], Any]


class Reviews:
    def __init__(self) -> None:
        self._findings: Callable[..., Findings] = lru_cache(64)(lambda *_: {})
        self._running: set[asyncio.Task[Json]] = set()

    async def rate_some_more(self, record: GameRecord, seat: int, effort: float) -> Json:
        """As `kortti review --json` has it so far, with the moves as ids and in order."""
        if len(self._running) >= limits.REVIEWS:
            raise limits.Busy(f"{limits.REVIEWS} reviews are running, which is the limit")
        self._running.add(piece := asyncio.create_task(self._rate(record, seat, effort)))
        piece.add_done_callback(self._running.remove)
        return await asyncio.shield(piece)  # To give it up would end its process.

    async def _rate(self, record: GameRecord, seat: int, effort: float) -> Json:
        game = (record.game, repr(record.rules), record.dealer, record.deals, record.draws)
        known = self._findings(*game, seat, effort)
        data, found = await elsewhere(_piece, record, seat, effort, known.copy())
        known |= found
        return data


async def elsewhere(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return await to_process.run_sync(_in_the_background, work, *arguments, cancellable=True)
    except (BrokenWorkerProcess, KeyboardInterrupt):  # Ctrl-C may reach one that is starting.
        raise limits.Refusal("the process that made the review has stopped") from None


def _in_the_background(work: Callable[..., Any], *arguments: Any) -> Any:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this.
    if hasattr(os, "nice"):
        os.nice(max(_NICENESS - os.nice(0), 0))
    return work(*arguments)


def _piece(record: GameRecord, seat: int, effort: float, known: Findings) -> tuple[Json, Findings]:
    rated, start = len(known), working_time()

    def has_done_enough() -> bool:
        return len(known) > rated and working_time() - start > PIECE_SECONDS

    data = review(record, seat, effort=effort, known=known, should_stop=has_done_enough).to_dict()
    action = record.game.parse_move
    for move in data["moves"]:
        move.update(played=action(move["played"]), best=action(move["best"]))
    data["moves"].sort(key=lambda move: (move["deal"], move["move"]))
    return data, known
