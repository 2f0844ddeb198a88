"""A table of results as CSV, Markdown or LaTeX, in all of which users' text stays text."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kortti.support.errors import KorttiError, printable
from kortti.support.files import typed_path, write_atomically

_MARK, _LOW, _HIGH = "A table by kortti", "95% low", "95% high"
# By which a file is known to be a table of ours, and not the paper that it was meant for.
_BEGINNINGS = {"csv": f".*{_LOW}", "md": f"<!-- {_MARK}", "tex": f"% {_MARK}"}

# Where the decimal mark is a comma, a spreadsheet begins a cell after each semicolon too.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])')
_MARKUP = re.compile(r"[][\\`*|<>&~$^{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"{\ttfamily\char34}",
    "[": "{[}",  # After a row's end, these two would be its arguments.
    "*": "{*}",
}


class Mean(NamedTuple):
    """A cell of three columns in CSV: the mean, and the ends of its interval if it has one."""

    mean: float | None
    ci95: tuple[float, float] | None = None
    digits: int = 2

    def __str__(self) -> str:
        if self.mean is None:
            return "-"
        margin = f" ± {self.ci95[1] - self.mean:.{self.digits}f}" if self.ci95 else ""
        return f"{self.mean:+z.{self.digits}f}{margin}"


Cell = str | int | float | Mean


@dataclass(frozen=True)
class Table:
    caption: Sequence[str]
    """Lines, each of which begins with words of our own."""
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """A column that has a `Mean` has nothing else."""
    facts: Mapping[str, str | int] = field(default_factory=dict)
    """What the caption says, as more columns for CSV, which has no caption."""

    def csv(self) -> str:
        """With every digit."""
        header: list[Cell] = []
        for name, cell in zip(self.header, self.rows[0], strict=True):
            header += [name, f"{name} {_LOW}", f"{name} {_HIGH}"] if type(cell) is Mean else [name]
        rows = [[*header, *self.facts], *([*row, *self.facts.values()] for row in self.rows)]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [part for cell in row for part in _for_csv(cell)] for row in rows
        )
        return text.getvalue()

    def markdown(self) -> str:
        header, *rows = ([*map(_for_markdown, row)] for row in (self.header, *self.rows))
        rule = ["---" if is_text else "---:" for is_text in self._texts()]
        caption = " ".join(map(_for_markdown, self.caption))
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n".join([f"<!-- {_MARK} -->", "", caption, "", *lines, ""])

    def latex(self) -> str:
        """A `tabular` for the package booktabs. The caption is a comment, ready to be pasted."""
        header, *rows = (" & ".join(map(_for_latex, r)) + r" \\" for r in (self.header, *self.rows))
        columns = "".join("l" if is_text else "r" for is_text in self._texts())
        comments = [rf"{_MARK}, for \usepackage{{booktabs}}", *map(_for_latex, self.caption)]
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines = [rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""]
        return "\n".join([*(f"% {line}" for line in comments), *lines])

    def save(self, file: str | os.PathLike[str]) -> None:
        """As .csv, .md or .tex. It replaces no file but such a table."""
        path, kind = table_file(file)
        text = {"csv": self.csv, "md": self.markdown, "tex": self.latex}[kind]()
        # Without the mark of UTF-8, Excel misreads any letter outside ASCII.
        write_file(
            path, text.encode("utf-8-sig" if kind == "csv" and not text.isascii() else "utf-8")
        )

    def __str__(self) -> str:
        """Plain lines, because a table that is fitted to a terminal would cut figures short."""
        rows = [[*map(printable, row)] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if is_text else str.rjust for is_text in self._texts()]
        lines = (
            "  ".join(pads[n](cell, widths[n]) for n, cell in enumerate(row)).rstrip()
            for row in rows
        )
        return "\n".join([*map(printable, self.caption), "", *lines])

    def _texts(self) -> list[bool]:
        """By column: whether it has text."""
        return [any(type(cell) is str for cell in cells) for cells in zip(*self.rows, strict=True)]


def _for_csv(cell: Cell) -> Sequence[object]:
    if isinstance(cell, Mean):
        return [cell.mean, *(cell.ci95 or (None, None))]
    return [_FORMULA.sub("'", printable(cell)) if isinstance(cell, str) else cell]


def _for_markdown(cell: Cell) -> str:
    """Character references, since dialects differ in what a backslash may escape."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", printable(cell))


def _for_latex(cell: Cell) -> str:
    if isinstance(cell, str):
        text = "".join(_LATEX.get(char, char) for char in printable(cell))
        return re.sub(r"([-,])(?=\1)", r"\1{}", text)  # Two would make one glyph.
    if cell == Mean(None):
        return "--"
    number = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", str(cell))
    return "$" + number.replace("±", r"\pm") + "$"


def table_file(file: str | os.PathLike[str]) -> tuple[Path, str]:
    return checked_file(file, "table", _BEGINNINGS)


def checked_file(
    file: str | os.PathLike[str], what: str, beginnings: Mapping[str, str]
) -> tuple[Path, str]:
    """The path and its kind, if nothing is there but a file that begins by its kind's pattern."""
    path = typed_path(file)
    if (kind := path.suffix[1:].lower()) not in beginnings:
        *some, last = (f".{each}" for each in beginnings)
        raise KorttiError(f"a {what}'s name must end in {', '.join(some)} or {last}, unlike {path}")
    if not os.path.isdir(home := next(each for each in path.parents if os.path.exists(each))):
        raise KorttiError(f"{home} is not a folder")
    if os.path.exists(path):
        start = "no file"
        if os.path.isfile(path):
            with path.open(encoding="latin-1") as opened:
                start = opened.read(1 << 16)
        if start and not re.match(beginnings[kind], start):
            raise KorttiError(f"{path} exists and is no such {what}: choose another name")
    return path, kind


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
