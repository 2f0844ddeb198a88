"""Two versions are measured apart, in turns, and reported the right way round."""

import ast
import dataclasses
import shutil
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.speed import portable
from benchmarks.speed.arithmetic import multiply_adds, multiply_adds_a_position
from benchmarks.speed.timing import interleaved
from benchmarks.training import report
from benchmarks.training.watching import Watched
from benchmarks.versions import CHECKOUT, laid_out
from kortti import load_policy
from kortti.engine.views import pack, with_empty_history
from kortti.networks.architecture import NUMPY, forward

FILES = ("envs/kortti", "training/kortti_training", "checkpoints", "configs")


@pytest.mark.parametrize("archived", [False, True])
def test_another_version_has_its_own_code_checkpoints_and_configs(tmp_path, archived):
    source = tmp_path / "kortti-0.0.7"
    for folder in FILES:
        (source / folder).mkdir(parents=True)
        (source / folder / "__init__.py").write_text(f"print({folder!r})")
    (source / "pyproject.toml").write_text('project.version = "0.0.7"')
    (source / "configs/quickstart.toml").write_text("minutes = 7")
    if archived:
        source = tmp_path / shutil.make_archive(str(source), "gztar", tmp_path, source.name)
    version = laid_out(source, tmp_path / "copy")
    program = "import kortti, kortti_training, kortti.checkpoints, kortti_training.configs"
    out = subprocess.check_output([sys.executable, "-c", program], env=version.environment)
    assert (version.number, tuple(out.decode().split())) == ("0.0.7", FILES)
    assert version.config("quickstart") == {"minutes": 7}


def test_a_folder_without_kortti_is_refused(tmp_path):
    with pytest.raises(OSError, match="not a checkout"):
        laid_out(tmp_path, tmp_path / "copy")


def test_contenders_take_turns_to_go_first():
    clock = iter(range(6)).__next__
    assert interleaved([clock, clock], 3) == [[0, 3, 4], [1, 2, 5]]


def test_the_multiply_adds_are_those_of_a_forward_pass():
    policy = load_policy("pretrained", "davoserjazz")
    views, legal, _ = pack(policy.game, *portable.positions("davoserjazz", 64))
    views = with_empty_history(policy.game, views)
    candidates, experts = policy.reading.triage(views, legal)
    weights, made = policy.checkpoint.weights, []

    def linear(x, weight, bias):
        made.append(len(x) * weight.size)
        return NUMPY.linear(x, weight, bias)

    counting = dataclasses.replace(NUMPY, linear=linear)
    for index, encoder in enumerate(policy.reading.encoders):
        made.clear()
        inputs = encoder(views, candidates, np.flatnonzero(experts == index))
        forward(counting, weights, encoder, policy.checkpoint.shape.depth, inputs)
        counted = multiply_adds(weights, encoder.name, inputs.num_decisions, len(inputs.cells))
        assert counted == sum(made) > 0


def quickstart(side, minutes, seed, mean, seconds, cold=False):
    figures = ("decisions_per_second", "outside_network", "waiting", "first_line_seconds")
    score = {"mean": mean, "ci95": [mean - 0.4, mean + 0.4], "games": 100}
    run = {"side": side, "minutes": minutes, "seed": seed, "score": score, "cold": cold}
    return run | {"wall_seconds": seconds, "peak_megabytes": 1} | dict.fromkeys(figures, 1)


def report_of(*runs):
    setting = {"machine": "", "versions": {"ours": "0.2.0", "theirs": "0.1.0"}, "quick": False}
    return report.text({"setting": [setting], "quickstart": runs})


def test_an_interrupted_comparison_reports_the_seeds_that_both_finished():
    text = report_of(
        quickstart("ours", 1, 0, 18, 300),
        quickstart("theirs", 2, 0, 17, 200),
        quickstart("ours", 1, 1, 5, 100),
    )
    assert "| +18.00 ± 0.40 | +17.00 ± 0.40 | +1.00 |" in text
    assert "warm | 300.0 | 200.0 | 1.50× |" in text
    assert "Seed 1" not in text


def test_each_budget_has_its_median_and_cold_runs_are_set_beside_cold_ones():
    means = {("theirs", 2): (17, 18, 22), ("ours", 1): (20, 19, 10), ("ours", 0.5): (1, 17.5, 30)}
    cold = {("ours", 0.5, 0): 50, ("theirs", 2, 0): 200}
    text = report_of(
        *(
            quickstart(*key, seed, mean, cold.get((*key, seed), 60 * key[1]), (*key, seed) in cold)
            for key, seeds in means.items()
            for seed, mean in enumerate(seeds)
        )
    )
    assert "| `quickstart` | 0.2.0, 0.5 min | 0.2.0, 1 min | 0.1.0, 2 min |" in text
    assert "| Median of the seeds | +17.50 | +19.00 | +18.00 | -0.50 | +1.00 |" in text
    assert "exit, cold | 50.0 |  | 200.0 | 0.25× |  |" in text
    assert "| 0.25× (0.25 to 0.25) | 0.50× (0.50 to 0.50) |" in text


def test_a_command_is_timed_to_its_first_line_and_weighed_with_its_children():
    child = "import time; kept = b'x' * 100_000_000; time.sleep(1)"
    program = f"""
import subprocess, sys
print("ready", file=sys.stderr)
for child in [subprocess.Popen([sys.executable, "-c", {child!r}]) for _ in range(3)]:
    child.wait()
print("done", file=sys.stderr)
"""
    # From a small process, since a child's peak is never reported as less than its parent's.
    watcher = "import sys, benchmarks.training.watching as w; print(tuple(w.watch(sys.argv[1:])))"
    command = [sys.executable, "-c", watcher, sys.executable, "-c", program]
    watched = Watched(*ast.literal_eval(subprocess.check_output(command, cwd=CHECKOUT, text=True)))
    assert watched.first_line == "ready"
    assert watched.wall_seconds - watched.first_line_seconds > 0.5
    assert watched.peak_megabytes > 300


def test_a_position_costs_more_than_one_pass_over_the_weights_of_a_single_expert():
    weights = load_policy("pretrained", "fan_tan").checkpoint.weights
    assert multiply_adds_a_position("fan_tan") > sum(each.size for each in weights.values())
