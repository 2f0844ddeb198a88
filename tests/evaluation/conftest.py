import shutil
import sys
import warnings
from pathlib import Path

import pytest

from kortti_app.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run a command line in a folder of its own, and return the status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(line):
        monkeypatch.setattr(sys, "argv", line.split() if isinstance(line, str) else line)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def events():
    """Read a folder as TensorBoard does."""
    module = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    return lambda folder: module.EventAccumulator(str(folder)).Reload()


@pytest.fixture
def server():
    """A live TensorBoard: each call reads on, and gives the events by (run, tag)."""
    module = pytest.importorskip("tensorboard.backend.event_processing.plugin_event_multiplexer")
    runs = module.EventMultiplexer()

    def reload(folder):
        runs.AddRunsFromDirectory(str(folder)).Reload()
        tags = [(run, tag) for run, found in runs.Runs().items() for tag in found["tensors"]]
        return {key: runs.Tensors(*key) for key in tags}

    return reload


@pytest.fixture
def run_named():
    """Make a run folder of Davoserjazz."""

    def make(name):
        try:
            Path(name).mkdir()
        except (OSError, UnicodeError):
            pytest.skip("this file system refuses the name")
        for file in ("best.safetensors", "latest.safetensors"):
            shutil.copy(
                Path(__file__).parents[1] / "samples/checkpoint-v1.safetensors", Path(name, file)
            )

    return make
