import io
import sys
import warnings
from typing import NamedTuple

import pytest

from kortti_app.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Keyboard(io.StringIO):
    """Standard input that asks `answer(the output so far)` for each line."""

    def __init__(self, answer, capsys):
        super().__init__()
        self.answer, self.capsys, self.seen = answer, capsys, ""

    def readline(self):
        self.seen += self.capsys.readouterr().out
        line = self.answer(self.seen)
        return "" if line is None else f"{line}\n"


@pytest.fixture
def kortti(monkeypatch, capsys, tmp_path):
    """Run the command in a folder of its own. `typed` is a list of lines, or a function."""

    def run(*arguments, typed=()):
        lines = iter(() if callable(typed) else typed)
        keyboard = Keyboard(typed if callable(typed) else lambda _: next(lines, None), capsys)
        monkeypatch.setattr(sys, "stdin", keyboard)
        monkeypatch.setattr(sys, "argv", ["kortti", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return Ran(stop.value.code, keyboard.seen + out, err)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "101")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # `main` replaces it.
    return run
