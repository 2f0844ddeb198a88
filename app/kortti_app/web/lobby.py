"""The games that are open. The files on the shelf are the truth, and a session only saves time."""

import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.policies.base import Policy
from kortti.policies.loading import load_policy
from kortti.records import GameRecord
from kortti_app.saving import Stamp
from kortti_app.session import HUMAN, Session, usual_opponent
from kortti_app.session.seats import PERSON
from kortti_app.web import limits
from kortti_app.web.roster import Roster
from kortti_app.web.shelf import Shelf

_PATIENCE_SECONDS = 3
_POLICIES_KEPT = 10


class OpenGame:
    """Use it only within `Lobby.opened`, which holds its lock."""

    session: Session
    players: list[str]
    """The id of who plays each seat now."""
    stand_ins: list[int]
    """The seats whose label names nobody on offer."""
    version: str
    """New after every change, so that a request made for an earlier table is known."""

    def __init__(self, name: str, shelf: Shelf, roster: Roster) -> None:
        self.name, self._shelf, self._roster = name, shelf, roster
        self.lock, self.used = threading.Lock(), time.monotonic()
        self._stamp: Stamp | None = None
        self._is_unsaved = False
        self._policies: dict[str, Policy] = {}

    def refresh(self) -> None:
        """Read the file, unless it is as this server left it."""
        if (stamp := self._shelf.stamp(self.name)) == self._stamp and not self._is_unsaved:
            return
        record = self._shelf.load(self.name)
        found = self._roster.players_in(record)
        players = [player or usual_opponent(record.game) for player in found]
        self.hold(_resumed(self._roster, record, players), players, stamp)
        self.session.labels = list(record.players or players)
        self.stand_ins = [seat for seat, player in enumerate(found) if not player]

    def hold(self, session: Session, players: Sequence[str], stamp: Stamp) -> None:
        self.session, self.players, self.stand_ins = session, list(players), []
        if stamp != self._stamp:
            self.version = secrets.token_hex(8)
        self._stamp, self._is_unsaved, self._policies = stamp, False, {}
        # Among several people, asking for a forced card would show who holds it.
        session.ask_always = len(session.people) == 1
        session.names = _readable(session.names)

    def expect(self, version: str) -> None:
        if version != self.version:
            raise limits.OutOfDate("the game has moved on, perhaps in another tab")

    def save(self) -> None:
        _label(self.session, self.players)
        self.stand_ins = []
        self._is_unsaved = True  # If the disk refuses, the change is forgotten.
        self._stamp = self._shelf.save(self.name, self.session.record(), self._stamp)
        self.version, self._is_unsaved = secrets.token_hex(8), False

    def visible_record(self) -> GameRecord:
        """All of a game among policies. With people in it, only the deals that are over."""
        session = self.session
        record = session.public_record() if session.people else session.record()
        if record is None:
            raise limits.Refusal("the cards stay hidden until the first deal is over")
        return record

    def policy(self, player: str) -> Policy:
        """One to ask for an opinion, which never plays."""
        if player not in self._policies:
            if len(self._policies) >= _POLICIES_KEPT:
                self._policies.clear()
            game, roster = self.session.game, self._roster
            spec = roster.spec(game, player)
            self._policies[player] = load_policy(spec, game, network=roster.network)
        return self._policies[player]


def _readable(names: Sequence[str]) -> list[str]:
    return [name.replace("player_", "Player ") for name in names]


def _resumed(
    roster: Roster, record: GameRecord, players: Sequence[str], at: tuple[int, int] | None = None
) -> Session:
    seats, hint = roster.seats(record.game, players), roster.adviser(record.game)
    return Session.resume(record, seats, at=at, hint=hint, network=roster.network)


def _label(session: Session, players: Sequence[str]) -> None:
    session.labels = [PERSON if player == HUMAN else player for player in players]


class Lobby:
    def __init__(self, shelf: Shelf, roster: Roster) -> None:
        self._shelf, self._roster = shelf, roster
        self._open: dict[str, OpenGame] = {}
        self._lock = threading.RLock()

    def start(self, game: Game, rules: Rules, players: Sequence[str]) -> str:
        self._make_room()
        roster = self._roster
        seats = roster.seats(game, players)
        session = Session(game, rules, seats, hint=roster.adviser(game), network=roster.network)
        return self._add(session, players)

    def branch(self, record: GameRecord, players: Sequence[str], at: tuple[int, int]) -> str:
        """A new game, which has followed a record up to a move."""
        self._make_room()
        return self._add(_resumed(self._roster, record, players, at), players)

    def _add(self, session: Session, players: Sequence[str]) -> str:
        _label(session, players)
        with self._lock:
            self._make_room()
            name = self._shelf.add(session.record())
            self._entry(name).hold(session, players, self._shelf.stamp(name))
        return name

    @contextmanager
    def opened(self, name: str) -> Iterator[OpenGame]:
        self._shelf.stamp(name)  # A name that is not on the shelf gets no place.
        game = self._entry(name)
        if not game.lock.acquire(timeout=_PATIENCE_SECONDS):
            raise limits.Busy("this game is busy with another request: try again shortly")
        try:
            game.refresh()
            yield game
        finally:
            game.used = time.monotonic()
            game.lock.release()

    def remove(self, name: str) -> None:
        with self._lock:
            game = self._open.get(name)
            if game and game.lock.locked():  # Its move would bring the file back.
                raise limits.Busy("this game is being played: close it first")
            self._shelf.remove(name)
            self._open.pop(name, None)

    def _entry(self, name: str) -> OpenGame:
        with self._lock:
            if name not in self._open:
                self._make_room()
                self._open[name] = OpenGame(name, self._shelf, self._roster)
            self._open[name].used = time.monotonic()
            return self._open[name]

    def _make_room(self) -> None:
        with self._lock:
            if len(self._open) < limits.OPEN_GAMES:
                return
            oldest = min(self._open.values(), key=lambda game: (game.lock.locked(), game.used))
            if oldest.lock.locked() or time.monotonic() - oldest.used < limits.IDLE_SECONDS:
                raise limits.Busy(
                    f"{limits.OPEN_GAMES} games are in use, which is the limit: "
                    "try again in a minute"
                )
            del self._open[oldest.name]
