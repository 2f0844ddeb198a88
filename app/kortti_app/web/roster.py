"""The players that a request may name. It names them by id, never by a path or a spec."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from kortti.engine.game import Game
from kortti.engine.options import Rules, refuse
from kortti.networks.network import pretrained_path
from kortti.policies.base import Policy
from kortti.policies.checkpoint import FORMAT
from kortti.policies.loading import PolicySpec, load_policy
from kortti.policies.spec import SHIPPED, Spec
from kortti.records import GameRecord
from kortti.records.record import MAX_LABEL
from kortti.support.errors import KorttiError, printable
from kortti_app.room import HUMAN, Room, usual_opponent
from kortti_app.web import limits
from kortti_app.web.evening import Chair

_DEEPEST = 4  # The snapshots of a sweep's runs lie three folders down.


class Player(NamedTuple):
    id: str
    about: str
    spec: PolicySpec


class Roster:
    """`network` opens the checkpoints of a user's own class."""

    def __init__(self, runs: Sequence[Path], network: Any = None) -> None:
        self._runs, self.network = [folder.resolve() for folder in runs], network

    def built_in(self, game: Game) -> list[Player]:
        is_shipped = usual_opponent(game) == "pretrained"
        replaced = (
            name
            for later, name in pairwise(SHIPPED)
            if is_shipped and pretrained_path(game, name) != pretrained_path(game, later)
        )
        offers = (
            ("pretrained", "the trained agent", is_shipped),
            ("think", "the trained agent, looking ahead", is_shipped),
            *((name, "the agent of an earlier release", True) for name in replaced),
            ("search", "plays each move out", True),
            ("tips", "rules of thumb", game.tips),
            ("random", "any legal move", True),
        )
        return [Player(name, about, name) for name, about, is_offered in offers if is_offered]

    def checkpoints(self, game: Game) -> list[Player]:
        found: dict[str, Player] = {}
        for root in self._runs:
            for file in islice(_tensor_files(root, _DEEPEST), limits.CHECKPOINTS):
                name = printable(f"{root.name}/{file.relative_to(root).as_posix()}")
                name = name.removesuffix(".safetensors")[-MAX_LABEL + 10 :]
                while name in found:  # Two folders may have one name.
                    name += "'"
                if _game_of(file) == game.id:
                    # A Path is never taken for code, whatever it is called.
                    found[name] = Player(name, "", file)
        return list(found.values())

    def spec(self, game: Game, player: str) -> PolicySpec:
        """Of a policy."""
        if (found := self._spec_of(game, player)) is None:
            raise refuse("a player", player, f"one of those that are offered for {game.title}")
        return found

    def _spec_of(self, game: Game, name: str) -> PolicySpec | None:
        players = self.checkpoints(game) if "/" in name else self.built_in(game)
        return next((player.spec for player in players if player.id == name), None)

    def load(self, game: Game, player: str) -> Policy:
        """Anew each time, since training may have written its file again."""
        return load_policy(self.spec(game, player), game, seed=0, network=self.network)

    def find(self, game: Game, label: str) -> str | None:
        """The id that a seat's label stands for, if any. A label cannot set a search's size."""
        name = bot.name if (bot := Spec.named(label)) else label
        return name if self._spec_of(game, name) else None

    def on_offer(self, game: Game, chairs: Sequence[Chair]) -> list[Chair]:
        """The usual opponent stands in for whoever is not."""
        return [
            chair
            if chair.is_person
            else Chair(player=self.find(game, chair.player) or usual_opponent(game))
            for chair in chairs
        ]

    def seat(self, game: Game, rules: Rules, chairs: Sequence[Chair], script: Any = None) -> Room:
        room = Room(game, rules, self._seats(game, chairs), script=script, network=self.network)
        return self._furnished(room, chairs, chairs)

    def resume(
        self, record: GameRecord, chairs: Sequence[Chair], at: tuple[int, int] | None = None
    ) -> Room:
        game, playing = record.game, self.on_offer(record.game, chairs)
        room = Room.resume(record, self._seats(game, playing), at=at, network=self.network)
        return self._furnished(room, chairs, playing)

    def _seats(self, game: Game, chairs: Sequence[Chair]) -> list[PolicySpec]:
        return [HUMAN if chair.is_person else self.spec(game, chair.player) for chair in chairs]

    def _furnished(self, room: Room, chairs: Sequence[Chair], playing: Sequence[Chair]) -> Room:
        room.labels = [chair.label for chair in chairs]
        room.adviser = self.find(room.game, "think") or "search"
        for seat, chair in enumerate(playing):
            if chair.agent:
                agent = self.find(room.game, chair.agent) or usual_opponent(room.game)
                room.policies[seat] = self.agent_for(room, agent)
            elif seat in room.policies:
                room.policies[seat].name = chair.player  # A checkpoint's own is its path.
        return room

    def agent_for(self, room: Room, player: str) -> Policy:
        policy = room.load(self.spec(room.game, player))
        policy.name = player
        return policy


def _tensor_files(folder: Path, depth: int) -> Iterator[Path]:
    """Links are not followed, as they may lead out of the folder."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.endswith(".safetensors") and entry.is_file(follow_symlinks=False):
            yield Path(entry.path)
        elif depth and entry.is_dir(follow_symlinks=False):
            yield from _tensor_files(Path(entry.path), depth - 1)


def _game_of(file: Path) -> object:
    with suppress(OSError, KorttiError):
        return _game_in_header(file, file.stat().st_mtime_ns)
    return None


@lru_cache(4 * limits.CHECKPOINTS)
def _game_in_header(file: Path, _changed: int) -> object:
    return FORMAT.facts_in(file).get("env")
