"""Modules that have moved since a release, which stay importable under their old paths."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _all(old: str, new: str, names: str) -> dict[str, str]:
    return {old.format(name): new.format(name) for name in names.split()}


_CORE = "bitsets cards compiled engine errors files flow game memory playouts script shuffle tables"
_GAMES = "davoserjazz fan_tan newmarket"
_RUNS = "best_response errors plan ranks reporter signals state trainer"

# Where each module's names are now. `k.` is `kortti.`, `g.` is `kortti.games.`, `t.` is
# `kortti_training.` and `a.` is `kortti_app.`.
_MOVED = {
    **_all("k.{}", "k.core.{}", f"{_CORE} tensor_file"),
    **_all("k.{}", "k.core.registry", "catalogue registration"),
    **_all("k.{}", "", "features observations policies.tips"),
    **_all("g.{}", "k.core.{}", "options table"),
    **_all("g.{}", "g.{}.rules", "davoserjazz newmarket sevens tricks"),
    "g.davoserjazz_options": "g.davoserjazz.options g.sevens.options",
    "g.newmarket_options": "g.newmarket.options",
    **_all("k.observations.{}", "k.core.{}", "bits layout"),
    **_all("k.observations.{}", "g.{}.observation", _GAMES),
    "k.observations.common": "k.core.observation",
    "k.observations.state": "k.adapters.spaces",
    **_all("k.features.{}", "g.{}.features", "fan_tan newmarket sevens tricks"),
    **_all("k.features.{}", "k.core.features", "common holders"),
    "k.features.arms": "g.sevens.arms",
    "k.features.encoding": "k.policies.encoding",
    "k.features.runs": "g.newmarket.features",
    **_all("k.policies.tips.{}", "g.{}.tips", "fan_tan newmarket"),
    **_all("k.policies.search.{}", "g.{}.search", "fan_tan newmarket"),
    **_all("k.{}.davoserjazz", "g.davoserjazz.players", "features policies.tips policies.search"),
    "k.policies.search.common": "k.policies.search.positions",
    **_all("k.render.{}", "k.core.{}", "scene words"),
    **_all("k.render.{}", "g.{}.scene", "fan_tan newmarket"),
    "k.render.davoserjazz": "g.davoserjazz.guide g.tricks.scene",
    "k.records.closing": "k.core.step",
    "t.allocator": "t.runs.allocator",
    "t.settings": "t.config.typed",
    **_all("t.{}", "a.{}", "cli terminal"),
    **_all("t.cli.{}", "a.cli.{}", "evaluate exploit ladder play replay shared train"),
    "t.cli.training_display": "a.cli.training",
    **_all("t.terminal.{}", "a.terminal.{}", "commentary keeper playback screen"),
    "t.terminal.typed": "k.core.typed",
    "t.terminal.session": "a.terminal.play a.session",
    **_all("t.terminal.{}", "g.{}.guide", _GAMES),
    "t.terminal.guide": "k.render.guide",
    **_all("t.ppo.{}", "t.runs.{}", _RUNS),
    **_all("t.ppo.{}", "t.ppo.algorithm", "advantages learner loss worker"),
    "t.ppo.examiner": "t.runs.reporter",
    "t.ppo.model": "t.ppo.models",
    "t.ppo.pool": "t.runs.state",
    "t.ppo.rollout_kernels": "t.ppo.rollout",
    "t.ppo.stopwatch": "t.ppo.threads",
    "t.ppo.config": "t.config.keys",
    "t.ppo.config_errors": "t.config.explain",
    "t.ppo.config_file": "t.config.files",
    "t.ppo.run_folder": "t.runs.folder",
    "t.ppo.stakes": "k.policies.stakes",
    "t.ppo.training_loop": "t.runs.loop",
}
_PREFIXES = {"k": "kortti", "g": "kortti.games", "t": "kortti_training", "a": "kortti_app"}


def _full(name: str) -> str:
    return _PREFIXES[name[0]] + name[1:]


MOVED = {
    _full(old): [_full(name.replace("fan_tan", "sevens")) for name in new.split()]
    for old, new in _MOVED.items()
}
_NOW_PACKAGES = [old for old, new in MOVED.items() if new and new[0].startswith(f"{old}.")]


def old_names(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds the names that it once had."""

    def find(name: str) -> Any:
        for home in () if name.startswith("__") else MOVED[module]:
            if hasattr(import_module(home), name):
                return getattr(sys.modules[home], name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _OldPaths:
    """A finder and loader. A module that moved whole is the same object under both paths."""

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if name not in MOVED or name in _NOW_PACKAGES:
            return None
        is_package = any(old.startswith(f"{name}.") for old in MOVED)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if len(homes := MOVED[module.__name__]) == 1 and not hasattr(module, "__path__"):
            sys.modules[module.__name__] = import_module(homes[0])
        else:
            vars(module)["__getattr__"] = old_names(module.__name__)


def keep_old_paths() -> None:
    sys.meta_path.insert(0, _OldPaths())
