"""`report`: runs in groups that differ only in their seeds."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from kortti.support.errors import KorttiError
from kortti.support.files import typed_path
from kortti_training.config.contents import by_content
from kortti_training.config.settings import Settings
from kortti_training.config.typed import parse_settings
from kortti_training.evaluation.export import Cell, Mean, Table
from kortti_training.evaluation.score import Estimate
from kortti_training.experiments.curves import Curve
from kortti_training.experiments.hparams import HParams
from kortti_training.experiments.intervals import interval
from kortti_training.experiments.stored import (
    SWEEP,
    Run,
    SweepFile,
    comparable,
    find_runs,
    shown,
    why_no_result,
)
from kortti_training.runs.results import RESULT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Setting = str | os.PathLike[str] | Mapping[str, Any]
"""Names a group: by some of its settings, also as `KEY=VALUE KEY=VALUE`, or by its runs' folder."""
_MOST_NAMED = 6


@dataclass(frozen=True)
class Group:
    settings: Settings
    """Those in which the report's runs differ. None is a key that is not set."""
    runs: list[Run]
    shown: dict[str, str]
    """Those settings, in the shortest form that tells the groups apart."""
    estimate: Estimate | None
    """Over seeds and deals. One seed has none."""
    minus_best: Estimate | None
    """Its score less that of the best group, without the luck of the deals that both played."""

    @property
    def label(self) -> str:
        return " ".join(map("=".join, self.shown.items()))

    @cached_property
    def curve(self) -> Curve | None:
        return Curve.of(self.runs)

    @property
    def seeds(self) -> int:
        return len(self.runs)

    @property
    def mean(self) -> float:
        return fmean(run.mean for run in self.runs)

    @property
    def ci95(self) -> tuple[float, float] | None:
        return self.estimate.ci95 if self.estimate else None

    def to_dict(self) -> dict[str, Any]:
        runs = [
            {"folder": str(r.folder), "seed": r.seed, "mean": r.mean, "ci95": list(r.ci95)}
            for r in self.runs
        ]
        score: dict[str, Any] = {"mean": self.mean, "ci95": self.ci95 and list(self.ci95)}
        score["minus_best"] = self.minus_best and self.minus_best.to_dict()
        score["curve"] = self.curve and self.curve.to_dict()
        return {"settings": self.settings, "seeds": self.seeds, **score, "runs": runs}

    def minus(self, other: "Group") -> Mean:
        """Without the luck of the deals that both played."""
        if other is self:
            return Mean(None)
        gap = interval(self.runs, other.runs)
        return Mean(gap.mean, gap.ci95) if gap else Mean(self.mean - other.mean)


@dataclass(frozen=True)
class LeftOut:
    folder: Path
    status: str
    """`not begun`, `unfinished`, `unscored`, `failed`, `damaged` or `repeated`."""
    reason: str


