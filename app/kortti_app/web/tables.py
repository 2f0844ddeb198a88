"""The tables that are open, and the stream of each to its devices."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.types import ASGIApp, Receive, Scope, Send

from kortti.support.errors import KorttiError
from kortti_app.room import Room
from kortti_app.saving import new_name
from kortti_app.web import forms, limits
from kortti_app.web.evening import FRIEND, Chair, Evening
from kortti_app.web.limits import aside
from kortti_app.web.links import Links, Visitor
from kortti_app.web.roster import Roster
from kortti_app.web.scenes import Json, as_text
from kortti_app.web.shelf import SEQUEL, Shelf
from kortti_app.web.table import Table
from kortti_app.web.views import view_for

_PING_SECONDS = 5
_LOOK_SECONDS = 2
"""How often the files are looked at, for what another program has done."""


class Tables:
    def __init__(self, shelf: Shelf, roster: Roster, links: Links) -> None:
        self._shelf, self._roster, self._links = shelf, roster, links
        self._open: dict[str, Table] = {}
        self._is_closing = False

    def table(self, game: str) -> Table:
        """That of a game's evening."""
        if (name := self._shelf.evening_id(game)) not in self._open:
            if not self._shelf.evening_stamp(name):
                self._shelf.stamp(name)  # A name that is not on the shelf gets no place.
            self._make_room()
            self._open[name] = Table(name, self._shelf, self._roster, self._links)
        self._open[name] = self._open.pop(name)
        return self._open[name]

    def _make_room(self) -> None:
        if len(self._open) >= limits.OPEN_GAMES:
            if not (idle := next((t for t in self._open.values() if t.is_idle), None)):
                raise limits.Busy(f"{limits.OPEN_GAMES} games are going on, which is the limit")
            del self._open[idle.name]

    async def close(self) -> None:
        """End the streams, and wait for the saves that are under way."""
        self._is_closing = True
        for table in list(self._open.values()):
            with anyio.move_on_after(1):
                await table.lock.acquire()
            table.news.set()

    async def start(self, form: forms.NewGame) -> Json:
        def set_up() -> Room:
            room = self._roster.seat(*form.game_and_rules(), chairs)
            Table.beat_of(room)
            return room

        chairs = [Chair(player=player) for player in form.seats]
        hints = FRIEND not in form.seats if form.hints is None else form.hints
        evening = Evening(game="", chairs=chairs, hints=hints, pace=form.pace)
        return await self.add(await aside(set_up), evening)

    async def add(self, room: Room, evening: Evening) -> Json:
        self._make_room()
        evening.game = name = new_name(record := room.record())
        self._shelf.save_evening(name, evening)  # First, since it is what hides the hands.
        self._shelf.save(name, record)
        async with self.table(name).reading():
            return {"id": name, "links": self._links.of_friends(name, evening)}

    async def delete(self, _visitor: Visitor, name: str, _form: forms.Form) -> Json:
        tables = [t for key, t in self._open.items() if key in (name, name.rpartition(SEQUEL)[0])]
        async with tables[0].lock if tables else asyncio.Lock():  # Or a move would bring it back.
            self._shelf.remove(name)
        for table in tables:
            table.news.set()
        return {}

    async def look(self, visitor: Visitor, name: str) -> Json:
        async with (table := self.table(name)).reading():
            return view_for(table, visitor.party)

    async def events(self, visitor: Visitor, name: str) -> ASGIApp:
        """Each event is all that the device may see, so the latest one catches it up."""
        async with (table := self.table(name)).reading():
            if table.devices.count(visitor) >= limits.DEVICES:
                raise limits.Busy(f"this link is open {limits.DEVICES} times, which is the limit")

        async def changes() -> AsyncIterator[ServerSentEvent]:
            sent = None
            while not self._is_closing:
                try:
                    async with table.reading(trusting=table.number != sent):
                        if not visitor.is_invited_to(table.evening):
                            return
                        view = table.number != sent and view_for(table, visitor.party)
                        sent, news = table.number, table.news
                except (KorttiError, OSError):
                    return  # The device will ask why.
                if view:
                    yield ServerSentEvent(as_text(view), id=str(sent))
                with anyio.move_on_after(_LOOK_SECONDS):
                    await news.wait()

        async def stream(scope: Scope, receive: Receive, send: Send) -> None:
            ping = ServerSentEvent("1", event="ping")  # A page is not told of mere comments.
            with table.visited_by(visitor):
                await EventSourceResponse(
                    changes(), ping=_PING_SECONDS, ping_message_factory=lambda: ping
                )(scope, receive, send)

        return stream

    async def wait_for_agents(self, name: str, deal: int, move: int) -> None:
        """In a game among agents, until they have made that move, or all that they will."""
        with suppress(limits.Busy):
            table = self.table(name)
            while True:
                async with table.reading():
                    room, news = table.room, table.news
                    if not table.is_running or table.trouble or room.position > (deal, move):
                        return
                with anyio.move_on_after(0.2):
                    await news.wait()
