"""Finding and reading what runs and sweeps leave. This needs no PyTorch, and writes nothing."""

import csv
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AliasPath, BaseModel, Field, JsonValue, ValidationError

from kortti.support.errors import KorttiError
from kortti.support.files import read_text
from kortti_training.config.files import STATE
from kortti_training.config.keys import Config
from kortti_training.config.settings import BUDGETS, Settings
from kortti_training.runs.older import EARLIER_DEFAULTS, earlier_contents
from kortti_training.runs.results import METRICS, RESULT, RESULT_FORMAT, RESULT_VERSION
from kortti_training.runs.state import FORMAT

SWEEP, LOGS = "sweep.json", "logs"
MAX_RUNS = 10_000
NOT_BEGUN = "not begun"
_MAX_BYTES = 64 << 20

_Seed = Annotated[int, Field(ge=0, lt=1 << 63)]
_Games = Annotated[int, Field(gt=0, lt=1 << 63)]
_Chips = Annotated[float, Field(gt=-1e30, lt=1e30)]


class _File(BaseModel, strict=True):
    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path, _MAX_BYTES)
        try:
            data = json.loads(text)
            json.dumps(data, allow_nan=False)
        except (ValueError, RecursionError):
            raise KorttiError(f"{path} is damaged: it is not JSON") from None
        if not isinstance(data, dict) or data.get("format") != cls.FORMAT:
            raise KorttiError(f"{path} is not a {cls.FORMAT} file")
        if not isinstance(version := data.get("version"), int):
            raise KorttiError(f"{path} is damaged: it has no version")
        if version > cls.VERSION:
            raise KorttiError(
                f"{path} has the newer format version {version}; "
                f"this kortti reads up to {cls.VERSION}, so upgrade it"
            )
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            key = error.errors()[0]["loc"][0]
            raise KorttiError(f"{path} is damaged: its {key} is missing or wrong") from None

    def to_bytes(self) -> bytes:
        data = {"format": self.FORMAT, "version": self.VERSION} | self.model_dump()
        return json.dumps(data, indent=2).encode() + b"\n"


class SweepFile(_File):
    FORMAT, VERSION = "kortti-sweep", 1

    first_seed: _Seed
    seeds: int = Field(ge=1, le=MAX_RUNS)
    settings: dict[Annotated[str, Field(pattern=r"^(\w[\w.=+-]*)?$")], dict[str, JsonValue]]
    """Every key but the seed, by how the names of the setting's run folders begin."""

    def runs(self) -> Iterator[tuple[str, str, int]]:
        """(folder, setting, seed), seed by seed, so that more seeds only add to the end."""
        for seed in range(self.first_seed, self.first_seed + self.seeds):
            for name in sorted(self.settings):
                yield f"{name}_seed={seed}".lstrip("_"), name, seed


class _Score(BaseModel):
    batches: list[_Chips] = Field([], min_length=2, max_length=1024)


class _ResultFile(_File):
    FORMAT, VERSION = RESULT_FORMAT, RESULT_VERSION

    seed: _Seed
    mean: _Chips
    ci95: list[_Chips] = Field(min_length=2, max_length=2)
    scores: dict[str, _Score] = Field(min_length=1)
    decisions: _Seed
    settings: dict[str, JsonValue]
    earlier_settings: dict[str, JsonValue] = {}
    contents: dict[str, str] | None = None
    games: _Games = Field(validation_alias=AliasPath("settings", "evaluation.games"))
    final_games: _Games = Field(validation_alias=AliasPath("settings", "evaluation.final_games"))


def comparable(settings: Settings) -> Settings:
    """Without the seed, and with the keys that an older kortti did not write."""
    with suppress(KorttiError):  # The game need not be installed here.
        settings = Config.of(EARLIER_DEFAULTS | settings).settings()
    return {key: value for key, value in settings.items() if key != "seed"}


