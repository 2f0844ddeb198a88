"""Positions with the moves to make there, from records or from a teacher."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from kortti.compiling.compiled import Array, kernel, taken, words
from kortti.engine.game import Game
from kortti.engine.moves import as_mask, legal_at
from kortti.engine.views import views_at
from kortti.networks.architecture import ABSENT
from kortti.networks.encoding import Reading
from kortti.policies.base import Policy
from kortti.policies.stakes import stakes
from kortti.records import GameRecord, load_record
from kortti.records.decisions import choices_in
from kortti.support.errors import KorttiError
from kortti_training.ppo.experience import Decisions
from kortti_training.ppo.rollout import evenly_spread, held
from kortti_training.ppo.threads import own_code


@dataclass
class Examples:
    views: Array
    held: Array
    candidates: Array
    odds: Array
    """[row, action]: the weight that each candidate should have."""
    values: Array
    """In units of the stake. NaN where none is known."""

    def __len__(self) -> int:
        return len(self.views)

    def take(self, rows: Array) -> Self:
        _, *plain = vars(self).values()
        return type(self)(taken(self.views, rows), *(array[rows] for array in plain))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        views = np.concatenate([words(part.views) for part in parts])
        plain = (np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)[1:])
        return cls(views.view(parts[0].views.dtype).ravel(), *plain)

    def as_decisions(self, reading: Reading) -> Decisions:
        """Each stands alone, with its value as its reward, and 1 as its log-probability if so."""
        size, experts = len(self), reading.triage(self.views, self.candidates)[1]
        nothing, is_known = np.zeros(size, np.float32), np.isfinite(self.values)
        guides = np.where(self.odds > 0, np.log(self.odds.clip(1e-30)), np.float32(ABSENT))
        return Decisions(
            *(reading.game, self.views, self.held, self.candidates, self.odds.argmax(axis=1)),
            *(is_known.astype(np.float32), nothing, nothing + 1, np.nan_to_num(self.values)),
            np.full(size, -1),
            [np.flatnonzero(experts == n) for n in range(len(reading.encoders))],
            guides=guides,
        )


def taught(decisions: Decisions, teacher: Policy, bare_share: float) -> Examples:
    """What a teacher would have done in the learner's place, with the history that a `bare_share`
    of the examples then lose."""
    views, options, values = decisions.views, decisions.candidates, decisions.chips.copy()
    _add_later(decisions.next, values)
    with own_code if teacher.origin else nullcontext():
        odds = teacher.judge(views, options).odds if teacher.draws else None
        if odds is None:
            odds = np.eye(decisions.game.num_actions)[teacher.choose(views, options)]
    views["history"][evenly_spread(bare_share, len(views))] = -1
    return Examples(
        views, decisions.held, options, odds.astype(np.float32), values / decisions.stakes
    )


@kernel()
def _add_later(next_rows: Array, chips: Array) -> None:
    for row in range(len(chips) - 1, -1, -1):
        chips[row] += chips[next_rows[row]] if next_rows[row] >= 0 else 0


def records_in(paths: Sequence[Path], game: Game, skipped: list[str]) -> Iterator[GameRecord]:
    """Of files, and of the `.json` files in folders. Each that is not one of `game` is named."""
    files = [file for path in paths for file in _files_in(path)]
    for file in {file.resolve(): file for file in files}.values():
        try:
            if (record := load_record(file)).game.id != game.id:
                raise KorttiError(f"{file}: it is a record of {record.game.id}")
            yield record
        except KorttiError as error:
            skipped.append(str(file))
            warnings.warn(f"skipped {error}", stacklevel=2)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() == ".json")
    return sorted(f for f in found if not any(p[0] == "." for p in f.relative_to(path).parts))


def recorded(record: GameRecord, reading: Reading, players: Sequence[str]) -> list[Examples]:
    """By deal, the choices of the seats with one of those labels, or else of all."""
    game, (tables, moves, chips) = record.game, choices_in(record)
    labels, wanted = record.players or (), {name.strip().lower() for name in players}
    seats = [seat for seat, label in enumerate(labels) if label.strip().lower() in wanted]
    rows = np.flatnonzero(np.isin(tables["turn"], seats) | (not players))
    views = views_at(game, tables, rows, tables["turn"][rows], True)
    candidates = reading.triage(views, legal_at(tables, rows))[0]
    mask, actions = as_mask(candidates, game.num_actions), np.arange(game.num_actions)
    # A candidate stands for the equivalent cards above it.
    chosen = np.where(mask & (actions <= moves[rows, None]), actions, -1).max(axis=1, initial=0)
    values = chips[rows] / stakes(game, record.rules)[tables["stage"][rows]]
    odds = np.eye(game.num_actions, dtype=np.float32)[chosen]
    examples, deals = (
        Examples(views, held(tables, rows), candidates, odds, values),
        tables["deal"][rows],
    )
    is_choice = mask.sum(axis=1) > 1
    return [
        examples.take(np.flatnonzero(is_choice & (deals == n))) for n in np.unique(deals[is_choice])
    ]
