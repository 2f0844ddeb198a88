"""A policy spec, taken apart. This loads nothing, and imports none of the user's code."""

import os
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast

from kortti.support.errors import KorttiError
from kortti.support.own_code import is_file, split_code

SAMPLE, GREEDY = ":sample", ":greedy"
SHIPPED = ("pretrained", "pretrained-0.2", "pretrained-0.1")
"""Newest first."""
RELEASED_GAMES = ("davoserjazz_v0", "fan_tan_v0", "newmarket_v0")
"""Those that had an agent in the releases that SHIPPED names."""
BUILT_IN = ("random", "tips", "search", "think", *SHIPPED)

Kind = Literal["random", "tips", "search", "think", "pretrained", "checkpoint", "code"]


@dataclass(frozen=True)
class Spec:
    """`str` gives it back as text, in its usual spelling."""

    kind: Kind
    name: str
    """A built-in name, a checkpoint's or a run's path, or the file or module with the code."""
    suffix: str = ""
    """`:N` for a search, `:sample` or `:greedy` for a network, or `:NAME` for code."""
    guide: "Spec | None" = None
    """The network in `think:N:PATH`."""

    @staticmethod
    def parse(given: str | os.PathLike[str], base: Path = Path()) -> "Spec":
        """A built-in name goes before a file in `base`, and that before code. A Path is a file."""

        def exists(path: str) -> bool:
            return os.path.exists(base / os.path.expanduser(path))

        if not isinstance(given, str):
            return Spec("checkpoint", os.fspath(given))
        if named := Spec.named(given):
            return named
        think, *rest = given.strip().split(":", 2)
        if think.lower() == "think":
            return Spec("think", "think", f":{rest[0]}", Spec.parse(rest[1], base))
        if "\0" in given or exists(given):
            return Spec("checkpoint", given)
        code, stem = split_code(given), given.rpartition(":")[0]
        is_path = not code or (not is_file(code[0]) and (exists(stem) or "safetensors" in stem))
        if is_path and given.lower().endswith((SAMPLE, GREEDY)):
            return Spec("checkpoint", stem, given[len(stem) :].lower())
        return Spec("code", code[0], f":{code[1]}") if code else Spec("checkpoint", given)

    @staticmethod
    def named(text: str) -> "Spec | None":
        """The spec, if it is one built-in name. This looks at no file, so it suits stored text."""
        name, colon, rest = text.strip().lower().partition(":")
        if name in SHIPPED:
            is_known = colon + rest in ("", SAMPLE, GREEDY)
            return Spec("pretrained", name, colon + rest) if is_known else None
        is_search = name == "search" or (name == "think" and ":" not in rest)
        is_named = is_search or (name in BUILT_IN and not colon)
        return Spec(cast(Kind, name), name, colon + rest) if is_named else None

    @property
    def path(self) -> str | None:
        has_file = self.kind == "checkpoint" or (self.kind == "code" and is_file(self.name))
        return self.name if has_file else None

    @property
    def is_built_in(self) -> bool:
        return (self.guide or self).kind not in ("checkpoint", "code")

    @property
    def is_search(self) -> bool:
        return self.kind in ("search", "think")

    @property
    def network(self) -> "Spec | None":
        """The network that it plays or thinks with, without a suffix."""
        if self.kind == "think":
            return self.guide.network if self.guide else Spec("pretrained", SHIPPED[0])
        return replace(self, suffix="") if self.kind in ("pretrained", "checkpoint") else None

    def samples(self) -> int | None:
        """The N of `search:N` or `think:N`, if it is given."""
        from kortti.search.base import MAX_SAMPLES

        if not self.is_search or self.suffix == (":" if self.guide else ""):
            return None
        match = re.fullmatch(r":\s*([0-9]{1,9})", self.suffix)
        if not match or not 1 <= int(match[1]) <= MAX_SAMPLES:
            raise KorttiError(
                f"in {self.name}:N, N is the deals sampled for each move, a whole number from 1 to "
                f"{MAX_SAMPLES}; {reprlib.repr(self.name + self.suffix)} is not of that form"
            )
        return int(match[1])

    def with_path(self, change: Callable[[str], str]) -> "Spec":
        if self.guide:
            return replace(self, guide=self.guide.with_path(change))
        return replace(self, name=change(self.path)) if self.path else self

    def __str__(self) -> str:
        return self.name + self.suffix + (f":{self.guide}" if self.guide else "")
