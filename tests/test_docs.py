"""The examples in the docs run, and the links lead somewhere."""

import importlib
import re
import sys
import types
from pathlib import Path

import pytest

from kortti.testing import check_game

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("checkpoints/*.md")])


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def page_name(page):
    return str(page.relative_to(ROOT))


def run_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(check_game.__kwdefaults__, "moves", 300)  # An episode at each count.
    module = types.ModuleType("__main__")  # As in a script, whose compiled code can be cached.
    monkeypatch.setitem(sys.modules, "__main__", module)
    for number, block in enumerate(python_blocks(page), 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), vars(module))


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)], ids=page_name)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    ("module", "page"),
    [
        *((f"kortti{part}", "reference.md") for part in ("", ".records", ".render", ".testing")),
        *((f"kortti_training{part}", "reference.md") for part in ("", ".evaluation")),
        ("kortti.kit", "your_own_game.md"),
    ],
)
def test_every_public_name_is_listed(module, page):
    listed = set(re.findall(r"[`.@](\w+)(?=[`(.])", (ROOT / "docs" / page).read_text("utf-8")))
    assert set(importlib.import_module(module).__all__) - listed == set()