def shown(value: Any) -> str:
    if value is None:
        return "default"
    if isinstance(value, list):
        return f"[{','.join(map(shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class Run:
    """A finished run. Its interval is over deals."""

    folder: Path
    settings: Settings
    seed: int
    mean: float
    ci95: tuple[float, float]
    decisions: int
    batches: list[float]
    """Its mean on each batch of deals, over the player counts."""
    curve_luck: float
    """How many times the final score's luck a point of the curve has, from its fewer games."""
    contents: dict[str, str]

    @staticmethod
    def read(folder: Path) -> "Run":
        file = _ResultFile.read(folder / RESULT)
        (low, high), counts = file.ci95, [score.batches for score in file.scores.values()]
        batches = [sum(each) / len(each) for each in zip(*counts, strict=False)]
        earlier = {f"earlier.{key}": values for key, values in file.earlier_settings.items()}
        luck = (len(counts) * file.final_games / file.games) ** 0.5
        score = file.mean, (low, high), file.decisions, batches, luck
        if (contents := file.contents) is None:
            contents = earlier_contents(file.settings, "0.2")
        return Run(folder, comparable(file.settings) | earlier, file.seed, *score, contents)

    def curve(self) -> dict[int, float]:
        """The score against `evaluation.against`, by decisions."""
        path, last = self.folder / METRICS, (-1, "")
        curves: dict[str, dict[int, float]] = defaultdict(dict)
        try:
            for row in csv.DictReader(read_text(path, _MAX_BYTES).split("\n"), restval=""):
                if row["metric"].startswith("score/") and math.isfinite(float(row["value"])):
                    step = int(row["decisions"])
                    curves[row["metric"]][step] = float(row["value"])
                    if step > last[0]:  # An evaluation logs that opponent first.
                        last = step, row["metric"]
        except KorttiError:
            raise
        except (KeyError, ValueError, csv.Error):
            raise KorttiError(f"{path} is damaged") from None
        if not curves[last[1]]:
            raise KorttiError(f"{path} has no scores")
        return dict(sorted(curves[last[1]].items()))


def finished(folder: Path) -> Run | None:
    with suppress(KorttiError):
        return Run.read(folder)
    return None


def note_of(folder: Path, suffix: str) -> Path:
    """A sweep's file about one of its runs. A run's folder must be empty when the run begins."""
    return folder.parent / LOGS / f"{folder.name}.{suffix}"


def why_no_result(folder: Path) -> tuple[str, str]:
    """The status of a run that has no result, and the reason."""
    if os.path.isfile(failure := note_of(folder, "failed")):
        return "failed", f"{read_text(failure, _MAX_BYTES).strip()}; see {note_of(folder, 'log')}"
    if not os.path.isfile(folder / STATE):
        return NOT_BEGUN, "nothing is saved"
    try:
        facts = FORMAT.facts_in(folder / STATE)
        budget = {key: facts["config"].get(key) for key in BUDGETS}  # Its game may be unknown.
        spent = Config.model_construct(**budget).budget_spent(*facts["snapshots"][0])
    except (OSError, LookupError, TypeError, AttributeError):
        raise KorttiError(f"{folder / STATE} is damaged or cannot be read") from None
    if spent < 1:
        return "unfinished", f"{math.floor(100 * spent)} % of its budget was spent at the last save"
    return "unscored", f"it is trained but has no {RESULT}, which `kortti train --resume` adds"


def find_runs(top: Path) -> Iterator[Path | KorttiError]:
    """The runs at or under a folder, with those that a sweep has yet to begin."""
    waiting, seen = [top], set()
    while waiting:
        if (real := os.path.realpath(folder := waiting.pop())) in seen:
            continue
        seen.add(real)  # Links may form a loop.
        try:
            inside = {each.name: each for each in sorted(folder.iterdir(), reverse=True)}
            # Hidden folders hold environments, backups and the trash.
            waiting += (
                path for name, path in inside.items() if name[0] != "." and os.path.isdir(path)
            )
            if STATE in inside or RESULT in inside:
                yield folder
            if SWEEP in inside:
                sweep = SweepFile.read(folder / SWEEP)
                if sweep.seeds * len(sweep.settings) > MAX_RUNS:
                    raise KorttiError(f"{folder / SWEEP} is damaged: it has too many runs")
                yield from (folder / name for name, _, _ in sweep.runs())
        except KorttiError as error:
            yield error
        except OSError as error:
            yield KorttiError(f"cannot read {folder}: {error.strerror}")
