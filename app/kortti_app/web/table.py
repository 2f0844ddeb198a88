"""A room that the server runs: it makes the agents' moves, saves, and wakes the devices.

The files are the truth. Nothing is shown before it is saved, and a failed change is forgotten.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import anyio

from kortti.records import GameRecord, Step
from kortti.support.errors import KorttiError
from kortti_app.room import ONLOOKER, Room
from kortti_app.saving import Stamp
from kortti_app.web import limits
from kortti_app.web.evening import HOST, PACES, Evening
from kortti_app.web.links import Links, Visitor
from kortti_app.web.pacing import least_beat
from kortti_app.web.roster import Roster
from kortti_app.web.shelf import Shelf

_PACES_AFTER_AN_EVENT = 1.8
_RETRY_SECONDS = 3


@dataclass
class Proposal:
    """An undo or a redo that waits for consent."""

    verb: str
    party: int
    agreed: set[int] = field(default_factory=set)


class _Stored(NamedTuple):
    record: GameRecord
    record_stamp: Stamp
    evening: Evening
    evening_stamp: Stamp | None


class Table:
    """Use it only within `reading` or `changing`."""

    room: Room
    evening: Evening
    unread: set[int]
    """The parties that still look at the end of the last deal."""
    shown: int | None
    """Of several people at the host's screen, the one who has taken it."""
    proposal: Proposal | None
    told: dict[Any, list[Any]]
    """The moves as each viewer has been told them, which spares wording them again."""

    def __init__(self, name: str, shelf: Shelf, roster: Roster, links: Links) -> None:
        self.name, self._shelf, self._roster, self._links = name, shelf, roster, links
        self.lock, self.devices = asyncio.Lock(), list[Visitor]()
        self.number, self.news = 0, asyncio.Event()
        """Each change has the next number, and sets the event of the one before."""
        self.trouble, self._beat = "", 0.0
        self._stored: _Stored | None = None
        self._driver: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._driver is not None

    @property
    def is_idle(self) -> bool:
        return not (self.devices or self.is_running or self.lock.locked())

    @property
    def version(self) -> str:
        """What a change builds on, so that none is made twice. It outlives the server."""
        evening = self.evening
        return self._links.signed(evening.game, evening.undos, self.room.moves)[:16]

    def viewer_for(self, party: int) -> int:
        if len(seats := self.evening.seats_of(party)) == 1:
            return seats[0]
        return ONLOOKER if self.shown is None or party in self.unread else self.shown

    def readers(self) -> set[int]:
        """Those for whom the next deal waits."""
        return self.unread & self.evening.parties() & {device.party for device in self.devices}

    @asynccontextmanager
    async def reading(self, trusting: bool = False) -> AsyncIterator[None]:
        """With `trusting`, it does not look whether another program has changed the files."""
        async with self.lock:
            if not self._stored or not (trusting or self._is_on_disk(self._stored)):
                self._stored = None
                self.room, self._beat, self._stored = await limits.aside(self._load)
                self.evening = self._stored.evening.model_copy(deep=True)
                self.start_afresh()
                self._follow_the_evening()
                self.publish()
            yield

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        """Raise a `KorttiError` only before changing anything."""
        async with self.reading():
            stored = self._stored
            assert stored
            try:
                yield
            except BaseException as error:
                self._stored = stored if isinstance(error, KorttiError) else None
                raise
            self._stored = None
            self._follow_the_evening()
            try:
                with anyio.CancelScope(shield=True):
                    self._stored = await anyio.to_thread.run_sync(self._save, stored)
            finally:
                self.publish()

    def _is_on_disk(self, stored: _Stored) -> bool:
        is_seated_alike = stored.evening_stamp == self._shelf.evening_stamp(self.name)
        return is_seated_alike and stored.record_stamp == self._shelf.stamp(stored.evening.game)

    def _load(self) -> tuple[Room, float, _Stored]:
        shelf, evening_stamp = self._shelf, self._shelf.evening_stamp(self.name)
        name = known.game if (known := shelf.stored_evening(self.name)) else self.name
        stamp, record = shelf.stamp(name), shelf.load(name).record
        evening = shelf.evening_of(name, record)
        room = self._roster.resume(record, evening.chairs)
        if record.seed is None and room.people and not room.finished:
            stamp = shelf.save(name, room.record(), stamp)  # Its new seed has dealt what is shown.
        return room, self.beat_of(room), _Stored(room.record(), stamp, evening, evening_stamp)

    @staticmethod
    def beat_of(room: Room) -> float:
        return max(least_beat(room.game, room.rules, p) for p in (None, *room.policies.values()))

    def _save(self, stored: _Stored) -> _Stored:
        """In this order, a crash between the two files does no harm."""
        record, evening = self.room.record(), self.evening.model_copy(deep=True)
        _, record_stamp, _, evening_stamp = stored
        if is_new := evening.game != stored.evening.game:
            record_stamp = self._shelf.save(evening.game, record)
        if evening != stored.evening:
            evening_stamp = self._shelf.save_evening(self.name, evening, evening_stamp)
        if not is_new and record != stored.record:
            record_stamp = self._shelf.save(evening.game, record, record_stamp)
        return _Stored(record, record_stamp, evening, evening_stamp)

    def _follow_the_evening(self) -> None:
        room, evening = self.room, self.evening
        room.labels = [chair.label for chair in evening.chairs]
        # Among several people, asking for a plainly forced card would show who holds it.
        room.ask_always = len(room.people) == 1 and not evening.plays_forced
        if self.shown is not None and self.shown != room.asked:
            self.shown = None

    def start_afresh(self) -> None:
        self.unread, self.shown, self.proposal, self.told = set(), None, None, {}

    def slow_down_for(self, beat: float) -> None:
        self._beat = max(self._beat, beat)

    def publish(self) -> None:
        self.number += 1
        self.news.set()
        self.news = asyncio.Event()
        if not self._driver and self._stored and self._mover():
            self._driver = asyncio.create_task(self._drive())

    @contextmanager
    def visited_by(self, visitor: Visitor) -> Iterator[None]:
        if visitor.party == HOST:
            self.shown = None  # Whoever has opened the page may be someone else.
        self.devices.append(visitor)
        self.publish()
        try:
            yield
        finally:
            self.devices.remove(visitor)
            self.publish()

    def play(self, move: int) -> Step:
        step, evening = self.room.play(move), self.evening
        chair, self.proposal = evening.chairs[step.seat], None
        chair.helped_by = chair.agent or chair.helped_by
        if step.ends_deal:
            self.shown, self.told = None, {}
            self.unread = set() if self.room.finished else {HOST, *evening.friends}
        return step

    def _mover(self) -> Callable[[], int] | None:
        room = self.room
        if room.people:
            return None if self.proposal or self.readers() else room.mover()
        # Agents play on only in a game that began here, and a match among them may never end.
        is_ours = self._stored and self._stored.evening_stamp
        return room.mover() if is_ours and room.position.deal <= limits.DEALS else None

    def _pause(self) -> float:
        """It rests on nothing that is hidden, so a forced move takes as long as any other."""
        room, pace = self.room, PACES[self.evening.pace]
        is_eventful = any(room.guide.events(step, room.names) for step in room.steps()[-1:])
        return max(pace * (_PACES_AFTER_AN_EVENT if is_eventful else 1), self._beat)

    async def _drive(self) -> None:
        while True:
            try:
                return await self._make_the_moves()
            except limits.Missing:  # It has been deleted.
                pass
            except Exception as error:
                # A policy's error may name its cards, so only the server's terminal gets it.
                self.trouble = "The game cannot go on. The terminal of kortti serve has the cause."
                logging.getLogger("kortti").error("%s cannot go on: %s", self.name, error)
                self.publish()
            await asyncio.sleep(_RETRY_SECONDS * bool(self.devices))
            if not self.devices:
                self._driver = None
                return self.news.set()

    async def _make_the_moves(self) -> None:
        while True:
            async with self.reading():
                if not (mover := self._mover()):
                    self._driver, self.trouble = None, ""
                    return
                version = self.version
                due = anyio.current_time() + self._pause() * bool(self.room.people)
            move = await limits.aside(mover)
            await anyio.sleep_until(due)
            try:
                async with self.changing():
                    if self.version != version or not self._mover():
                        raise limits.OutOfDate
                    self.play(move)
                    self.trouble = ""
            except limits.OutOfDate:
                continue