@dataclass(frozen=True)
class Report:
    groups: list[Group]
    """The best first."""
    common_settings: Settings
    left_out: list[LeftOut]
    warnings: list[str]

    def group(self, setting: Setting | Group) -> Group:
        """The one group that has some settings, or whose runs are in a folder."""
        if isinstance(setting, Group):
            return setting
        found = [group for group in self.groups if self._is_named(group, setting)]
        if len(found) != 1:
            labels = [group.label or "all runs" for group in found or self.groups]
            known = "; ".join(labels[:_MOST_NAMED] + ["..."] * (len(labels) > _MOST_NAMED))
            problem = f"{len(found)} groups, not one" if found else "none of the groups"
            raise KorttiError(f"{setting} fits {problem}: {known or 'no run has a result'}")
        return found[0]

    def _is_named(self, group: Group, setting: Setting) -> bool:
        if not isinstance(setting, Mapping):
            text = os.fspath(setting)
            if os.path.isdir(typed_path(text)):
                home = os.path.realpath(typed_path(text))
                return any(
                    Path(os.path.realpath(r.folder)).is_relative_to(home) for r in group.runs
                )
            if group.label == text:
                return True
            setting = parse_settings(re.split(r"[\s,]+(?=[\w.-]+=)", text), "a setting")
        own = self.common_settings | group.settings
        return all(
            key in own and _is_value(value, own[key], group.shown.get(key))
            for key, value in setting.items()
        )

    def difference(self, first: Setting | Group, second: Setting | Group) -> Estimate:
        """The first's score less the second's, with its interval over seeds and deals."""
        one, other = self.group(first), self.group(second)
        if one is other:
            raise KorttiError(f"both settings name the same group: {one.label or 'all runs'}")
        if not (gap := interval(one.runs, other.runs)):
            raise KorttiError("a difference has an interval only with two seeds of each setting")
        return gap

    def table(self, baseline: Setting | Group | None = None, by_key: bool = True) -> Table:
        """Each group's score, and its difference from the best or from `baseline`.

        The settings have a column for each key, or else one last column.
        """
        if not self.groups:
            raise KorttiError("no run has a result, so there is no table")
        base = self.groups[0] if baseline is None else self.group(baseline)
        caption = [f"{self.title} (95 % intervals over seeds and deals)."]
        caption += [f"The baseline is {base.label or 'all runs'}."] * (baseline is not None)
        if any(group.ci95 is None for group in self.groups):
            caption.append("A single seed has no interval over seeds.")
        header = ["Score", f"Minus the {'best' if baseline is None else 'baseline'}", "Seeds"]
        rows: list[list[Cell]] = []
        for group in self.groups:
            figures = Mean(group.mean, group.ci95), group.minus(base), group.seeds
            values = (
                value if type(value := group.settings[key]) in (int, float) else text
                for key, text in group.shown.items()
            )
            rows.append([*values, *figures] if by_key else [*figures, group.label or "all runs"])
        return Table(caption, [*base.shown, *header] if by_key else [*header, "Settings"], rows)

    def to_dict(self, baseline: Setting | Group | None = None) -> dict[str, Any]:
        groups, base = [group.to_dict() for group in self.groups], {}
        if baseline is not None:
            base["baseline"] = (chosen := self.group(baseline)).settings
            for group, entry in zip(self.groups, groups, strict=True):
                mean, ci95, _ = group.minus(chosen)
                gap = {"mean": mean, "ci95": ci95 and list(ci95)}
                entry["minus_baseline"] = None if group is chosen else gap
        return {
            "groups": groups,
            **base,
            "common_settings": self.common_settings,
            "left_out": [vars(run) | {"folder": str(run.folder)} for run in self.left_out],
            "warnings": self.warnings,
        }

    @property
    def title(self) -> str:
        """What the scores are, as far as the groups agree on it."""
        parts = {"game": "in {}", "players": "for {} players", "evaluation.against": "against {}"}
        agreed = {key: self.common_settings.get(key) for key in parts}
        said = (parts[k].format(_brief(v).strip("[]")) for k, v in agreed.items() if v)
        return " ".join(["Chips an episode", *said])

    def plot(self, file: str | os.PathLike[str] | None = None) -> "Figure":
        """The score's curves with 95 % bands. A `file` gets them as PNG, SVG or PDF."""
        from kortti_training.experiments.plot import plot

        return plot(self, file)

    def write_hparams(self, logdir: str | os.PathLike[str]) -> None:
        """Put every counted run into TensorBoard's HParams view of this folder."""
        view = HParams(typed_path(logdir), [g.runs[0].settings for g in self.groups])
        for run in (run for group in self.groups for run in group.runs):
            view.write(run)


