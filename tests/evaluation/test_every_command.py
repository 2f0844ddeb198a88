"""What holds for the command line as a whole."""

import json
import os
import subprocess
import sys
import warnings
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import typer

from forks import KORTTI, NO_READER, Fork
from kortti_app.cli import app

COMMANDS = typer.main.get_command(app).commands
ODD, SPELT = "a\x1b[2J\nb\udce9", r"a\x1b[2J\nb\udce9"
RECORD = Path(__file__).parents[1] / "samples" / "record-v1.json"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_no_type_beside_a_flag(run, command):
    status, out, _ = run(f"kortti {command} --help")
    assert status == 0 and "--help" in out and "bool" not in out.lower()


def test_help_lists_the_installed_games(run):
    out = run("kortti --help")[1]
    assert all(
        entry.name.rpartition("_v")[0] in out for entry in entry_points(group="kortti.games")
    )


def test_the_last_value_wins(run):
    _, out, _ = run(
        "kortti eval fan_tan tips --games 400 --games 8 --seed 1 --seed 1 --json --json "
        "--rule ace_low=true --rule games=2 --rule Ace-Low=false"
    )
    assert (json.loads(out)["games"], json.loads(out)["rules"]["ace_low"]) == (8, False)


@pytest.mark.parametrize(
    "line",
    [
        "eval davoserjazz NAME --against NAME --against tips --against tips --games 8",
        "ladder davoserjazz NAME tips --games 8",
        "play davoserjazz --against NAME --record NAME/game.json",
        f"replay {RECORD} --gif NAME/game.gif --deal 1",
        "eval fan_tan NAME",
        "replay NAME/missing.json",
        "train NAME/missing.toml",
    ],
)
def test_an_odd_name_is_spelt_out(run, run_named, monkeypatch, line):
    run_named(ODD)
    monkeypatch.setattr(sys, "stdin", None)
    if line.startswith("train"):
        pytest.importorskip("torch")
    _, out, err = run(["kortti", *(word.replace("NAME", ODD) for word in line.split())])
    assert (out + err).count(SPELT) == (out + err).count("[2J") > 0
    assert (out + err).replace("\n", "").isprintable()


def test_an_odd_name_in_json_tensorboard_and_warnings(run, run_named, server, recwarn):
    run_named(ODD)
    for command, more in (("eval", []), ("ladder", ["tips"])):
        options = ["--games=8", "--players=7", "--rule=deals=1", "--logdir=logs", "--json"]
        out = run(["kortti", command, "davoserjazz", ODD, *more, *options])[1]
        result = json.loads(out)
        assert (result.get("policy") or result["policies"][0]).startswith("a\x1b[2J\nb\\udce9")
    shown = server("logs")
    assert all(tag.isprintable() for _, tag in shown) and any(SPELT in tag for _, tag in shown)
    texts = [
        shown[key][0].tensor_proto.string_val[0]
        for key in shown
        if key[1].endswith(("eval", "table"))
    ]
    assert [SPELT.encode() in text for text in texts] == [True, True]
    assert warnings.formatwarning(recwarn[0].message).startswith(f"warning: {SPELT} was trained")


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX pipes and terminals")
@pytest.mark.parametrize(
    ("line", "opened"),
    [
        ("eval fan_tan tips --games 8 --json", "pipe"),
        (f"replay {RECORD}", "openpty"),
        ("play fan_tan --against tips", "pipe"),
    ],
)
def test_output_that_nobody_reads_is_no_error(line, opened, tmp_path):
    silent = "sys.stdin = open(os.pipe()[0])\n"  # A prompt would wait for ever.
    ran = Fork(NO_READER.format(opened) + silent + KORTTI, *line.split(), cwd=tmp_path).wait()
    assert (ran.status, ran.err) == (0, "")


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX pipes")
def test_nor_is_it_when_python_flushes_at_exit():
    command = [sys.executable, "-c", NO_READER.format("pipe") + KORTTI, "--help"]
    ran = subprocess.run(command, capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_output_to_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-c", KORTTI, "--version"]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1) and "No space" in ran.stderr
