"""Two versions are measured apart, in turns, and reported the right way round."""

import shutil
import subprocess
import sys

import pytest

from benchmarks.speed.timing import interleaved
from benchmarks.training import report
from benchmarks.versions import laid_out

FILES = ("envs/kortti", "training/kortti_training", "checkpoints", "configs")


@pytest.mark.parametrize("archived", [False, True])
def test_another_version_has_its_own_code_checkpoints_and_configs(tmp_path, archived):
    source = tmp_path / "kortti-0.0.7"
    for folder in FILES:
        (source / folder).mkdir(parents=True)
        (source / folder / "__init__.py").write_text(f"print({folder!r})")
    (source / "pyproject.toml").write_text('project.version = "0.0.7"')
    if archived:
        source = tmp_path / shutil.make_archive(str(source), "gztar", tmp_path, source.name)
    version = laid_out(source, tmp_path / "copy")
    program = "import kortti, kortti_training, kortti.checkpoints, kortti_training.configs"
    out = subprocess.check_output([sys.executable, "-c", program], env=version.environment)
    assert (version.number, tuple(out.decode().split())) == ("0.0.7", FILES)


def test_a_folder_without_kortti_is_refused(tmp_path):
    with pytest.raises(OSError, match="not a checkout"):
        laid_out(tmp_path, tmp_path / "copy")


def test_contenders_take_turns_to_go_first():
    clock = iter(range(6)).__next__
    assert interleaved([clock, clock], 3) == [[0, 3, 4], [1, 2, 5]]


def quickstart(seed, mean, speed):
    score = {"mean": mean, "ci95": [mean - 0.4, mean + 0.4]}
    figures = ("outside_network", "waiting", "wall_seconds", "peak_megabytes")
    return {"seed": seed, "score": score, "decisions_per_second": speed} | dict.fromkeys(figures, 1)


def test_an_interrupted_comparison_reports_the_seeds_that_both_finished():
    versions = {"ours": "0.2.0", "theirs": "0.1.0"}
    text = report.text(
        {
            "setting": [{"machine": "", "versions": versions, "minutes": 2, "games": 100}],
            "ours": [quickstart(0, 18, 300), quickstart(1, 5, 100)],
            "theirs": [quickstart(0, 17, 200)],
        }
    )
    assert "| +18.0 ± 0.4 | +17.0 ± 0.4 | +1.0 |" in text
    assert "| 1.50× (1.50 to 1.50) |" in text
    assert "Seed 1" not in text
