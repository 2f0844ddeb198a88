"""Looking back at a game: its positions, what a policy makes of them, and reviews.

All of it reads the saved record, and changes no file.
"""

import dataclasses
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from starlette.responses import Response

import kortti
from kortti.compiling.compiled import Record
from kortti.engine.options import whole_number
from kortti.engine.views import observation_at
from kortti.records import GameRecord, Step, record_to_json
from kortti.records.steps import checked_deal, deals_of
from kortti.render.guide import Guide
from kortti.render.staging import checked_seat
from kortti.support.errors import KorttiError
from kortti_app.room import HUMAN, Played, Room, usual_opponent
from kortti_app.room.telling import scene_for
from kortti_app.web import forms, limits
from kortti_app.web.evening import HOST, Chair, Evening
from kortti_app.web.limits import Forbidden, Refusal, aside
from kortti_app.web.links import Visitor
from kortti_app.web.reviews import Reviews
from kortti_app.web.roster import Roster
from kortti_app.web.scenes import Json, played_json, scene_json
from kortti_app.web.shelf import Shelf
from kortti_app.web.tables import Tables

_BELIEF_SAMPLES = 256
_HIDDEN = "the cards of a game with friends stay hidden until it is over"


class _Past(NamedTuple):
    """What of a saved game one party may look into."""

    whole: GameRecord
    over: GameRecord | None
    evening: Evening
    seats: list[int] | None
    """Those whose hands it may see, or None for all."""

    @property
    def has_people(self) -> bool:
        return any(chair.is_person for chair in self.evening.chairs)

    def seen_from(self, seat: int | None) -> GameRecord:
        """All of a game among agents. With people in it, only the deals that are over."""
        checked_seat(seat, self.whole.rules)
        if self.seats is not None and seat not in self.seats:
            raise Forbidden("you may look only at your own hand")
        if record := self.over if self.has_people else self.whole:
            return record
        raise Refusal("the cards stay hidden until the first deal is over")


