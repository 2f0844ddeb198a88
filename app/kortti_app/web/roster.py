"""The players that a request may name. It names them by id, never by a path or a spec."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kortti.engine.game import Game
from kortti.engine.options import refuse
from kortti.networks.network import pretrained_path
from kortti.policies.checkpoint import FORMAT
from kortti.policies.loading import PolicySpec
from kortti.policies.spec import Spec
from kortti.records import GameRecord
from kortti.records.record import MAX_LABEL
from kortti.support.errors import KorttiError, printable
from kortti_app.session import HUMAN, seats_in, usual_opponent
from kortti_app.web import limits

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
        has_older = is_shipped and pretrained_path(game, "pretrained-0.1") != pretrained_path(game)
        offers = (
            ("pretrained", "the trained agent", is_shipped),
            ("think", "the trained agent, looking ahead", is_shipped),
            ("pretrained-0.1", "the agent of the first release", has_older),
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
        if (found := self._find(game, player)) is None:
            raise refuse("a player", player, f"one of those that are offered for {game.title}")
        return found

    def seats(self, game: Game, players: Sequence[str]) -> list[PolicySpec]:
        return [HUMAN if player == HUMAN else self.spec(game, player) for player in players]

    def adviser(self, game: Game) -> str | None:
        offered = [player.id for player in self.built_in(game)]
        return next((name for name in ("think", "search", "tips") if name in offered), None)

    def players_in(self, record: GameRecord) -> list[str | None]:
        """The id that each seat's label stands for, if any. A label cannot set a search's size."""
        labels = record.players or [""] * record.rules.num_players
        named = [
            bot.name if (bot := Spec.named(spec or "")) else spec or label
            for spec, label in zip(seats_in(record), labels, strict=True)
        ]
        known = {name for name in set(named) if name == HUMAN or self._find(record.game, name)}
        return [name if name in known else None for name in named]

    def _find(self, game: Game, name: str) -> PolicySpec | None:
        players = self.checkpoints(game) if "/" in name else self.built_in(game)
        return next((player.spec for player in players if player.id == name), None)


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
