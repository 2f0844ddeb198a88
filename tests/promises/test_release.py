"""Each release's flags, config keys, seeded episodes and examples still work as they did."""

import json
from pathlib import Path

import pytest

from promises import release
from test_docs import PAGES, run_examples

HERE = Path(__file__).parent
PINS = {path.parent.name: json.loads(path.read_text()) for path in sorted(HERE.glob("*/pins.json"))}
# With fouls, these agents made false leads, which their training never offered them.
MENDED = {"newmarket 5 house pretrained", "newmarket 5 house+history pretrained"}

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")


@pytest.mark.parametrize("version", PINS)
def test_commands_and_flags(version):
    now = release.flags()
    for command, options in PINS[version]["flags"].items():
        assert set(options) - set(now[command]) == set(), command


@pytest.mark.parametrize("version", PINS)
def test_config_keys_and_defaults(version):
    now = release.config_defaults()
    for key, then in PINS[version]["config"].items():
        assert now[key] == (now[key] | then if isinstance(then, dict) else then)


def digests():
    """`pretrained` may be replaced, and then lives on under the name of its release."""
    found = set()
    for version, pins in PINS.items():
        agent = f"pretrained-{version.rpartition('.')[0]}"
        kept = {case: digest for case, digest in pins["digests"].items() if case not in MENDED}
        found |= {(case.replace("pretrained", agent), digest) for case, digest in kept.items()}
    return sorted(found)


@pytest.mark.parametrize(("case", "digest"), digests())
def test_seeded_episodes_and_moves(case, digest):
    assert release.seeded(case) == digest


def pages_since_changed():
    """tests/test_docs.py runs the others. A page runs whole: its examples build on each other."""
    today = {block for page in PAGES for block in release.examples(page)}
    return [p for p in sorted(HERE.glob("*/examples/*.md")) if {*release.examples(p)} - today]


@pytest.mark.parametrize("page", pages_since_changed(), ids=lambda p: f"{p.parts[-3]}/{p.name}")
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)
