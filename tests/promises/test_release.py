"""What each release offered still works. These tests and their samples only ever grow."""

import importlib
import json
import subprocess
import sys

import pytest

from promises import release

PINS = sorted(release.SAMPLES.glob("release-*.json"))
RELEASES = [json.loads(path.read_text()) for path in PINS]
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")


def offered(part):
    return {key: value for offer in RELEASES for key, value in offer[part].items()}


def check_takes_the_same_calls(then, now, name):
    if then is None:
        return
    assert now is not None, name
    by_name = {parameter[0]: parameter for parameter in now}
    for index, (argument, kind, default) in enumerate(then):
        if kind.startswith("VAR_"):
            assert kind in [parameter[1] for parameter in now], f"{name} lost {argument}"
            continue
        assert argument in by_name, f"{name} lost {argument}"
        if kind in POSITIONAL:
            assert now[index][:2] == [argument, kind], f"{name} moved {argument}"
        if default is not None:
            assert by_name[argument][2] == default, f"{name} changed the default of {argument}"
    for argument, kind, default in now:
        is_new = argument not in [parameter[0] for parameter in then]
        assert not is_new or default is not None or kind.startswith("VAR_"), f"{name}: {argument}"


@pytest.mark.parametrize(
    "now",
    [
        lambda b, a=1: None,
        lambda a, b=2: None,
        lambda a: None,
        lambda a, b: None,
        lambda a, *, b=1: None,
        lambda a, b=1, *, c: None,
    ],
)
def test_the_check_of_signatures_can_fail(now):
    then = release.parameters(lambda a, b=1: None)
    check_takes_the_same_calls(then, release.parameters(lambda a, b=1, c=2: None), "f")
    with pytest.raises(AssertionError):
        check_takes_the_same_calls(then, release.parameters(now), "f")


def test_names_and_their_arguments():
    assert len(offered("names")) > 50
    for name, then in offered("names").items():
        check_takes_the_same_calls(then, release.parameters(release.named(name)), name)


def test_attributes_and_methods_of_what_they_return(tmp_path):
    things = release.objects(tmp_path / "run")
    for kind, members in offered("objects").items():
        for name, then in members.items():
            now = release.parameters(getattr(things[kind], name))
            check_takes_the_same_calls(then, now, f"{kind}.{name}")


def test_commands_and_flags():
    now = release.flags()
    for command, then in offered("flags").items():
        assert now[command]["arguments"] == then["arguments"]
        assert set(now[command]["options"]) >= set(then["options"])


def test_config_keys_and_defaults(tmp_path):
    now = release.config_defaults(tmp_path)
    for key, then in offered("config").items():
        assert now[key] == (now[key] | then if isinstance(then, dict) else then)


def test_modules_are_importable_under_their_old_paths():
    for name in {name for offer in RELEASES for name in offer["modules"]}:
        module = importlib.import_module(name)
        parent, _, last = name.rpartition(".")
        assert parent == "kortti_training.cli" or getattr(sys.modules[parent], last) is module


def test_python_m_kortti_training():
    command = [sys.executable, "-W", "error", "-m", "kortti_training", "--version"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout[:7], ran.stderr) == (0, "kortti ", "")


def digests():
    """`pretrained` may be replaced, and then lives on under the name of its release."""
    for path, offer in zip(PINS, RELEASES, strict=True):
        agent = f"pretrained-{path.stem.removeprefix('release-').rpartition('.')[0]}"
        yield from ((case.replace("pretrained", agent), d) for case, d in offer["digests"].items())


@pytest.mark.parametrize(("case", "digest"), dict(digests()).items())
def test_seeded_episodes_and_moves(case, digest):
    assert release.seeded(case) == digest
