"""What TensorBoard's server shows."""

import json

import pytest

from kortti_training.evaluation.board import Board


@pytest.mark.filterwarnings("ignore:c was trained")
def test_every_result_stays_visible(run, server, run_named):
    lines = ["a/best.safetensors", "b/best.safetensors", "c", "c", "c --rule deals=2", "random"]
    for name in "abc":
        run_named(name)
    means = []
    for seed, line in enumerate(lines):
        out = run(f"kortti eval davoserjazz {line} --games 8 --seed {seed} --logdir logs --json")[1]
        means.append(json.loads(out)["mean"])
        shown = {key: events for key, events in server("logs").items() if key[1][:6] == "score/"}
    # One point a run, so no reader can take it for a restart that replaces another.
    assert len({name for name, _ in shown}) == len(lines)
    values = [event.tensor_proto.float_val[0] for events in shown.values() for event in events]
    assert sorted(values) == pytest.approx(sorted(means))
    assert {tag.removeprefix("score/davoserjazz/") for _, tag in shown} == {
        *(f"{name}_vs_tips/4_players" for name in ("a_best", "b_best", "c", "random")),
        "c_vs_tips/4_players,deals=(2,)",
    }


def test_every_ladder_stays_visible(run, server):
    for seed in range(2):
        run(f"kortti ladder fan_tan tips random --games 8 --seed {seed} --logdir logs")
    maps = [name for name, tag in server("logs") if tag == "ladder/fan_tan/4_players"]
    assert len(set(maps)) == 2


def test_an_open_tensorboard_shows_one_curve_through_every_resume(server, tmp_path):
    def steps_after(forget_from, steps):
        with Board(tmp_path, forget_from) as board:
            for step in steps:
                board.scalars({"loss": 1.0}, step)
        return [event.step for event in server(tmp_path)[".", "loss"]]

    assert steps_after(None, [10, 20, 30, 40]) == [10, 20, 30, 40]
    assert steps_after(21, [30, 40]) == [10, 20, 30, 40]
    assert steps_after(31, [40, 50]) == [10, 20, 30, 40, 50]
