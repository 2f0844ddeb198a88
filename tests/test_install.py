"""The Makefile's environments, and the versions that go into them."""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
SUPPORTED = runpy.run_path(str(ROOT / "scripts/supported.py"))
needs_make = pytest.mark.skipif(not shutil.which("make") or os.name != "posix", reason="no make")


def versions(lines, operator, **machine):
    return {
        canonicalize_name(requirement.name): Version(clause.version)
        for requirement in (Requirement(line) for line in lines if line and line[0] != "#")
        if not requirement.marker or requirement.marker.evaluate(machine)
        for clause in requirement.specifier
        if clause.operator == operator
    }


def pins(file, **machine):
    machine = {"python_full_version": "3.11.7", "platform_version": "#1 SMP"} | machine
    return versions((ROOT / file).read_text("utf-8").splitlines(), "==", **machine)


def test_the_oldest_versions_are_the_floors():
    for_users = EXTRAS.keys() - {"dev", "bench"}
    lines = [*PROJECT["dependencies"], *(line for extra in for_users for line in EXTRAS[extra])]
    floors, oldest = versions(lines, ">="), pins("examples/requirements/oldest.txt")
    assert floors.keys() == {canonicalize_name(Requirement(line).name) for line in lines}
    assert oldest == floors


def test_the_oldest_tests_exist():
    named = re.findall(r"(tests/[\w/.]+):*(\w*)", (ROOT / "examples/compat.mk").read_text("utf-8"))
    assert named
    for path, test in named:
        assert (ROOT / path).exists()
        assert not test or f"def {test}(" in (ROOT / path).read_text("utf-8")


def test_every_dependency_has_a_tested_version_that_it_allows():
    tested = pins("constraints.txt")
    for line in [*PROJECT["dependencies"], *(line for extra in EXTRAS.values() for line in extra)]:
        requirement = Requirement(line)
        assert tested[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize(
    "file",
    [
        "constraints.txt",
        *(f"examples/requirements/{n}.txt" for n in ("torchrl", "tianshou", "rllib")),
    ],
)
def test_pins_give_way_where_they_cannot_be_installed(file):
    usual = pins(file)
    assert pins(file, python_full_version="3.14.1").get("networkx") != usual["networkx"]
    for kernel, pinned in (("21.6.0", False), ("22.6.0", False), ("23.0.0", True)):
        on_a_mac = pins(file, platform_version=f"Darwin Kernel Version {kernel}: root:xnu")
        assert ("torch" in on_a_mac) == pinned


def test_the_metadata_names_the_supported_pythons():
    oldest, newest = SUPPORTED["OLDEST"][1], SUPPORTED["NEWEST"][1]
    assert PROJECT["requires-python"] == f">=3.{oldest}"
    named = re.findall(r"Python :: 3\.(\d+)", " ".join(PROJECT["classifiers"]))
    assert list(map(int, named)) == list(range(oldest, newest + 1))


MAC = {"system": "Darwin", "machine": "arm64", "libc_ver": ("", "")}


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        ({}, "^$"),
        ({"python_version": "3.14.1"}, "^$"),
        ({"python_version": "3.9.18"}, "3.11 to 3.14, and .* is 3.9.18"),
        ({"python_version": "3.15.0rc1"}, "3.11 to 3.14"),
        ({"libc_ver": ("glibc", "2.17")}, "glibc 2.28 .* glibc 2.17"),
        ({"libc_ver": ("", "")}, "glibc 2.28 .* another"),
        (MAC | {"mac_ver": ("12.0",)}, "^$"),
        (MAC | {"mac_ver": ("11.7.1",)}, "macOS 12"),
        (MAC | {"machine": "x86_64"}, "Intel Macs"),
    ],
)
def test_an_unsupported_machine_is_told_why(machine, reason, monkeypatch):
    linux = {"python_version": "3.11.0", "system": "Linux", "libc_ver": ("glibc", "2.28")}
    for name, value in (linux | machine).items():
        monkeypatch.setattr(platform, name, lambda value=value: value)
    assert re.search(reason, SUPPORTED["obstacle"]())


def executable(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def old_python(path):
    pretend = "import platform, runpy, sys; platform.python_version = lambda: '3.9.18'"
    run = "runpy.run_path(sys.argv[1], run_name='__main__')"
    return executable(path, f'exec "{sys.executable}" -c "{pretend}; {run}" "$@"')


@pytest.fixture
def make(tmp_path):
    """Runs the Makefile in a copy. `./new` makes venvs whose Python only logs its arguments."""
    for name in ["Makefile", "pyproject.toml", "constraints.txt", "scripts", "examples"]:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    old_python(tmp_path / "old")
    executable(tmp_path / "logger", 'echo "$@" >>log')
    executable(
        tmp_path / "new",
        f'[ "$2" = venv ] || exit 0\n"{sys.executable}" "$@" --without-pip\n'
        'for venv; do :; done\nrm "$venv/bin/python"\ncp logger "$venv/bin/python"',
    )

    def run(target, python):
        log = tmp_path / "log"
        log.write_text("")
        command = ["make", target, f"PYTHON=./{python}"]
        clean = {"PATH": os.environ["PATH"]}  # Without the flags of a make that runs these tests.
        ran = subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True)
        return ran, [line for line in log.read_text().splitlines() if "pip install" in line]

    return run


@needs_make
@pytest.mark.parametrize("target", ["train", "test", "bench", "examples", "test-oldest"])
def test_an_old_python_is_named_before_anything_is_made(make, tmp_path, target):
    ran, _ = make(target, "old")
    assert ran.returncode and "needs Python 3.11 to 3.14" in ran.stderr
    assert list(tmp_path.glob(".venv*")) == []


@needs_make
@pytest.mark.parametrize("stamp", [".venv/has-train", ".venv-torchrl/installed"])
@pytest.mark.parametrize("fault", ["old Python", "no Python", "no pip", "no pyvenv.cfg"])
def test_a_bad_venv_is_made_again_and_a_good_one_is_kept(make, tmp_path, stamp, fault):
    venv = (tmp_path / stamp).parent
    python = executable(venv / "bin/python", '[ "$1" != -m ]' if fault == "no pip" else "true")
    (venv / "pyvenv.cfg").touch()
    (tmp_path / stamp).touch()
    if fault == "old Python":
        old_python(python)
    elif fault != "no pip":
        (python if fault == "no Python" else venv / "pyvenv.cfg").unlink()
    ran, installs = make(stamp, "new")
    assert (ran.returncode, len(installs)) == (0, 1)
    ran, installs = make(stamp, "old")
    assert (ran.returncode, installs) == (0, [])


@needs_make
@pytest.mark.parametrize("stamp", [".venv/has-dev", ".venv-oldest/installed"])
def test_euchre_is_installed_after_kortti_and_cannot_fetch_it(make, stamp):
    _, (kortti, euchre) = make(stamp, "new")
    assert re.search(r"(-e|--editable) \.", kortti)
    assert euchre.endswith("--no-deps --editable examples/euchre")
