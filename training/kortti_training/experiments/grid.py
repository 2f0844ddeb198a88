"""From a config and the values to vary, to a sweep's settings, each checked and named."""

import hashlib
import itertools
import json
import math
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from kortti.engine.registry import spec_of
from kortti.support.errors import KorttiError
from kortti.support.own_code import load_named
from kortti_training.config.files import Request
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings, anchored, code_in, merged
from kortti_training.config.typed import plain_key
from kortti_training.experiments.stored import MAX_RUNS, comparable, shown
from kortti_training.runs import plan
from kortti_training.runs.hardware import choose_hardware, usual_settings
from kortti_training.runs.ranks import Ranks

MAX_SETTINGS = 1000
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Setting:
    request: Request
    config: Config

    def seeded(self, seed: int) -> Request:
        return self.request.changed({"seed": seed, "game": spec_of(self.config.played_game())})


def grid(base: Request, vary: Mapping[str, Iterable[Any]], seeds: int) -> dict[str, Setting]:
    """By name. A name does not depend on the order of the keys or of their values."""
    lists = _lists(vary, base.changes)
    count = math.prod(map(len, lists.values()))
    if count > MAX_SETTINGS or count * seeds > MAX_RUNS:
        raise KorttiError(
            f"a sweep may have {MAX_SETTINGS:,} settings and {MAX_RUNS:,} runs, "
            f"not {count:,} settings with {seeds:,} seeds each"
        )
    if merged(base.file_settings, base.changes).get("evaluation.seed") is None:
        base = base.changed({"evaluation.seed": 0})
    found: dict[str, tuple[str, str, Setting]] = {}
    for values in itertools.product(*lists.values()):
        given = dict(zip(lists, values, strict=True))
        changes = anchored(given)
        label = " ".join(f"{key}={shown(value)}" for key, value in changes.items())
        try:
            setting = _checked(base.changed(changes), seeds)
        except KorttiError as error:
            raise KorttiError(f"with {label}: {error}") if label else error from None
        settings = comparable(setting.config.settings())
        if (identity := json.dumps(settings, sort_keys=True)) in found:
            raise KorttiError(f"{found[identity][0]} and {label} come to the same settings")
        found[identity] = label, _name({key: settings.get(key) for key in changes}), setting
    uses = Counter(name.lower() for _, name, _ in found.values())  # File systems may ignore case.
    named = {}
    for identity, (_, name, setting) in found.items():
        if uses[name.lower()] > 1 or len(name) > _LONGEST_NAME:
            name = f"{name[:_LONGEST_NAME]}_{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
        named[name.lstrip("_")] = setting
    return named


def _lists(vary: Mapping[str, Iterable[Any]], fixed: Settings) -> dict[str, list[Any]]:
    lists = {}
    for given, values in vary.items():
        key = plain_key(given)
        if key in ("seed", "evaluation.seed"):
            raise KorttiError(
                f"{key} cannot be varied: --seeds counts up from seed, "
                "and all runs are scored on the same deals"
            )
        if key in fixed or key in lists:
            raise KorttiError(f"{key} is both varied and set, or varied twice")
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        lists[key] = list(itertools.islice(values, MAX_RUNS)) if is_list else []
        if not lists[key]:
            raise KorttiError(f"{key} needs a list of values to vary, not {reprlib.repr(values)}")
    return lists


def _checked(request: Request, seeds: int) -> Setting:
    """As far as can be known without playing."""
    config = request.config()
    request.changed({"seed": config.seed + seeds - 1}).config()
    for spec in sorted({*code_in(config.settings()), spec_of(config.played_game())}):
        if spec.startswith("__main__:"):
            raise KorttiError(f"a run's own process cannot import {spec}: move it into a module")
    for spec in filter(None, (config.ppo.loss, config.ppo.reward)):
        load_named(spec)
    # A device that is there is not tried, which would take it from the runs.
    backend = {"cuda": torch.cuda, "mps": torch.backends.mps}.get(config.device)
    if backend and not backend.is_available():
        choose_hardware(config.device, config.precision, config.gains_by_bfloat16, Ranks())
    with usual_settings():
        return Setting(request, plan.new_run(request).config)


def _name(varied: Settings) -> str:
    def brief(value: Any) -> str:
        if isinstance(value, list):
            return "+".join(map(brief, value)) or "none"
        return os.path.basename(shown(value))  # noqa: PTH119

    name = "_".join(f"{key}={brief(varied[key])}" for key in sorted(varied))
    return re.sub(r"[^\w.=+-]+", "-", name, flags=re.ASCII)
