"""Knowing the code and the checkpoints that a config names by what they hold."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from kortti.compiling.mistakes import is_outside
from kortti.networks.beliefs import Beliefs
from kortti.networks.network import NetworkPolicy
from kortti.policies.spec import GREEDY, SAMPLE, SHIPPED, Spec
from kortti.search.inference import beliefs_for
from kortti.support.own_code import load_named
from kortti.support.tensor_file import checksum
from kortti_training.config.keys import Config
from kortti_training.config.settings import Settings, specs_in, with_specs

Contents = dict[str, str]
"""Digests, by spec."""


def contents_of(config: Config) -> Contents:
    """A digest for each checkpoint, piece of code and own game. This imports the code.

    Specs that stand for the same thing have the same digest, wherever their files lie.
    """
    parts = {spec: list(_parts(Spec.parse(spec), config)) for spec in specs_in(config.settings())}
    if is_outside(play := config.played_game().rules.play):  # A built-in game has its version.
        parts[config.game] = list(_sources(play.__code__.co_filename, play))
    return {spec: _digest(each) for spec, each in parts.items() if each}


def shipped_contents(config: Config, agent: str) -> Contents:
    """The digests of the specs that use `pretrained`, were it another shipped agent."""
    contents = {}
    for text in specs_in(config.settings()):
        spec = Spec.parse(text)
        if spec.network == Spec("pretrained", SHIPPED[0]):
            guide = Spec("pretrained", agent)
            meant = replace(spec, guide=guide) if spec.is_search else replace(spec, name=agent)
            contents[text] = _digest(list(_parts(meant, config)))
    return contents


def by_content(settings: Settings, contents: Contents) -> Settings:
    """The settings with digests in place of specs, for comparing."""
    return with_specs(settings, lambda _key, spec: contents.get(spec, spec))


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _parts(spec: Spec, config: Config) -> Iterator[object]:
    """Nothing for a bot."""
    if spec.kind == "code":
        found = load_named(str(spec))
        yield spec.suffix[1:]
        yield from _sources(spec.path or getattr(sys.modules[spec.name], "__file__", ""), found)
    elif spec.network:
        network = cast(NetworkPolicy, config.load_policy(str(spec.network)))
        search = spec.name + spec.suffix if spec.is_search else ""
        draws = spec.suffix == SAMPLE or (network.draws and spec.suffix != GREEDY)
        # Only the weights: a run writes its checkpoints again at each save, with other facts.
        yield from (search, checksum(network.checkpoint.weights, {}), not draws)
        if search and isinstance(beliefs := beliefs_for(network), Beliefs):
            yield checksum(beliefs.weights, {})


def _sources(file: str | None, found: Any) -> Iterator[object]:
    """A file, and the files and packages beside it that it imports."""
    files = [Path(file)] if file and Path(file).is_file() else []
    if not files:
        with suppress(OSError, TypeError):  # A notebook keeps the source of its functions.
            yield inspect.getsource(found)
    for each in files:
        yield (source := each.read_bytes()).splitlines()
        imports = b" ".join(re.findall(rb"(?m)^\s*(?:from|import) [^#\n]*", source))
        if not each.parent.name.endswith("-packages"):  # Its neighbours are libraries.
            for word in map(bytes.decode, re.findall(rb"\w+", imports)):
                files += [path for path in _imported(each.with_name(word)) if path not in files]


def _imported(path: Path) -> list[Path]:
    """A folder counts only if it is what Python imported by that name."""
    if str(path) in getattr(sys.modules.get(path.name), "__path__", ()):
        return sorted(path.rglob("*.py"))
    return [file for file in [path.with_suffix(".py")] if file.is_file()]
