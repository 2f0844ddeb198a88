"""Each layer imports only from itself and from the layers before it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = [
    "kortti.support kortti.compiling kortti.engine kortti.text kortti.playouts",
    "kortti.kit",
    "kortti.games",
    "kortti.policies kortti.networks kortti.search",
    "kortti.render",
    "kortti.adapters",
    "kortti.records",
    "kortti",
    "kortti_training.extras kortti_training.seeds",
    "kortti_training.evaluation",
    "kortti_training.config",
    "kortti_training.ppo",
    "kortti_training.imitation.examples kortti_training.imitation.lessons",
    "kortti_training.runs",
    "kortti_training.experiments kortti_training.beliefs kortti_training.imitation",
    "kortti_training.evaluation.ladder",  # It reads sweeps.
    "kortti_training",
    "kortti_app.output kortti_app.saving kortti_app.room kortti_app.analysis",
    "kortti_app.terminal kortti_app.web",
    "kortti_app",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def rank_of(module):
    return RANKS[max((name for name in RANKS if f"{module}.".startswith(f"{name}.")), key=len)]


def imports_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def wrong_imports(module, source):
    knows_games = re.match(r"kortti\.games|kortti\.\w+_v\d+$|kortti\.__init__", module)
    for name in imports_of(source):
        if module.startswith("kortti.games.") and name == "kortti.Game":  # As a user's game does.
            continue
        if name.startswith("kortti") and rank_of(name) > rank_of(module):
            yield f"{module} imports {name}, of a later layer"
        if re.match(r"kortti\.games|kortti\.\w+_v\d+", name) and not knows_games:
            yield f"{module} knows a game: {name}"
        if re.match(r"torch\b", name) and not re.match(
            r"kortti_training\.(ppo|runs|experiments|beliefs|imitation)", module
        ):
            yield f"{module} imports PyTorch"


def test_imports_go_one_way():
    files = [file for root in ("envs", "training", "app") for file in (ROOT / root).rglob("*.py")]
    names = [".".join(file.relative_to(ROOT).with_suffix("").parts[1:]) for file in files]
    sources = (file.read_text("utf-8") for file in files)
    assert len(files) > 100
    assert [
        wrong for pair in zip(names, sources, strict=True) for wrong in wrong_imports(*pair)
    ] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("kortti.engine.flow", "def f():\n    from kortti.policies import base"),
        ("kortti.adapters.aec", "from kortti.games.sevens import rules"),
        ("kortti.networks.network", "import torch.nn"),
        ("kortti_training.ppo.algorithm", "from kortti_training.runs.folder import RunFolder"),
        ("kortti_app.room.room", "import kortti_app.terminal.screen"),
    ],
)
def test_a_wrong_import_is_found(module, source):
    assert len(list(wrong_imports(module, source))) == 1