class Watching:
    def __init__(self, shelf: Shelf, roster: Roster, tables: Tables, thinkers: limits.Thinkers):
        self._shelf, self._roster, self._tables, self._thinkers = shelf, roster, tables, thinkers
        self._reviews = Reviews()

    def _past(self, visitor: Visitor, name: str) -> _Past:
        record, over = self._shelf.load(name)
        evening = self._shelf.evening_of(name, record)
        sees_all = visitor.party == HOST and (record.finished or not evening.friends)
        return _Past(record, over, evening, None if sees_all else evening.seats_of(visitor.party))

    def about(self, visitor: Visitor, name: str) -> Json:
        past = self._past(visitor, name)
        game, chairs = past.whole.game, past.evening.chairs
        return self._shelf.summary(name) | {
            "id": name,
            "is_host": visitor.party == HOST,
            "actions": game.actions,
            "rules": Guide(game).rules_text(past.whole.rules),
            "names": _names(past, visitor),
            "own": past.evening.seats_of(visitor.party),
            "visible": past.seats,
            "agents": [self._roster.find(game, chair.player) for chair in chairs],
        }

    def download(self, visitor: Visitor, name: str, form: forms.Download) -> Response:
        if (past := self._past(visitor, name)).seats is not None:
            raise Forbidden(_HIDDEN)
        text = record_to_json(past.whole if form.whole else past.seen_from(None))
        return Response(text, media_type="application/json")

    async def position(self, visitor: Visitor, name: str, form: forms.Moment) -> Json:
        if not (await aside(lambda: self._past(visitor, name))).has_people:
            await self._tables.wait_for_agents(name, form.deal, form.move)
        return await aside(lambda: self._position(visitor, name, form))

    def _position(self, visitor: Visitor, name: str, form: forms.Moment) -> Json:
        past = self._past(visitor, name)
        record, names = past.seen_from(form.seat), _names(past, visitor)
        game, (table, steps), made = record.game, _wound_to(record, form), form.move - 1
        scene = scene_for(game, record.rules, steps[-1] if steps else table, form.seat, names)
        played = (Played.of(game, step, form.seat, names) for step in steps)
        moves = record.deals[form.deal - 1].moves
        turn = None if table["deal_over"] else int(table["turn"])
        is_told = form.seat in (None, turn)
        return {
            "deal": form.deal,
            "move": form.move,
            "scene": scene_json(scene),
            "turn": turn,
            "next": moves[made] if made < len(moves) and is_told else None,
            "played": [played_json(game, each, names) for each in played],
            "lengths": [len(deal.moves) for deal in record.deals],
            "finished": past.whole.finished,
        }

    def scores(self, visitor: Visitor, name: str) -> list[Json]:
        record = self._past(visitor, name).whole
        room = Room.resume(record, ["random"] * record.rules.num_players)
        return [row._asdict() for row in room.score_sheet()]

    async def opinion(self, visitor: Visitor, name: str, form: forms.Opinion) -> Json:
        """A policy's view of the position of the seat on turn, from what that seat knows."""
        return await self._thinkers.run(lambda _: self._opinion(visitor, name, form))

    def _opinion(self, visitor: Visitor, name: str, form: forms.Opinion) -> Json:
        record = self._past(visitor, name).seen_from(None)
        game, table = record.game, _wound_to(record, form)[0]
        if table["deal_over"]:
            raise KorttiError("nobody is on turn, as the deal is over")
        turn, policy = int(table["turn"]), self._roster.load(game, form.player)
        observation = observation_at(game, np.array([table], game.rules.TABLE), turn)
        shares, value = policy.probabilities(observation), None
        with suppress(KorttiError):  # Bots that follow rules have no value.
            value = policy.value(observation)
        infer = policy if hasattr(policy, "decisions_trained") else None
        chances = kortti.card_chances(observation, game, infer, _BELIEF_SAMPLES)
        legal = np.flatnonzero(observation["action_mask"]).tolist()
        return {
            "player": form.player,
            "probabilities": [[move, float(shares[move])] for move in legal],
            "value": value,
            "beliefs": np.roll(chances, turn, axis=0).round(3).tolist(),
            "is_inferred": infer is not None,
        }

    async def review(self, visitor: Visitor, name: str, form: forms.ReviewOf) -> Json:
        record = (await aside(lambda: self._past(visitor, name))).seen_from(form.seat)
        return await self._reviews.rate_some_more(record, form.seat, form.effort)

    async def retry(self, visitor: Visitor, name: str, form: forms.Retry) -> Json:
        """A new game, which has followed this one up to a move."""

        def branch() -> tuple[Room, Evening]:
            record = (past := self._past(visitor, name)).seen_from(None)
            checked_seat(form.seat, record.rules)
            checked_deal(record, form.deal)
            usual, chairs = usual_opponent(record.game), past.evening.chairs
            players = [
                c.player if c.player == HUMAN else self._roster.find(record.game, c.player) or usual
                for c in chairs
            ]
            if players.count(HUMAN) == 1:  # Someone who plays alone changes places.
                players[players.index(HUMAN)] = players[form.seat]
            players[form.seat] = HUMAN
            evening = Evening(game="", chairs=[Chair(player=n) for n in players], pace=form.pace)
            at, record = (form.deal, form.move), dataclasses.replace(record, seed=None)
            return self._roster.resume(record, evening.chairs, at), evening

        return await self._tables.add(*await aside(branch))


def _names(past: _Past, visitor: Visitor) -> list[str]:
    return past.evening.names(past.evening.seats_of(visitor.party))


def _wound_to(record: GameRecord, moment: forms.Moment) -> tuple[Record, list[Step]]:
    """The table at that moment, and the steps of its deal that led there."""
    opening, steps = next(deals_of(record, whole_number("deal", moment.deal, 1, len(record.deals))))
    steps = steps[: whole_number("move", moment.move, 1, len(steps) + 1) - 1]
    return steps[-1].after if steps else opening, steps
