"""A cross-table: every policy against a table of every other, all on the same deals."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import permutations, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti.policies.spec import Spec
from kortti.support.errors import CheckpointError, KorttiError, printable
from kortti.support.files import typed_path
from kortti_training.evaluation.export import Cell, Mean, Table
from kortti_training.evaluation.match import Progress, load_sides, play_match
from kortti_training.evaluation.pictures import literal, new_figure
from kortti_training.evaluation.score import Estimate, Score
from kortti_training.experiments.comparison import report
from kortti_training.experiments.intervals import pooled
from kortti_training.experiments.stored import find_runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_SNAPSHOTS = 6
MAX_ENTRANTS = 32


@dataclass(frozen=True)
class Pool:
    """One entrant of several policies that differ only in their seeds."""

    name: str
    policies: Sequence[Policy]


@dataclass(frozen=True)
class Ladder:
    game: Game
    rules: Rules
    seed: int
    names: list[str]
    scores: dict[tuple[int, int], Score]
    """By (entrant, opponent). An entrant does not play itself: that score counts as zero."""
    samples: dict[tuple[int, int], Array]
    """Likewise: [the entrant's seed, the opponent's seed, set]."""

    def overall(self, policy: int) -> Estimate:
        """The mean score against the whole field, in which the policy itself counts as zero."""
        # Cells share their deals, so they are added set by set before the interval is taken.
        cells, size = [c for (row, _), c in self.samples.items() if row == policy], len(self.names)
        own = np.sum([cell.mean(axis=1) for cell in cells], axis=0) / size
        return pooled(own.mean(axis=0), [own, *(cell.mean(axis=0) / size for cell in cells)])

    @property
    def games(self) -> int:
        """The games of each match. A cell has a match for each pair of seeds."""
        return self.scores[0, 1].games // (self.seeds[0] * self.seeds[1])

    @property
    def seeds(self) -> list[int]:
        return [len(self.samples[row, int(not row)]) for row in range(len(self.names))]

    @property
    def caption(self) -> list[str]:
        rules = "".join(f", {key}={value}" for key, value in self.rules.house_rules().items())
        each, over = ("pair of seeds", " over seeds and deals")
        if max(self.seeds) == 1:
            each, over = "cell", ""
        return [
            f"A ladder of {self.game.title} for {self.rules.num_players} players{rules} "
            f"({self.games:,} games a {each}).",
            f"Row against a table of the column, in chips an episode (95 % intervals{over}).",
        ]

    def to_dict(self) -> dict[str, Any]:
        indices, cells = range(len(self.names)), {k: s.to_dict() for k, s in self.scores.items()}
        for pair, samples in self.samples.items():
            if samples.shape[:2] != (1, 1):
                cells[pair]["by_seeds"] = samples.mean(axis=2).tolist()
        return {
            "policies": self.names,
            "seeds": self.seeds,
            "games": self.games,
            "scores": [[cells.get((row, column)) for column in indices] for row in indices],
            "overall": [self.overall(row).to_dict() for row in indices],
            "game": self.game.id,
            "seed": self.seed,
            "rules": asdict(self.rules),
        }

    def table(self) -> Table:
        indices, has_pools = range(len(self.names)), max(self.seeds) > 1
        rows: list[list[Cell]] = []
        for row, (name, seeds) in enumerate(zip(self.names, self.seeds, strict=True)):
            scores = [self.overall(row), *(self.scores.get((row, other)) for other in indices)]
            means = (Mean(score.mean, score.ci95) if score else Mean(None) for score in scores)
            rows.append([row + 1, name, *[seeds] * has_pools, *means])
        header = ["No.", "Policy", *["Seeds"] * has_pools, "Overall"]
        return Table(self.caption, header + [f"Against {other + 1}" for other in indices], rows)

    def plot(self, file: str | os.PathLike[str] | None = None) -> "Figure":
        """A heat map: blue where the row beats a table of the column, and red where it loses."""
        count = len(self.names)
        means = np.full((count, count), np.nan)

        def draw(axes: "Axes") -> None:
            for (row, column), score in self.scores.items():
                means[row, column] = score.mean
                axes.text(column, row, str(score).replace(" ", "\n", 1), ha="center", va="center")
            limit = 2 * np.nanmax(abs(means)) or 1  # The paler half, under dark text.
            axes.imshow(means, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
            labels = [f"{n}. {literal(printable(name))}" for n, name in enumerate(self.names, 1)]
            axes.set_xticks(range(count), map(str, range(1, count + 1)))
            axes.set_yticks(range(count), labels)
            axes.set_title(literal("\n".join(self.caption)), fontsize="medium")

        return new_figure(draw, (0.9 * count, 0.6 * count), file)


def load_entrants(
    game: Game,
    rules: Rules,
    specs: Sequence[PolicySpec],
    snapshots: int = DEFAULT_SNAPSHOTS,
    *,
    network: Any = None,
) -> list[Policy | Pool]:
    """The policies of some specs. A run folder stands for up to `snapshots` of its checkpoints,
    and a sweep or a folder of runs for a pool of each of its settings."""
    snapshots = whole_number("snapshots", snapshots, 1, MAX_ENTRANTS)
    load = partial(load_policy, env=game, rules=rules, network=network)
    entrants: list[Policy | Pool] = []
    for spec in specs:
        run = Spec.parse(spec) if isinstance(spec, str | os.PathLike) else None
        if run and run.kind == "checkpoint" and os.path.isdir(typed_path(run.name)):
            folder = Path(run.name)
            entrants += _load_run(load, folder, run.suffix, snapshots) or _load_sweep(
                load, folder, run.suffix
            )
        else:
            entrants.append(load(spec))
    _check_count(len(entrants))
    return entrants


def _check_count(entrants: int) -> None:
    if not 2 <= entrants <= MAX_ENTRANTS:
        raise KorttiError(
            f"a ladder takes 2 to {MAX_ENTRANTS} policies, and these specs give {entrants}"
        )


def _load_sweep(load: Callable[..., Policy], folder: Path, suffix: str) -> list[Pool]:
    """The best checkpoints of the finished runs, grouped as a report groups them."""
    if not any(find_runs(typed_path(folder))):
        raise CheckpointError(
            f"'{folder}' is not a run folder or a sweep: it has no snapshots, "
            "no latest.safetensors and no runs"
        )
    found = report(folder)
    if found.left_out:
        first = found.left_out[0]
        count = f"{len(found.left_out):,} of the runs in {folder}"
        why = f"{count}, as kortti report tells: {first.folder} is {first.status}"
        if not found.groups:
            raise CheckpointError(f"there is no result for {why}")
        warnings.warn(f"the ladder leaves out {why}", stacklevel=3)
    _check_count(max(len(found.groups), 2))
    return [
        Pool(
            f"{folder}{suffix} {group.label}".rstrip(),
            [load(f"{run.folder / 'best.safetensors'}{suffix}") for run in group.runs],
        )
        for group in found.groups
    ]


def _load_run(load: Callable[..., Policy], folder: Path, suffix: str, most: int) -> list[Policy]:
    """Evenly spaced checkpoints of a run, oldest first, always with the newest; or none.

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
        return []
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
    entrants: Sequence[Policy | Pool],
    *,
    games: int,
    seed: int = 0,
    progress: Progress | None = None,
) -> Ladder:
    """Policies are reseeded for each match, which makes it the score that `evaluate` gives."""
    pools = [each.policies if isinstance(each, Pool) else [each] for each in entrants]
    _check_count(len(pools))
    if not all(map(len, pools)):
        raise KorttiError("a pool in a ladder needs at least one policy")
    cells = list(permutations(range(len(pools)), 2))
    matches, played = sum(len(pools[row]) * len(pools[column]) for row, column in cells), 0

    def tell(done: int, total: int) -> None:
        if progress:
            progress(played * total + done, matches * total)

    scores, samples = {}, {}
    for row, column in cells:
        found = []
        for pair in product(pools[row], pools[column]):
            sides = load_sides(game, rules, *pair, seed)
            found.append(play_match(game, rules, *sides, games=games, seed=seed, progress=tell))
            played += 1
        samples[row, column] = _by_seeds(found, len(pools[row]))
        scores[row, column] = _pooled_score(found, len(pools[row]))
    return Ladder(game, rules, seed, [each.name for each in entrants], scores, samples)


def _by_seeds(matches: Sequence[Estimate], rows: int) -> Array:
    return np.reshape([each.samples for each in matches], (rows, len(matches) // rows, -1))


def _pooled_score(matches: list[Score], rows: int) -> Score:
    def pool(parts: Sequence[Estimate]) -> Estimate:
        table = _by_seeds(parts, rows)
        return pooled(table.mean(axis=(0, 1)), [table.mean(axis=1), table.mean(axis=0)])

    by_deal = {name: pool([each.by_deal[name] for each in matches]) for name in matches[0].by_deal}
    by_seat = tuple(map(pool, zip(*(each.by_seat for each in matches), strict=True)))
    total, games = pool(matches), sum(each.games for each in matches)
    return Score(total.samples, total.mean, total.ci95, games, by_deal, by_seat)