def report(*folders: str | os.PathLike[str]) -> Report:
    """Do what `kortti report` does. A folder is a sweep or a run, or has such folders in it."""
    left_out: list[LeftOut] = []
    found: list[Run] = []
    for folder in _run_folders(folders, left_out):
        try:
            if os.path.lexists(folder / RESULT):
                found.append(Run.read(folder))
            else:
                left_out.append(LeftOut(folder, *why_no_result(folder)))
        except KorttiError as error:
            left_out.append(LeftOut(folder, "damaged", str(error)))
    by_settings: dict[str, dict[int, Run]] = {}
    for run in _told_apart(found):
        first = by_settings.setdefault(_key(run.settings), {}).setdefault(run.seed, run)
        if first is not run:
            reason = f"it has the settings and the seed of {first.folder}"
            left_out.append(LeftOut(run.folder, "repeated", reason))

    seeded = [[runs[seed] for seed in sorted(runs)] for runs in by_settings.values()]
    seeded.sort(key=lambda runs: -fmean(run.mean for run in runs))
    settings = [runs[0].settings for runs in seeded]
    keys = differing(settings + _planned(left_out))
    texts = {key: _told_briefly([each.get(key) for each in settings]) for key in keys}
    groups = [
        Group(
            {key: runs[0].settings.get(key) for key in keys},
            runs,
            {key: texts[key][place] for key in keys},
            interval(runs),
            None if runs is seeded[0] else interval(runs, seeded[0]),
        )
        for place, runs in enumerate(seeded)
    ]
    common = {k: v for each in settings[:1] for k, v in each.items() if k not in keys}
    return Report(groups, common, left_out, _warnings(groups, differing(settings)))


def _run_folders(given: Iterable[str | os.PathLike[str]], left_out: list[LeftOut]) -> list[Path]:
    folders: dict[str, Path] = {}
    for path in map(typed_path, given):
        if not os.path.isdir(path):
            raise KorttiError(f"{path} is not a folder")
        found = list(find_runs(path))
        errors = [each for each in found if isinstance(each, KorttiError)]
        if len(errors) == len(found):
            raise errors[0] if errors else KorttiError(f"{path} holds no run and no sweep")
        left_out += [LeftOut(path, "damaged", str(error)) for error in errors]
        for folder in (each for each in found if isinstance(each, Path)):
            folders.setdefault(os.path.realpath(folder), folder)
    if not folders:
        raise KorttiError("name at least one folder to report on")
    return list(folders.values())


def _told_apart(runs: list[Run]) -> Iterator[Run]:
    """Where a spec has stood for different code or weights, each gets its digest added."""
    versions = Counter(spec for spec, _ in {pair for run in runs for pair in run.contents.items()})
    for run in runs:
        names = {s: f"{s}@{digest[:8]}" for s, digest in run.contents.items() if versions[s] > 1}
        yield replace(run, settings=by_content(run.settings, names))


def _planned(left_out: list[LeftOut]) -> list[Settings]:
    """The settings of incomplete sweeps, so that even their first group is told by its own."""
    planned: list[Settings] = []
    for folder in dict.fromkeys(run.folder.parent for run in left_out):
        with suppress(KorttiError):
            planned += map(comparable, SweepFile.read(folder / SWEEP).settings.values())
    return planned


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def differing(settings: list[Settings]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if len({_key(each.get(key)) for each in settings}) > 1]


def _brief(value: Any) -> str:
    """With the last two parts of each path: a run's checkpoints all have the same names."""
    if isinstance(value, list):
        return f"[{','.join(map(_brief, value))}]"
    is_path = isinstance(value, str) and os.path.isabs(value)  # noqa: PTH117
    return str(Path(*Path(value).parts[-2:])) if is_path else shown(value)


def _told_briefly(values: list[Any]) -> list[str]:
    """In the shortest form that tells the values apart."""
    forms = ([form(value) for value in values] for form in (_brief, shown, _key))
    return next(texts for texts in forms if len(set(texts)) == len(set(map(_key, values))))


def _is_value(given: Any, stored: Any, text: str | None) -> bool:
    """As a report shows it, or as it was typed for the sweep."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given) in (text, shown(stored)) or os.path.abspath(given) == stored
    return stored in (given, [given]) or shown(given) == text


def _warnings(groups: list[Group], keys: list[str]) -> list[str]:
    yardstick = ("game", "players", "evaluation.against", "evaluation.final_games")
    found = []
    if unlike := [key for key in keys if key in yardstick or key.startswith("rules.")]:
        found.append(f"the groups were not scored alike: they differ in {', '.join(unlike)}")
    deals = ({_key(r.settings.get("evaluation.seed", r.seed)) for r in g.runs} for g in groups)
    if len(set(map(frozenset, deals))) > 1:
        found.append("the groups were scored on different deals; evaluation.seed fixes them")
    return found
