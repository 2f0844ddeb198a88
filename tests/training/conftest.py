import sys
import warnings
from typing import NamedTuple

import pytest

from kortti_app.cli import main
from kortti_training import train
from training.helpers import write_config


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    return write_config(tmp_path_factory.mktemp("configs") / "small.toml")


@pytest.fixture(scope="session")
def unbroken(config, tmp_path_factory):
    """The result of the small config. Tests must leave its folder as it is."""
    return train(config, tmp_path_factory.mktemp("unbroken") / "run")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def kortti(monkeypatch, capsys, tmp_path):
    """Run the command in the test's own folder."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["kortti", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # `main` replaces it.
    return command
