"""What people do at a table. The link says who they are: no request names its own seat."""

import dataclasses
import io
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import segno
from starlette.responses import Response

from kortti.engine.options import Rules
from kortti.support.errors import IllegalMoveError
from kortti_app.web import forms, limits
from kortti_app.web.evening import HOST, Chair, new_salt
from kortti_app.web.limits import Forbidden, Refusal, aside
from kortti_app.web.links import Links, Visitor
from kortti_app.web.pacing import least_beat
from kortti_app.web.roster import Roster
from kortti_app.web.scenes import Json
from kortti_app.web.shelf import SEQUEL, Shelf
from kortti_app.web.table import Proposal, Table
from kortti_app.web.tables import Tables
from kortti_app.web.views import reopens_a_deal


class Playing:
    def __init__(
        self, tables: Tables, shelf: Shelf, roster: Roster, links: Links, thinkers: limits.Thinkers
    ) -> None:
        self._tables, self._shelf, self._roster = tables, shelf, roster
        self._links, self._thinkers = links, thinkers

    @asynccontextmanager
    async def _changing(
        self, visitor: Visitor, name: str, form: forms.Form
    ) -> AsyncIterator[Table]:
        async with (table := self._tables.table(name)).changing():
            _expect(table, visitor, form)
            yield table

    async def move(self, visitor: Visitor, name: str, form: forms.Move) -> Json:
        async with self._changing(visitor, name, form) as table:
            # The reason against an illegal move tells of the hand of the seat on turn.
            if table.room.asked != table.viewer_for(visitor.party):
                raise IllegalMoveError("It is not your turn.")
            table.unread.discard(visitor.party)
            table.play(form.move)
        return {"number": table.number}

    async def next_deal(self, visitor: Visitor, name: str, form: forms.Form) -> Json:
        async with self._changing(visitor, name, form) as table:
            table.unread.discard(visitor.party)
        return {"number": table.number}

    async def show(self, visitor: Visitor, name: str, form: forms.Change) -> Json:
        """Of several people at the host's screen, the one who is awaited has taken it."""
        async with self._changing(visitor, name, form) as table:
            if table.room.asked not in table.evening.seats_of(HOST):
                raise IllegalMoveError("It is not your turn.")
            table.shown = table.room.asked
        return {"number": table.number}

    async def take_back(self, visitor: Visitor, name: str, form: forms.TakeBack) -> Json:
        async with self._changing(visitor, name, form) as table:
            party, room = visitor.party, table.room
            if table.proposal:
                raise limits.OutOfDate("another request is waiting for its answer")
            if party not in table.evening.parties() or (room.finished and table.evening.friends):
                raise Refusal("no move can be taken back now")
            if form.verb == "undo" and not room.last_turn(table.evening.seats_of(party)):
                raise Refusal("there is no move to take back")
            if form.verb == "undo" and reopens_a_deal(table, party) and not form.sure:
                raise Refusal("that would reopen a deal that is over: say that you are sure")
            if form.verb == "redo" and not room.can_redo:
                raise Refusal("there is no move to make again")
            table.proposal = Proposal(form.verb, party, {party})
            _settle(table)
        return {"number": table.number}

    async def answer(self, visitor: Visitor, name: str, form: forms.Answer) -> Json:
        async with self._changing(visitor, name, form) as table:
            if not table.proposal:
                raise limits.OutOfDate("nothing is being asked")
            if not form.agrees:
                table.proposal = None
            else:
                table.proposal.agreed.add(visitor.party)
                _settle(table)
        return {"number": table.number}

    async def hint(self, visitor: Visitor, name: str, form: forms.Change) -> Json:
        async with (table := self._tables.table(name)).reading():
            _expect(table, visitor, form)
            if not table.evening.hints:
                raise Forbidden("this table plays without hints")
            if table.room.asked != table.viewer_for(visitor.party):
                raise Refusal("there is no hint, as it is not your turn")
            hinter = table.room.hinter()
        hint = await self._thinkers.run(lambda _: hinter())
        return hint._asdict() | {"ratings": list(hint.ratings.items())}

    async def rename(self, visitor: Visitor, name: str, form: forms.Name) -> Json:
        async with self._changing(visitor, name, form) as table:
            own = table.evening.seats_of(visitor.party)
            if (seat := next(iter(own), None) if form.seat is None else form.seat) not in own:
                raise Forbidden("that seat is not yours")
            assert seat is not None
            table.evening.rename(seat, form.name)
            table.told = {}
        return {"number": table.number}

    async def stand_in(self, visitor: Visitor, name: str, form: forms.StandIn) -> Json:
        """The host gives an empty seat to an agent. The host or the friend takes it back."""
        if visitor.party != HOST and (form.agent or form.seat != visitor.party):
            raise Forbidden("only the host seats agents")
        async with (table := self._tables.table(name)).reading():
            room = table.room
        policy, beat = None, 0.0
        if agent := form.agent:
            policy = await aside(lambda: self._roster.agent_for(room, agent))
            beat = await aside(lambda: least_beat(room.game, room.rules, policy))
        async with self._changing(visitor, name, form) as table:
            chair = _friend_in(table, form.seat)
            if policy and any(device.party == form.seat for device in table.devices):
                raise Refusal("that seat is not empty")
            chair.agent = agent
            table.room.policies.pop(form.seat, None)
            if policy:
                table.room.policies[form.seat] = policy
            table.slow_down_for(beat)
        return {"number": table.number}

    async def withdraw(self, visitor: Visitor, name: str, form: forms.OfSeat) -> Json:
        async with self._changing(visitor, name, form) as table:
            _friend_in(table, form.seat).salt = new_salt()
        return await self.links(visitor, name)

    async def links(self, _visitor: Visitor, name: str) -> Json:
        async with (table := self._tables.table(name)).reading():
            return {"links": self._links.of_friends(table.name, table.evening)}

    async def qr_code(self, visitor: Visitor, name: str, form: forms.OfSeat) -> Response:
        if not (link := (await self.links(visitor, name))["links"].get(form.seat)):
            raise limits.Missing("no friend has that seat")
        code = segno.make_qr(link)
        code.save(picture := io.BytesIO(), kind="svg", light="white", omitsize=True)
        return Response(picture.getvalue(), media_type="image/svg+xml")

    async def agree_on(self, visitor: Visitor, name: str, form: forms.Customs) -> Json:
        async with self._changing(visitor, name, form) as table:
            table.evening = table.evening.model_copy(update=form.model_dump(exclude_none=True))
        return {"number": table.number}

    async def again(self, visitor: Visitor, name: str, form: forms.Change) -> Json:
        """The next game of the evening, with the same seats and links, and the next dealer."""
        async with self._changing(visitor, name, form) as table:
            room, evening, roster = table.room, table.evening, self._roster
            if not room.finished:
                raise Refusal("this game is not over yet")
            record, seats = room.record(), room.rules.num_players
            if room.scene(None).middle.pot and (games := getattr(room.rules, "games", None)):
                # No record begins with a pot, so one that leaves a pot gets one more game.
                rules = _with_games(room.rules, games + 1)
                record = dataclasses.replace(record, rules=rules, seed=None)
                table.room = await aside(lambda: roster.resume(record, evening.chairs))
                evening.games = evening.games or games
            else:
                rules = _with_games(room.rules, evening.games) if evening.games else room.rules
                script = {"dealer": (record.dealer + len(record.deals)) % seats}
                chairs = roster.on_offer(room.game, evening.chairs)
                table.room = await aside(lambda: roster.seat(room.game, rules, chairs, script))
                names = (f"{table.name}{SEQUEL}{n}" for n in itertools.count(2))
                evening.earlier[evening.game] = list(record.chips)
                evening.game = next(
                    n for n in names if n not in evening.earlier and not self._shelf.has(n)
                )
                evening.chairs = [chair.model_copy(update={"helped_by": None}) for chair in chairs]
            table.start_afresh()
        return {"number": table.number}


def _with_games(rules: Rules, games: int) -> Rules:
    return rules.from_options(vars(rules) | {"games": games})


def _expect(table: Table, visitor: Visitor, form: forms.Form) -> None:
    if not visitor.is_invited_to(table.evening):
        raise Forbidden("this link has been withdrawn")
    if isinstance(form, forms.Change) and form.version != table.version:
        raise limits.OutOfDate("the game has moved on")


def _friend_in(table: Table, seat: int) -> Chair:
    if seat not in table.evening.friends:
        raise Refusal("no friend has that seat")
    return table.evening.chairs[seat]


def _settle(table: Table) -> None:
    """Carry out the proposal, if everyone has agreed."""
    if not (proposal := table.proposal) or table.evening.parties() - proposal.agreed:
        return
    if proposal.verb == "undo":
        table.room.undo(table.evening.seats_of(proposal.party))
    else:
        table.room.redo()
    table.evening.undos += 1
    table.start_afresh()
