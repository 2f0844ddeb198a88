"""A cross-table: every policy against a table of every other, all on the same deals."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti.policies.spec import Spec
from kortti.support.errors import CheckpointError, KorttiError, printable
from kortti.support.files import typed_path
from kortti_training.evaluation.match import Progress, load_sides, play_match
from kortti_training.evaluation.pictures import picture
from kortti_training.evaluation.score import Estimate, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_SNAPSHOTS = 6
MAX_ENTRANTS = 32


@dataclass(frozen=True)
class Ladder:
    names: list[str]
    scores: dict[tuple[int, int], Score]
    """By (policy, opponent). A policy does not play itself: that score is zero by symmetry."""

    def overall(self, policy: int) -> Estimate:
        """The mean score against the whole field, in which the policy itself counts as zero."""
        # Cells share their deals, so they are added set by set before the interval is taken.
        total = sum(score.samples for (row, _), score in self.scores.items() if row == policy)
        return Estimate.of(np.asarray(total) / len(self.names))

    @property
    def games(self) -> int:
        """The games of each cell."""
        return self.scores[0, 1].games

    def to_dict(self) -> dict[str, Any]:
        indices, cells = range(len(self.names)), {k: s.to_dict() for k, s in self.scores.items()}
        return {
            "policies": self.names,
            "games": self.games,
            "scores": [[cells.get((row, column)) for column in indices] for row in indices],
            "overall": [self.overall(row).to_dict() for row in indices],
        }

    def heat_map(self, title: str) -> bytes:
        """A PNG: blue where the row beats a table of the column, and red where it loses."""
        count = len(self.names)
        means = np.full((count, count), np.nan)

        def draw(axes: "Axes") -> None:
            for (row, column), score in self.scores.items():
                means[row, column] = score.mean
                axes.text(column, row, str(score).replace(" ", "\n", 1), ha="center", va="center")
            limit = 2 * np.nanmax(abs(means)) or 1  # The paler half, under dark text.
            axes.imshow(means, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
            labels = [f"{number}. {printable(name)}" for number, name in enumerate(self.names, 1)]
            axes.set_xticks(range(count), map(str, range(1, count + 1)))
            axes.set_yticks(range(count), labels)
            axes.set_title(title, fontsize="medium")

        return picture(draw, (0.9 * count, 0.6 * count), "png")


def load_entrants(
    game: Game,
    rules: Rules,
    specs: Sequence[PolicySpec],
    snapshots: int = DEFAULT_SNAPSHOTS,
    *,
    network: Any = None,
) -> list[Policy]:
    """The policies of some specs. A run folder stands for up to `snapshots` of its checkpoints."""
    snapshots = whole_number("snapshots", snapshots, 1, MAX_ENTRANTS)
    load, entrants = partial(load_policy, env=game, rules=rules, network=network), []
    for spec in specs:
        run = Spec.parse(spec) if isinstance(spec, str | os.PathLike) else None
        if run and run.kind == "checkpoint" and os.path.isdir(typed_path(run.name)):
            entrants += _load_run(load, Path(run.name), run.suffix, snapshots)
        else:
            entrants.append(load(spec))
    if not 2 <= len(entrants) <= MAX_ENTRANTS:
        raise KorttiError(
            f"a ladder takes 2 to {MAX_ENTRANTS} policies, and these specs give {len(entrants)}"
        )
    return entrants


def _load_run(load: Callable[..., Policy], folder: Path, suffix: str, most: int) -> list[Policy]:
    """Evenly spaced checkpoints of a run, oldest first, always with the newest.

    A run that draws its moves is for its best checkpoint, which takes the newest's place.
    """
    run = Path(os.path.realpath(typed_path(folder)))
    run = run.parent if run.name == "snapshots" and not (run / "snapshots").is_dir() else run
    found = {
        int(path.stem): path
        for path in (run / "snapshots").glob("*.safetensors")
        if path.stem.isdecimal()
    }
    if (latest := run / "latest.safetensors").is_file():
        decisions = getattr(load(latest), "decisions_trained", 0)
        found.setdefault(decisions, latest)
    if (best := run / "best.safetensors").is_file():
        chosen = load(best)
        if not found or chosen.draws:
            found[max(found, default=getattr(chosen, "decisions_trained", 0))] = best
    if not found:
        raise CheckpointError(
            f"'{folder}' is not a run folder: it has no snapshots and no latest.safetensors"
        )
    ages = sorted(found)
    policies = []
    for index in np.linspace(len(ages) - 1, 0, min(most, len(ages))).round().astype(int)[::-1]:
        policy = load(f"{found[ages[index]]}{suffix}")
        policy.name = f"{folder}@{ages[index]:,}{suffix}"
        policies.append(policy)
    return policies


def play_ladder(
    game: Game,
    rules: Rules,
    entrants: Sequence[Policy],
    *,
    games: int,
    seed: int = 0,
    progress: Progress | None = None,
) -> Ladder:
    """Policies are reseeded for each cell, which makes it the score that `evaluate` gives."""
    pairs = list(permutations(range(len(entrants)), 2))
    scores: dict[tuple[int, int], Score] = {}

    def report(done: int, total: int) -> None:
        if progress:
            progress(len(scores) * total + done, len(pairs) * total)

    for row, column in pairs:
        hero, others = load_sides(game, rules, entrants[row], entrants[column], seed)
        scores[row, column] = play_match(
            game, rules, hero, others, games=games, seed=seed, progress=report
        )
    return Ladder([policy.name for policy in entrants], scores)
